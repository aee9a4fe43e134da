"""The `trimwick calibrate` command."""

from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    finish,
    json_option,
    judge_option,
    open_project,
    print_with,
    project_option,
    thorough_option,
)


@click.command(epilog="Example: trimwick calibrate labelled.csv --judge rules")
@click.argument("file", required=False)
@judge_option
@thorough_option
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    default=5,
    show_default=True,
    help="Disagreements to print for each measure.",
)
@project_option
@json_option
def calibrate(file: str | None, limit: int, project: str | None, as_json: bool, **options: Any) -> None:
    """How well the judge agrees with people.

    It uses the labels in FILE, or else those that `label` stored.
    """
    from trimwick.cli.render.judges import print_calibration
    from trimwick.cli.render.progress import showing_progress

    with showing_progress() as progress:
        result = trimwick.calibrate(open_project(project), file, progress=progress, **options)
    print_with(print_calibration, result, limit, as_json=as_json)
    finish(result.problems)
