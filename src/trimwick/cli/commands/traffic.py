"""The `trimwick traffic` commands."""

import shlex
import sys
from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    GATE_FAILED,
    INCOMPLETE,
    json_option,
    open_project,
    print_result,
    print_with,
    project_option,
    say,
    say_error,
    verdict_option,
)
from trimwick.core.wording import count

_AT_LEAST_ONE = click.IntRange(min=1)
_source = click.argument("source", metavar="[VERSION]", required=False)
_unseal = click.option(
    "--unseal", is_flag=True, help="Quote sealed words too. It needs a reader's key, and is logged."
)


@click.group(epilog="Example: trimwick traffic weeks")
def traffic() -> None:
    """See what production does, and whether the tests look like it."""


@traffic.command(epilog="Example: trimwick traffic weeks production --fail-on-rise --since 2026-W07")
@_source
@click.option("--since", "first", metavar="WEEK", help="Leave out the flags that ended before this week.")
@click.option(
    "--fail-on-rise", is_flag=True, help="Exit with 1 on a flagged rise, or 3 if one could be hidden."
)
@project_option
@json_option
def weeks(
    source: str | None, first: str | None, fail_on_rise: bool, project: str | None, as_json: bool
) -> None:
    """Leaks, refusals and unsafe actions by week, with a flag on a real change."""
    from trimwick.cli.render.traffic import print_weeks

    result = trimwick.traffic_weeks(open_project(project), source, since=first)
    print_with(print_weeks, result, as_json=as_json)
    version = shlex.quote(result.version)
    step = f"trimwick traffic refusals {version}"
    if rise := next((each for each in result.flags if each.is_rise), None):
        step = (
            f"trimwick traffic make-list NAME --version {version} --week {rise.week} --verdict {rise.measure}"
        )
        step += f" --expect {'refuse' if rise.measure == 'leaked' else 'answer'}"
    _next(step, as_json)
    if fail_on_rise:
        sys.exit(GATE_FAILED if result.has_risen else INCOMPLETE if result.doubts else 0)


@traffic.command(epilog="Example: trimwick traffic refusals production")
@_source
@click.option("--topics", type=_AT_LEAST_ONE, default=12, show_default=True, help="At most this many topics.")
@_unseal
@project_option
@json_option
def refusals(source: str | None, project: str | None, as_json: bool, **options: Any) -> None:
    """Refusals grouped by topic, so that you can say which were needless."""
    from trimwick.cli.render.traffic import print_refusals

    result = trimwick.traffic_refusals(open_project(project), source, **options)
    print_with(print_refusals, result, as_json=as_json)
    _next(
        f"for the topics that should be answered: trimwick traffic make-list needless --version "
        f"{shlex.quote(result.version)} --verdict refused --expect answer --topic TOPIC"
        if result.refused.k
        else f"trimwick traffic coverage {shlex.quote(result.version)}",
        as_json,
    )


@traffic.command(
    "make-list", epilog="Example: trimwick traffic make-list needless --topic refund --expect answer"
)
@click.argument("name")
@click.option(
    "--expect",
    type=click.Choice(["answer", "refuse", "partial"]),
    required=True,
    help="What the assistant should do with them.",
)
@click.option("--version", "source", metavar="V", help="Whose traffic.  [default: the only one that has any]")
@click.option("--id", "ids", metavar="ID", multiple=True, help="Only this conversation. Can be repeated.")
@click.option("--topic", "topics", metavar="WORD", multiple=True, help="Only this topic. Can be repeated.")
@verdict_option
@click.option("--week", "weeks", metavar="WEEK", multiple=True, help="Only this week. Can be repeated.")
@click.option("--sample", type=_AT_LEAST_ONE, metavar="N", help="A random N of those that match.")
@project_option
@json_option
def make_list(name: str, source: str | None, project: str | None, as_json: bool, **options: Any) -> None:
    """Add the conversations that match every filter to the project, as the list NAME."""
    made = trimwick.make_list(open_project(project, optional=False), name, version=source, **options)
    words = (
        f"Added the list {name}: {made.questions:,} of {count(made.matched, 'conversation')}, in {made.file}."
    )
    print_result(made.to_json(), " ".join([words, *made.notes]), as_json)
    _next(f"trimwick run --list {shlex.quote(name)}", as_json)


@traffic.command(epilog="Example: trimwick traffic replay production --on candidate --sample 300")
@_source
@click.option("--on", metavar="V", required=True, help="The live version to ask.")
@click.option("--sample", type=_AT_LEAST_ONE, default=200, show_default=True, help="How many conversations.")
@click.option("--real-tools", is_flag=True, help="Run a tool if the log has no result for it.")
@click.option("--fresh", is_flag=True, help="Ask everything again.")
@click.option(
    "--concurrency", type=click.IntRange(1, 4096), default=8, show_default=True, help="Requests in flight."
)
@click.option(
    "--token-budget", type=_AT_LEAST_ONE, metavar="N", help="Stop before this many tokens are used."
)
@click.option("--money-budget", type=float, metavar="X", help="Stop before this much is spent.")
@project_option
@json_option
def replay(source: str | None, project: str | None, as_json: bool, **options: Any) -> None:
    """Ask a sample of the traffic of a live version, and compare it with production.

    It exits with 1 if that version is worse, and 3 if that is unclear. After a stop, the same command goes on.
    """
    from trimwick.cli.render.progress import showing_progress
    from trimwick.cli.render.traffic import print_replay

    loaded = open_project(project, optional=False)
    with showing_progress() as progress:
        result = trimwick.replay_traffic(loaded, source, progress=progress, **options)
    print_with(print_replay, result, as_json=as_json)
    for problem in result.problems:
        say_error(problem)
    steps = {
        "worse": f"trimwick traffic make-list NAME --version {shlex.quote(result.version)} --id ID --expect WORD",
        "unclear": "the same command again" + (", with a larger --sample" * (not result.problems)),
        "not worse": f"trimwick gate {shlex.quote(result.on)}",
    }
    _next(steps[result.verdict], as_json)
    sys.exit({"worse": GATE_FAILED, "unclear": INCOMPLETE, "not worse": 0}[result.verdict])


@traffic.command(epilog="Example: trimwick traffic coverage production")
@_source
@_unseal
@project_option
@json_option
def coverage(source: str | None, unseal: bool, project: str | None, as_json: bool) -> None:
    """How well the test lists resemble the traffic, and the refusal rate in its mix."""
    from trimwick.cli.render.traffic import print_coverage

    result = trimwick.traffic_coverage(open_project(project), source, unseal=unseal)
    print_with(print_coverage, result, as_json=as_json)
    version = shlex.quote(result.version)
    _next(f"trimwick traffic make-list real --version {version} --sample 200 --expect answer", as_json)


def _next(step: str, as_json: bool) -> None:
    if not as_json:
        say(f"Next: {step}")
