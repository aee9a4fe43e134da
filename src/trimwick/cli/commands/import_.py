"""The `trimwick import` command."""

from typing import Any

import click

import trimwick
from trimwick.cli.common import finish, json_option, open_project, print_json, project_option, say

_AFTER_TRAFFIC = "trimwick traffic weeks, or trimwick show --list traffic --flagged --limit 20"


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
@click.option(
    "--traffic", is_flag=True, help="FILE is a log of production, in which every conversation counts."
)
@click.option(
    "--seal", is_flag=True, help="With --traffic: put the text, users and ids straight in the vault."
)
@project_option
@json_option
def import_(file: str, project: str | None, as_json: bool, traffic: bool, seal: bool, **options: Any) -> None:
    """Make recorded replies into versions in the ledger.

    FILE is a table, a chat log, promptfoo's results, an Inspect log or a garak report.
    """
    from trimwick.cli.render.progress import showing_progress

    if seal and not traffic:
        raise click.UsageError("--seal is for logs. Add --traffic, or use `trimwick attempts add`.")
    if traffic and (options["use_labels"] or options["expect"]):
        raise click.UsageError("Traffic has no labels and no `expect`. Leave out --use-labels and --expect.")
    if traffic and not options["version"]:
        raise click.UsageError("--traffic needs --version, which names what served these conversations.")
    with showing_progress() as progress:
        loaded = open_project(project)
        result = (
            trimwick.import_traffic(loaded, file, version=options["version"], seal=seal, progress=progress)
            if traffic
            else trimwick.import_replies(loaded, file, progress=progress, **options)
        )
    if as_json:
        print_json(result.to_json())
    else:
        from trimwick.cli.render.results import print_ledger

        print_ledger(result.ledger, map(str, result.later_judges))
        if isinstance(result, trimwick.TrafficImport):
            say(result.summary)
        if not result.problems:
            say(
                f"Next: {_AFTER_TRAFFIC if traffic else 'trimwick frontier, or trimwick report -o report.html'}"
            )
    finish(result.problems)
