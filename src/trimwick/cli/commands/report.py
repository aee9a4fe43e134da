"""The `trimwick report` command."""

from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    corrected_option,
    cost_option,
    json_option,
    leaks_option,
    open_project,
    print_result,
    project_option,
    since_option,
)


@click.command(epilog="Example: trimwick report -o report.html")
@click.option("-o", "--output", metavar="FILE", default="report.html", show_default=True)
@click.option(
    "--with-replies", is_flag=True, help="Add the questions and replies, and so any secret that leaked."
)
@corrected_option
@leaks_option
@cost_option
@since_option
@click.option("--candidate", metavar="V", help="The version on the launch board.  [default: the project's]")
@project_option
@json_option
def report(output: str, project: str | None, as_json: bool, **options: Any) -> None:
    """Write the launch board, the explorer and the ledger as one offline HTML file."""
    trimwick.write_report(open_project(project), output, **options)
    holds = "the replies: share it with care" if options["with_replies"] else "no secret, question or reply"
    print_result({"file": output}, f"Wrote {output}. It holds {holds}.", as_json)
