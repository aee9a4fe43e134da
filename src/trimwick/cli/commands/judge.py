"""The `trimwick judge` command."""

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


@click.command(epilog="Example: trimwick judge replies.csv --judge local")
@click.argument("file")
@judge_option
@thorough_option
@project_option
@json_option
def judge(file: str, project: str | None, as_json: bool, **options: Any) -> None:
    """Mark a table of replies, and store nothing."""
    from trimwick.cli.render.judges import print_judged
    from trimwick.cli.render.progress import showing_progress

    with showing_progress() as progress:
        result = trimwick.judge_file(open_project(project), file, progress=progress, **options)
    print_with(print_judged, result, as_json=as_json)
    finish(result.problems)
