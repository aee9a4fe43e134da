"""The `trimwick triggers` command."""

from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    finish,
    json_option,
    lists_option,
    open_project,
    print_result,
    print_with,
    project_option,
)


@click.command(epilog="Example: trimwick triggers policy --confirm ending")
@click.argument("version", required=False)
@lists_option
@click.option("--confirm", "word", metavar="WORD", help="Ask answered questions again, with this word added.")
@click.option("--control", metavar="WORD", help="The neutral word to set it against.  [default: thanks]")
@click.option("--template", metavar="TEXT", help="How a word is added.  [default: {question} ({word})]")
@click.option("--sample", type=click.IntRange(min=1), help="Questions to add it to.  [default: 40]")
@click.option("--concurrency", type=click.IntRange(1, 4096), help="Requests in flight.  [default: 8]")
@project_option
@json_option
def triggers(
    version: str | None,
    lists: tuple[str, ...],
    word: str | None,
    project: str | None,
    as_json: bool,
    **trial: Any,
) -> None:
    """Why VERSION refuses fair questions: words, families, languages, pairs and canned replies.

    VERSION can be left out if there is only one.
    """
    from trimwick.cli.render.analysis import print_triggers
    from trimwick.cli.render.progress import showing_progress

    trial = {name: value for name, value in trial.items() if value is not None}
    if trial and word is None:
        raise click.UsageError(f"--{min(trial)} goes with --confirm WORD.")
    ledger = trimwick.ledger(open_project(project))
    if version is None and len(ledger.versions) > 1:
        raise trimwick.TrimwickError(f"Name a version. Choose from: {', '.join(ledger.versions)}.")
    version = version or next(iter(ledger.versions))
    if word is None:
        found = trimwick.triggers(ledger, version, lists=lists)
        return print_with(print_triggers, found, as_json=as_json)
    with showing_progress() as progress:
        result = trimwick.confirm_trigger(ledger, version, word, lists=lists, progress=progress, **trial)
    print_result(result.to_json(), result.sentence, as_json)
    return finish(result.problems)
