"""The `trimwick export` command."""

from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    json_option,
    lists_option,
    open_project,
    print_result,
    project_option,
    versions_option,
)
from trimwick.core.wording import count


@click.command(epilog="Example: trimwick export -o replies.csv")
@click.option("-o", "--output", metavar="FILE", required=True, help="A .csv or .jsonl file.")
@click.option(
    "--format",
    type=click.Choice(["table", "sft", "dpo", "kto"]),
    default="table",
    show_default=True,
    help="Or for TRL: good conversations; good and bad replies in pairs; or each with a label.",
)
@versions_option
@lists_option
@click.option("--history", is_flag=True, help="Every reply ever stored, old versions too, without verdicts.")
@click.option(
    "--verdicts-only", is_flag=True, help="No wording of any question, reply or secret: a baseline for CI."
)
@project_option
@json_option
def export(output: str, project: str | None, as_json: bool, **options: Any) -> None:
    """Write every question, reply and verdict as a table."""
    rows = trimwick.export(open_project(project), output, **options)
    print_result({"file": output, "rows": rows}, f"Wrote {count(rows, 'row')} to {output}.", as_json)
