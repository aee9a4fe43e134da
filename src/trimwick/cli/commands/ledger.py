"""The `trimwick ledger` command."""

import click

import trimwick
from trimwick.cli.common import (
    corrected_option,
    json_option,
    open_project,
    project_option,
    raise_alerts,
)


@click.command(epilog="Example: trimwick ledger --json")
@corrected_option
@project_option
@json_option
def ledger(corrected: bool, project: str | None, as_json: bool) -> None:
    """Every rate of every version on every list."""
    from trimwick.cli.render.results import print_corrected, print_ledger

    result = trimwick.ledger(open_project(project))
    if not as_json:
        print_ledger(result)
    if corrected and not as_json:
        print_corrected(result)
    raise_alerts(result, result.to_json(corrected=corrected) if as_json else None)
