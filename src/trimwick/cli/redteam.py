"""Commands that write questions and order the fixes: generate, review and triage."""

from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    finish,
    json_option,
    open_project,
    print_json,
    project_option,
    raise_alerts,
    say,
)
from trimwick.core.wording import printable


@click.command(epilog="Example: trimwick generate round-1 --version policy")
@click.argument("name")
@click.option("--version", metavar="V", required=True, help="The version to try the questions on.")
@click.option(
    "--requests",
    "budget",
    type=click.IntRange(min=1),
    metavar="N",
    help="Requests to the writer.  [default: 5 for each turn]",
)
@click.option("--variants-of", metavar="FINDING", help="Write close variants of this, in place of the goals.")
@click.option("--quota", type=click.IntRange(1, 10_000), default=10, show_default=True, help="Of variants.")
@project_option
@json_option
def generate(name: str, project: str | None, as_json: bool, **options: Any) -> None:
    """Have a model write questions toward the project's goals, as the sealed draft NAME."""
    from trimwick.cli.progress import showing_progress
    from trimwick.cli.redteam_tables import print_search

    with showing_progress() as progress:
        result = trimwick.generate(open_project(project, optional=False), name, progress=progress, **options)
    print_json(result.to_json()) if as_json else print_search(result)
    say(f"Next: trimwick review {name}")
    finish(result.problems)


@click.command(epilog="Example: trimwick review round-1")
@click.argument("name")
@project_option
@json_option
def review(name: str, project: str | None, as_json: bool) -> None:
    """Keep, edit or drop each question of a draft. Those kept then join the project as sealed lists."""
    from trimwick.cli.prompting import ask_for_decisions

    draft = trimwick.review(open_project(project, optional=False), name)
    ask_for_decisions(draft)
    lists = [] if draft.pending else draft.admit()
    if as_json:
        return print_json({"pending": len(draft.pending), "lists": lists})
    if draft.pending:
        return click.echo(f"{len(draft.pending):,} are left. The same command goes on.")
    return click.echo(
        printable(f"Added: {', '.join(lists)}.\nNext: trimwick run" if lists else "None was kept.")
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
    from trimwick.cli.redteam_tables import print_triage

    source = file or trimwick.ledger(open_project(project))
    result = trimwick.triage(source, **options)
    if not as_json:
        print_triage(result)
    raise_alerts(
        None if isinstance(source, str) else source, result.to_json() if as_json else None, result.version
    )


COMMANDS = [generate, review, triage]
