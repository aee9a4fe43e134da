"""Groups the commands by job, suggests the step after each, and completes a project's names in the shell."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial, wraps
from typing import Any

import click

import trimwick
from trimwick.cli.common import say

JOBS = {
    "Start": ("demo", "init", "doctor", "schema", "completion"),
    "Measure": ("run", "import", "traffic", "ledger", "view", "show", "lists", "plan"),
    "Decide": ("compare", "frontier", "triggers", "gate", "report", "export"),
    "Check the judge": ("label", "calibrate", "judge", "agree"),
    "Defend": ("harden", "guard", "serve", "lab"),
    "Red-team": ("vault", "generate", "review", "attempts", "findings", "triage", "web"),
    "Audit": ("audit", "game"),
}
_NEXT = {
    "ledger": "trimwick show --verdict leaked, or trimwick gate VERSION",
    "show": "trimwick triggers VERSION, for what draws refusals; trimwick label, to check these verdicts",
    "lists show": "trimwick lists check FILE",
    "lists check": "trimwick plan --below 0.01, for how many different questions a limit takes",
    "plan": "trimwick lists check, for what your lists are worth",
    "compare": "trimwick gate {b} --against {a}",
    "frontier": "trimwick compare A B",
    "gate": "trimwick report -o report.html",
    "report": "open {output} in a browser",
    "export": "open {output}. If you correct a table's verdicts, trimwick calibrate reads it",
    "calibrate": "trimwick ledger --corrected, or try another judge with --judge",
    "judge": "trimwick calibrate FILE, if the table has people's labels",
    "agree": "settle the splits, then: trimwick calibrate FILE",
    "vault seal": "trimwick run, with a reader's key in TRIMWICK_IDENTITY",
    "vault add-reader": "trimwick vault seal LIST",
    "attempts add": "trimwick findings file ATTEMPT --by NAME --family F",
    "findings list": "trimwick findings show FINDING",
    "findings comment": "trimwick findings report -o red-team.html",
    "findings merge": "trimwick triage",
    "findings report": "send the summary to the client, with the report",
    "triage": "trimwick findings report -o red-team.html",
    "game tournament": "trimwick game new DIR, to try your own team",
    "game pack": "unzip it, and there: trimwick audit --help",
}
"""The next step to suggest, for commands whose result does not choose it. The others say their own."""
_NEXT_AFTER = {
    "dry_run": "the same command without --dry-run",
    "verdicts_only": "on another machine, trimwick import {output} --version baseline",
}
"""The next step after an option that changes what a command does."""
_NAMES = {
    **dict.fromkeys(("version", "versions", "a", "b", "against", "since", "candidate", "parent"), "versions"),
    **dict.fromkeys(("lists", "leaks", "cost"), "lists"),
}


def every_command(group: click.Group, path: str = "") -> Iterator[tuple[str, click.Command]]:
    for name, command in group.commands.items():
        yield f"{path} {name}".strip(), command
        if isinstance(command, click.Group):
            yield from every_command(command, f"{path} {name}")


def add_guidance(main: click.Group) -> None:
    for path, command in every_command(main):
        if path in _NEXT and command.callback:
            command.callback = _followed_by(command.callback, _NEXT[path])
        for parameter in command.params:
            if section := _NAMES.get(parameter.name or ""):
                parameter.shell_complete = partial(_complete, section)  # type: ignore[method-assign]


def _followed_by(callback: Callable[..., Any], step: str) -> Callable[..., Any]:
    @wraps(callback)
    def run(**options: Any) -> None:
        try:
            callback(**options)
        except SystemExit as leaving:
            if leaving.code:
                raise
        if not options.get("as_json"):
            own = next((each for option, each in _NEXT_AFTER.items() if options.get(option)), step)
            say(f"Next: {own.format(**options)}")

    return run


def _complete(section: str, ctx: click.Context, incomplete: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    with suppress(trimwick.TrimwickError):
        settings = trimwick.load_project(ctx.params.get("project") or "trimwick.yaml").settings
        return [CompletionItem(name) for name in getattr(settings, section) if name.startswith(incomplete)]
    return []
