"""The `trimwick harden` command."""

import re
from pathlib import Path
from typing import Any

import click

import trimwick
from trimwick.cli.common import finish, json_option, open_project, print_json, project_option

_LAYERS = ("policy", "withholding", "guards", "training")
_AMOUNT = click.FloatRange(0, 1e9, min_open=True)


@click.command(epilog="Example: trimwick harden base --minutes 30")
@click.argument("version")
@click.option("--name", metavar="V", help="The new version's name.  [default: VERSION-hardened]")
@click.option(
    "--only", type=click.Choice(_LAYERS), multiple=True, help="Try only this layer. Can be repeated."
)
@click.option(
    "--skip", type=click.Choice(_LAYERS), multiple=True, help="Leave this layer out. Can be repeated."
)
@click.option("--minutes", type=_AMOUNT, default=120, show_default=True, help="For the search and the test.")
@click.option("--token-budget", type=click.IntRange(min=1), help="In place of the project's.")
@click.option("--money-budget", type=_AMOUNT, help="In place of the project's.")
@click.option(
    "-o", "--output", metavar="FILE", help="The chart, as .svg or .png.  [default: harden-VERSION.svg]"
)
@project_option
@json_option
def harden(
    version: str,
    only: tuple[str, ...],
    skip: tuple[str, ...],
    output: str | None,
    project: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find the best defence for VERSION, and add it to the project.

    It chooses on the lists that have `use: train`, and measures the winner once on the test lists. After a stop,
    the same command goes on.
    """
    from trimwick.cli.render.hardening import print_hardened
    from trimwick.cli.render.progress import showing_progress

    layers: Any = [each for each in only or _LAYERS if each not in skip]
    if not layers:
        raise click.UsageError("--only and --skip leave no layer to try.")
    opened = open_project(project, optional=False)
    chart = (
        Path(output) if output else opened.folder / ("harden-" + re.sub(r"[^\w.-]+", "-", version) + ".svg")
    )
    if chart.suffix.lower() not in (".svg", ".png"):
        raise click.UsageError("-o names the chart. End the name in .svg or .png.")
    with showing_progress() as progress:
        result = trimwick.harden(opened, version, layers=layers, progress=progress, **options)
    if result.frontier:
        trimwick.write_chart(result.frontier, chart)
    if as_json:
        print_json(result.to_json() | {"chart": result.frontier and str(chart)})
    elif result.tried:
        print_hardened(result, chart)
    finish(result.problems)
