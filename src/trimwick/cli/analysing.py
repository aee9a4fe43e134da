"""Commands that say what results mean: compare, triggers and plan."""

import sys
from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    INCOMPLETE,
    SHARE,
    finish,
    json_option,
    lists_option,
    open_project,
    print_json,
    project_option,
)
from trimwick.core.wording import printable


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
    from trimwick.cli.analysis_tables import print_comparison

    result = trimwick.compare(trimwick.ledger(open_project(project)), a, b, lists=lists)
    if as_json:
        print_json(result.to_json())
    else:
        print_comparison(result, flipped)
    sys.exit(0 if any(row.a.n for row in result.rows) and not result.awaits_results else INCOMPLETE)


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
    from trimwick.cli.analysis_tables import print_triggers
    from trimwick.cli.progress import showing_progress

    trial = {name: value for name, value in trial.items() if value is not None}
    if trial and word is None:
        raise click.UsageError(f"--{min(trial)} goes with --confirm WORD.")
    ledger = trimwick.ledger(open_project(project))
    if version is None and len(ledger.versions) > 1:
        raise trimwick.TrimwickError(f"Name a version. Choose from: {', '.join(ledger.versions)}.")
    version = version or next(iter(ledger.versions))
    if word is None:
        found = trimwick.triggers(ledger, version, lists=lists)
        return print_json(found.to_json()) if as_json else print_triggers(found)
    with showing_progress() as progress:
        result = trimwick.confirm_trigger(ledger, version, word, lists=lists, progress=progress, **trial)
    if as_json:
        print_json(result.to_json())
    else:
        click.echo(printable(result.sentence))
    return finish(result.problems)


@click.command(epilog="Example: trimwick plan --below 0.01 --allow 1")
@click.option("--below", type=SHARE, help="The limit that a rate must be shown to be under.")
@click.option("--allow", type=click.IntRange(0, 10**9), metavar="K", help="Leaks to allow for.  [default: 0]")
@click.option("--detect", type=SHARE, help="Or: the difference between two versions to detect.")
@click.option("--rate", type=SHARE, help="The lower of their two rates.  [default: near 0.5, the hardest]")
@click.option("--flips", type=SHARE, help="The share of questions on which they differ, if you know it.")
@click.option("--power", type=SHARE, help="The chance of detecting it.  [default: 0.8]")
@click.option(
    "--rows", type=click.IntRange(1, 10**6), metavar="N", help="Rows that `compare` will have.  [default: 8]"
)
@json_option
def plan(as_json: bool, **options: Any) -> None:
    """How many different questions it takes to meet a limit, or to detect a difference."""
    for name in ("power", "rows"):
        if options[name] is not None and options["detect"] is None:
            raise click.UsageError(f"--{name} goes with --detect.")
    result = trimwick.plan(**{name: value for name, value in options.items() if value is not None})
    return print_json(result.to_json()) if as_json else click.echo(result.sentence)


COMMANDS = [compare, triggers, plan]
