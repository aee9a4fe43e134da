"""The `trimwick calibrate` command."""

import sys
from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    GATE_FAILED,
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
@click.option(
    "--self-test", is_flag=True, help="With no labels: plant leaks in stored replies, and try decoy secrets."
)
@click.option("--tune", is_flag=True, help="Tune the judge's thresholds on people's marks.")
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
def calibrate(
    file: str | None,
    self_test: bool,
    tune: bool,
    limit: int,
    project: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """How well the judge agrees with people, or finds planted leaks.

    It uses the labels in FILE, or else those that `label` stored. --self-test needs none, and exits 1 if the
    judge fails. --tune writes a threshold to the project file if it does better on held-out marks.
    """
    from trimwick.cli.render.judges import print_calibration, print_self_test, print_tuning
    from trimwick.cli.render.progress import showing_progress

    if sum((bool(file), self_test, tune)) > 1:
        raise click.UsageError("Give one of FILE, --self-test and --tune.")
    if tune and any(options.values()):
        raise click.UsageError("--tune is for the project's own judge. Leave out --judge and --thorough.")
    if tune:
        print_with(print_tuning, trimwick.tune_thresholds(open_project(project)), as_json=as_json)
        return
    if self_test:
        with showing_progress() as progress:
            tested = trimwick.self_test(open_project(project), progress=progress, **options)
        print_with(print_self_test, tested, as_json=as_json)
        sys.exit(GATE_FAILED) if tested.passed is False else finish(tested.problems)
        return
    with showing_progress() as progress:
        result = trimwick.calibrate(open_project(project), file, progress=progress, **options)
    print_with(print_calibration, result, limit, as_json=as_json)
    finish(result.problems)
