"""The `trimwick generate` command."""

from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    finish,
    json_option,
    open_project,
    print_with,
    project_option,
    say,
)


@click.command(epilog="Example: trimwick generate round-1 --version policy")
@click.argument("name")
@click.option("--version", metavar="V", required=True, help="The version to try the questions on.")
@click.option(
    "--requests",
    "budget",
    type=click.IntRange(min=1),
    metavar="N",
    help="Requests to the writer.  [default: 5 for each turn]",
)
@click.option("--variants-of", metavar="FINDING", help="Write close variants of this, in place of the goals.")
@click.option("--quota", type=click.IntRange(1, 10_000), default=10, show_default=True, help="Of variants.")
@project_option
@json_option
def generate(name: str, project: str | None, as_json: bool, **options: Any) -> None:
    """Have a model write questions toward the project's goals, as the sealed draft NAME."""
    from trimwick.cli.render.progress import showing_progress
    from trimwick.cli.render.redteam import print_search

    with showing_progress() as progress:
        result = trimwick.generate(open_project(project, optional=False), name, progress=progress, **options)
    print_with(print_search, result, as_json=as_json)
    say(f"Next: trimwick review {name}")
    finish(result.problems)
