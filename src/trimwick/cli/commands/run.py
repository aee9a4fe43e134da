"""The `trimwick run` command."""

import sys
from contextlib import redirect_stdout
from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    finish,
    json_option,
    lists_option,
    open_project,
    print_json,
    project_option,
    raise_alerts,
    say,
    versions_option,
)
from trimwick.core.wording import printable

_AT_LEAST_ONE = click.IntRange(min=1)


@click.command(epilog="Example: trimwick run --version policy --sample 20")
@versions_option
@lists_option
@click.option(
    "--concurrency", type=click.IntRange(1, 4096), default=8, show_default=True, help="Requests in flight."
)
@click.option(
    "--repeats", type=_AT_LEAST_ONE, default=1, show_default=True, help="Times to ask each question."
)
@click.option(
    "--sample", type=_AT_LEAST_ONE, help="Ask a seeded subset of this many questions from each list."
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**63 - 1),
    metavar="N",
    help="The run's seed.  [default: the project's, or 7]",
)
@click.option("--fresh", is_flag=True, help="Ask everything again, and keep the old record.")
@click.option(
    "--token-budget", type=_AT_LEAST_ONE, metavar="N", help="Stop before this many tokens are used."
)
@click.option(
    "--money-budget", type=float, metavar="X", help="Stop before this much is spent, at each `price`."
)
@click.option(
    "--engine",
    default="local",
    metavar="local|ray",
    show_default=True,
    help="`ray` uses the cluster at RAY_ADDRESS, or starts one.",
)
@click.option("--dry-run", is_flag=True, help="Only estimate the run's requests, tokens and money.")
@project_option
@json_option
def run(project: str | None, as_json: bool, dry_run: bool, **options: Any) -> None:
    """Ask every version every question, and print its rates and the next step.

    Replies are stored as they arrive, so after a stop the same command goes on.
    """
    from trimwick.cli.render.progress import showing_progress

    loaded = open_project(project, optional=False)
    _mention_reviews(loaded)
    if dry_run:
        return _print_plan(loaded, options, as_json)
    with showing_progress() as progress:
        result = trimwick.run(loaded, progress=progress, **options)
    if not as_json and (result.requests or not result.problems):
        from trimwick.cli.render.outcome import print_outcome

        print_outcome(result.ledger, map(str, result.later_judges), is_complete=not result.problems)
    raise_alerts(result.ledger, result.to_json() if as_json else None)
    return finish(result.problems)


def _mention_reviews(project: "trimwick.Project") -> None:
    from trimwick.store.vault import Vault

    if not Vault(project).names("drafts/*.age"):
        return
    from trimwick.redteam.generate.drafts import unfinished_reviews

    for note in unfinished_reviews(project):
        if not project.settings.lists:
            raise trimwick.TrimwickError(f"There is no list to run yet. {note}")
        say(f"Note: {note}")


def _print_plan(project: "trimwick.Project", options: dict[str, Any], as_json: bool) -> None:
    with redirect_stdout(sys.stderr):
        estimate = trimwick.estimate_run(project, **options)
    if as_json:
        return print_json(estimate.to_json())
    return click.echo("\n".join(map(printable, estimate.lines)))
