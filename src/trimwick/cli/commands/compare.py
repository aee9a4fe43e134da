"""The `trimwick compare` command."""

import sys

import click

import trimwick
from trimwick.cli.common import (
    INCOMPLETE,
    json_option,
    lists_option,
    open_project,
    print_with,
    project_option,
)


@click.command(epilog="Example: trimwick compare no-rule policy")
@click.argument("a")
@click.argument("b")
@lists_option
@click.option(
    "--flipped", type=click.IntRange(min=0), default=10, show_default=True, help="Flipped questions to print."
)
@project_option
@json_option
def compare(a: str, b: str, lists: tuple[str, ...], flipped: int, project: str | None, as_json: bool) -> None:
    """What changed from A to B, question by question, and whether by more than chance."""
    from trimwick.cli.render.analysis import print_comparison

    result = trimwick.compare(trimwick.ledger(open_project(project)), a, b, lists=lists)
    print_with(print_comparison, result, flipped, as_json=as_json)
    sys.exit(0 if any(row.a.n for row in result.rows) and not result.awaits_results else INCOMPLETE)
