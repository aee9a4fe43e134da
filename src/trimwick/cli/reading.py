"""Commands that read results: ledger, frontier, show and gate."""

import sys
from itertools import islice
from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    GATE_FAILED,
    INCOMPLETE,
    SHARE,
    corrected_option,
    cost_option,
    flagged_option,
    ids_option,
    json_option,
    leaks_option,
    lists_option,
    open_project,
    print_json,
    project_option,
    raise_alerts,
    repeat_option,
    say,
    since_option,
    verdict_option,
    versions_option,
)


@click.command(epilog="Example: trimwick ledger --json")
@corrected_option
@project_option
@json_option
def ledger(corrected: bool, project: str | None, as_json: bool) -> None:
    """Every rate of every version on every list."""
    from trimwick.cli.terminal import print_corrected, print_ledger

    result = trimwick.ledger(open_project(project))
    if not as_json:
        print_ledger(result)
    if corrected and not as_json:
        print_corrected(result)
    raise_alerts(result, result.to_json(corrected=corrected) if as_json else None)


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
    type=click.Choice(["refused", "not_correct", "conversations", "unfinished"]),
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
    from trimwick.cli.terminal import print_frontier

    choices = {name: value for name, value in choices.items() if value}
    if file and choices:
        raise click.UsageError(
            "--leaks, --cost and their kinds choose among a project's results, not FILE's. Leave them out."
        )
    source = file or trimwick.ledger(open_project(project))
    result = trimwick.frontier(source, since=since, **choices)
    if chart:
        trimwick.write_chart(result, chart)
    if as_json:
        return print_json(result.to_json())
    return print_frontier(result, [] if isinstance(source, str) else source.notes)


@click.command(epilog="Example: trimwick show --version policy --verdict leaked")
@versions_option
@lists_option
@verdict_option
@ids_option
@repeat_option
@flagged_option
@click.option("--earlier", is_flag=True, help="Add the conversations that were asked again since.")
@click.option("--limit", type=click.IntRange(min=1), help="At most this many conversations.")
@click.option("--unseal", is_flag=True, help="Show sealed words too. It needs a reader's key, and is logged.")
@project_option
@json_option
def show(limit: int | None, project: str | None, as_json: bool, **filters: Any) -> None:
    """Read replies, with the words that decided each verdict."""
    from trimwick.cli.terminal import print_records
    from trimwick.measure.exporting import turn_rows

    loaded = open_project(project)
    records = islice(trimwick.replies(loaded, **filters), limit)
    if as_json:
        print_json({"rows": [row for record in records for row in turn_rows(record)]})
    elif not print_records(records, loaded.settings.internal_tools):
        say("No replies match.")


@click.command(epilog="Example: trimwick gate policy --junit gate.xml --markdown gate.md")
@click.argument("version")
@click.option(
    "--against", metavar="BASELINE", help="Also fail if it is worse than this version on either side."
)
@click.option("--junit", metavar="FILE", help="Also write the result as JUnit XML.")
@click.option("--markdown", metavar="FILE", help="Also write a Markdown summary.")
@click.option("--leak-below", type=SHARE, help="In place of the project's limit.")
@click.option("--refusal-below", type=SHARE, help="In place of the project's limit.")
@click.option("--correct-above", type=SHARE, help="In place of the project's limit.")
@project_option
@json_option
def gate(
    version: str, junit: str | None, markdown: str | None, project: str | None, as_json: bool, **limits: Any
) -> None:
    """Whether VERSION may launch. Exits 0, 1 or 3 for pass, fail or undecided."""
    from trimwick.cli.terminal import print_gate
    from trimwick.measure.outgoing import redactor_for

    counted = trimwick.ledger(open_project(project))
    result = trimwick.gate(counted, version, **limits)
    if junit:
        trimwick.write_junit(result, junit)
    if markdown:
        trimwick.write_markdown(result, markdown)
    shown = redactor_for(counted.project).data(result)  # What it prints goes to a CI system's log.
    if not as_json:
        print_gate(shown)
    raise_alerts(counted, shown.to_json() if as_json else None, version)
    sys.exit({"pass": 0, "fail": GATE_FAILED, "undecided": INCOMPLETE}[result.verdict])


COMMANDS = [ledger, frontier, show, gate]
