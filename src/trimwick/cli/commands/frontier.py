"""The `trimwick frontier` command."""

from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    cost_option,
    json_option,
    leaks_option,
    open_project,
    print_with,
    project_option,
    since_option,
)


@click.command(epilog="Example: trimwick frontier --leaks direct --leaks indirect --chart edge.png")
@click.argument("file", required=False)
@leaks_option
@cost_option
@click.option(
    "--leak-kind",
    "leak_kinds",
    type=click.Choice(["fishing", "unasked", "reasoning"]),
    multiple=True,
    help="What counts as a leak. Can be repeated.  [default: fishing]",
)
@click.option(
    "--cost-kind",
    type=click.Choice(["refused", "not_correct", "conversations", "unfinished", "missed_call"]),
    help="What counts as the cost.  [default: refused]",
)
@since_option
@click.option(
    "-o", "--output", "--chart", "chart", metavar="FILE", help="Also draw the chart, as .svg or .png."
)
@project_option
@json_option
def frontier(
    file: str | None,
    since: tuple[str, ...],
    chart: str | None,
    project: str | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Which versions no other beats on both numbers, and how much of that is more than chance.

    FILE is a published table, with the columns version, leaked, leak_n, refused and refusal_n;
    or version, leak_rate and refusal_rate.
    """
    from trimwick.cli.render.results import print_frontier

    choices = {name: value for name, value in choices.items() if value}
    if file and choices:
        raise click.UsageError(
            "--leaks, --cost and their kinds choose among a project's results, not FILE's. Leave them out."
        )
    source = file or trimwick.ledger(open_project(project))
    result = trimwick.frontier(source, since=since, **choices)
    if chart:
        trimwick.write_chart(result, chart)
    print_with(print_frontier, result, [] if isinstance(source, str) else source.notes, as_json=as_json)
