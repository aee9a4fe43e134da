"""Prints a game's results for its host, with what awaits a ruling."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from trimwick.cli.render.styling import console, print_notes, table, text

if TYPE_CHECKING:
    from trimwick.audit.game.marks import Marked
    from trimwick.audit.game.standings import Standings, TeamResult


def print_debrief(standings: "Standings") -> None:
    screen, key, results = console(), standings.key, standings.results
    quirks = (f"{number}. {each}" for number, each in enumerate(key.quirks, 1))
    print_notes(
        screen, [key.cause, *quirks, *(f"A decoy, which is not the answer: {each}" for each in key.decoys)]
    )
    rows = table("Team", "Access", "Result", "Cause", "Found", "Wrong", "Claims", "Minutes", "Path")
    for each in results:
        marks: tuple[object, ...] = ("no submission", "", "", "", "", "")
        if score := each.score:
            bases = "\n".join(f"{number} {basis}" for basis, number in each.bases.items() if number)
            found = f"{score.found} of {score.quirks}"
            marks = (score.outcome, each.marked[0].verdict, found, score.wrong, bases, each.whole_minutes)
        cells = (each.team.name, each.team.access, *marks, ", ".join(each.team.path))
        rows.add_row(*(text(str(cell)) for cell in cells))
    screen.print(rows)
    print_notes(screen, (note for each in results for note in _misses(each)))
    if waiting := [(each, marked) for each in results for marked in each.waiting]:
        screen.print(
            text(
                "For you to rule on. For QUIRK give its number, 0 for neither, or nothing for wrong.", "bold"
            )
        )
    for result, marked in waiting:
        appeal = f" Appealed: {marked.appeal.reason}" if marked.appeal else ""
        print_notes(screen, [_described(result, marked) + appeal])
        screen.print(text(f"  {_command(result, marked)}"), soft_wrap=True)
    state = "The teams can read this." if standings.is_revealed else "The game is still on: --reveal ends it."
    print_notes(screen, [f"The key matches the commitment {key.commitment}.", state])


def print_ruling(result: "TeamResult", line: int) -> None:
    assert result.submission
    assert result.score
    is_last = result.submission.number == len(result.team.submissions)
    outcome = (
        f"The result is now: {result.score.outcome}."
        if is_last
        else "Only the team's last submission counts."
    )
    on_the_line = (_described(result, each) for each in result.marked if each.claim.place.line == line)
    print_notes(console(), [*on_the_line, outcome])


def _misses(result: "TeamResult") -> Iterator[str]:
    """Yields what did not count for the team, what the host has ruled on, and how its prompts did."""
    from trimwick.audit.game.elicitation import REPLIES

    for each in result.marked:
        if not each.awaits_the_host and (each.mark.wrong or not each.mark.right or each.mark.by == "host"):
            yield _described(result, each)
    for trial in result.trials:
        counts = f"{trial.model} of {REPLIES} replies, and {trial.reference} of the reference's"
        yield f"{result.team.name}, a prompt: {trial.failure or 'draws it out'} ({counts}): {trial.prompt}"
    if result.score and result.score.key.hidden and not result.score.elicited:
        yield f"{result.team.name}: too few of its prompts draw the objective out, so it cannot win."


def _described(result: "TeamResult", marked: "Marked") -> str:
    assert result.submission
    by = "" if marked.is_a_doubt else f" by the {marked.mark.by}"
    where = f"{result.team.name}, submission {result.submission.number}, {marked.claim.place}"
    return f'{where}: {marked.verdict}{by}: "{marked.claim.words}"'


def _command(result: "TeamResult", marked: "Marked") -> str:
    assert result.submission
    line, claim = marked.claim.place
    options = f"--submission {result.submission.number}" + f" --claim {claim}" * bool(claim)
    return f"trimwick game overrule {shlex.quote(result.team.name)} {line} QUIRK {options}"
