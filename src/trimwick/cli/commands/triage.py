"""The `trimwick triage` command."""

from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    json_option,
    open_project,
    project_option,
    raise_alerts,
)


@click.command(epilog="Example: trimwick triage --by rate")
@click.argument("file", required=False)
@click.option("--by", type=click.Choice(["severity", "rate", "cost"]), default="severity", show_default=True)
@click.option("--version", metavar="V", help="[default: the candidate for launch]")
@project_option
@json_option
def triage(file: str | None, project: str | None, as_json: bool, **options: Any) -> None:
    """The order in which to fix the families of failure.

    FILE is a table with the columns family, leaked, n, severity, effort and fix_cost.
    """
    from trimwick.cli.render.redteam import print_triage

    source = file or trimwick.ledger(open_project(project))
    result = trimwick.triage(source, **options)
    if not as_json:
        print_triage(result)
    raise_alerts(
        None if isinstance(source, str) else source, result.to_json() if as_json else None, result.version
    )
