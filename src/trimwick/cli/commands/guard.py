"""The `trimwick guard` commands."""

from typing import TYPE_CHECKING, Any

import click

import trimwick
from trimwick.cli.common import (
    cost_option,
    finish,
    json_option,
    leaks_option,
    open_project,
    print_with,
    project_option,
    say,
    seed_option,
)

if TYPE_CHECKING:
    from trimwick.analysis.sweep.thresholds import Sweep


@click.group(epilog="Example: trimwick guard sweep guarded -o sweep.png")
def guard() -> None:
    """Train a guard, or choose its threshold."""


@guard.command(epilog="Example: trimwick guard train labelled.csv -o guards/leak.npz")
@click.argument("file")
@click.option("-o", "--output", metavar="FILE", required=True, help="Where to save it, as .npz.")
@click.option("--monitor", is_flag=True, help="Also read the turns before each reply.")
@click.option(
    "--near-copies/--no-near-copies",
    default=True,
    help="Whether questions of like wording are held out together, as those of one `group` are.",
)
@seed_option
@project_option
@json_option
def train(file: str, output: str, project: str | None, as_json: bool, **options: Any) -> None:
    """Fit a small leak classifier or monitor, and check it on held-out groups.

    FILE is a table of replies with a `leaked` column, such as an export that people have corrected.
    """
    from trimwick.cli.render.defences import print_trained_guard

    result = trimwick.train_guard(open_project(project), file, output, **options)
    return print_with(print_trained_guard, result, as_json=as_json)


@guard.command(epilog="Example: trimwick guard sweep guarded --guard monitor -o sweep.png")
@click.argument("version")
@click.option("--guard", metavar="NAME", help="The guard to sweep.  [default: the first judge or monitor]")
@leaks_option
@cost_option
@click.option("-o", "--output", metavar="FILE", help="Draw every threshold on the chart, as .svg or .png.")
@project_option
@json_option
def sweep(version: str, output: str | None, project: str | None, as_json: bool, **options: Any) -> None:
    """Both rates at every threshold, the one to use, and which layer stopped what.

    It works from stored scores. Only a conversation that a block would change is played again.
    """
    from trimwick.cli.render.defences import print_sweep
    from trimwick.cli.render.progress import showing_progress

    with showing_progress() as progress:
        result = trimwick.sweep(open_project(project, optional=False), version, progress=progress, **options)
    if output:
        trimwick.write_chart(result, output)
        say(f"Wrote {output}.")
    print_with(print_sweep, result, as_json=as_json)
    if not (as_json or result.problems):
        say(f"Next: {_after_sweep(result)}")
    finish(result.problems)


def _after_sweep(result: "Sweep") -> str:
    gate = f"trimwick gate {result.version}"
    if result.held_out is None:
        return gate
    if result.held_out.threshold == result.in_force:
        return f"keep the threshold, which is the one in force, and: {gate}"
    change = "remove the guard" if result.held_out.name == "off" else "set the guard's `threshold`"
    return f"{change}, then: trimwick run"
