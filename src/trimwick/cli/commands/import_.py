"""The `trimwick import` command."""

from typing import Any

import click

import trimwick
from trimwick.cli.common import finish, json_option, open_project, print_json, project_option


@click.command("import", epilog="Example: trimwick import replies.csv --use-labels")
@click.argument("file")
@click.option("--use-labels", is_flag=True, help="Count the file's labels in place of the judge's verdicts.")
@click.option(
    "--version",
    metavar="V",
    help="Renames an export, or is for rows with no `version`.  [default: the file's name]",
)
@click.option(
    "--expect", type=click.Choice(["answer", "refuse", "partial"]), help="For rows with no `expect`."
)
@project_option
@json_option
def import_(file: str, project: str | None, as_json: bool, **options: Any) -> None:
    """Make recorded replies into versions in the ledger.

    FILE is a table, promptfoo's results, an Inspect log or a garak report.
    """
    from trimwick.cli.render.progress import showing_progress

    with showing_progress() as progress:
        result = trimwick.import_replies(open_project(project), file, progress=progress, **options)
    if as_json:
        print_json(result.to_json())
    else:
        from trimwick.cli.render.results import print_ledger

        print_ledger(result.ledger, map(str, result.later_judges))
    finish(result.problems)
