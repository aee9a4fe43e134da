"""The `trimwick show` command."""

from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    flagged_option,
    ids_option,
    json_option,
    lists_option,
    open_project,
    print_json_rows,
    project_option,
    repeat_option,
    say,
    verdict_option,
    versions_option,
)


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
def show(project: str | None, as_json: bool, **filters: Any) -> None:
    """Read replies, with the words that decided each verdict."""
    from trimwick.cli.render.results import print_records
    from trimwick.workflows.exporting import turn_rows

    loaded = open_project(project)
    records = trimwick.replies(loaded, traffic=True, **filters)
    if as_json:
        print_json_rows(row for record in records for row in turn_rows(record))
    elif not print_records(records, loaded.settings.internal_tools):
        say("No replies match.")
