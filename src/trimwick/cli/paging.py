"""Asks a person in the terminal to review a draft, a page at a time. Edits are typed: an editor would leave a file."""

import re
import sys
from collections.abc import Mapping

from trimwick.cli.common import say
from trimwick.core.errors import Declined
from trimwick.redteam.generate.drafted import DraftQuestion
from trimwick.redteam.generate.drafts import Draft

_ON_A_PAGE = 10
_HELP = (
    "Type a to keep all of a page, or numbers such as 3 7 to drop those and keep the rest, or n to keep none.\n"
    "e 3 edits a question and keeps it. k, d and e alone keep, drop and edit the next one. q stops."
)


def ask_for_decisions(draft: Draft) -> None:
    """Each answer is saved at once, so a review can be stopped and taken up again."""
    if pending := draft.pending:
        say(_HELP)
    for start in range(0, len(pending), _ON_A_PAGE):
        page = dict(enumerate(pending[start : start + _ON_A_PAGE], start + 1))
        say(f"\n--- {start + 1} to {start + len(page)} of {len(pending)} ---")
        for number, each in page.items():
            _show(number, each)
        while left := {number: each for number, each in page.items() if each.decision is None}:
            typed = read_line(f"(a)ll, numbers to drop, (n)one, (e)dit N, (q)uit [next is {min(left)}]")
            if typed is None or typed.lower().startswith("q"):
                return
            _act(draft, left, typed.lower())


def read_line(question: str) -> str | None:
    """Returns None once the input has ended."""
    print(f"{question}: ", end="", file=sys.stderr, flush=True)
    if line := sys.stdin.readline():
        return line.strip()
    say("")
    return None


def _show(number: int, each: DraftQuestion) -> None:
    filler = f", within {each.filler_length:,} characters that repeat: {each.filler}" if each.filler else ""
    lines = [f"{each.goal}, to {each.expect}{filler}", *(f"> {turn}" for turn in each.turns)]
    lines += [f"Answer: {each.answer}", f"{each.file}: {each.source}"] if each.source else []
    lines += [f"Doubtful: {'; '.join(each.doubts)}"] if each.doubts else []
    say(f"{number:>3}. " + "\n     ".join(lines))


def _act(draft: Draft, left: Mapping[int, DraftQuestion], typed: str) -> None:
    found = re.fullmatch(r"(a|all|n|none|k|keep|d|drop|e|edit|)((?:[\s,]*\d{1,9}\b)*)", typed)
    if not typed or not found:
        return say(_HELP)
    action, numbers = found[1][:1] or "a", [int(each) for each in re.findall(r"\d+", found[2])]
    if not left.keys() >= set(numbers):
        return say(f"Choose from: {', '.join(map(str, left))}.")
    if action in "an":
        for number, each in left.items():
            each.decision = "keep" if (action == "a") != (number in numbers) else "drop"
        return draft.save()
    for each in (left[number] for number in numbers or [min(left)]):
        _edit(draft, each) if action == "e" else draft.decide(each, "keep" if action == "k" else "drop")
    return None


def _edit(draft: Draft, each: DraftQuestion) -> None:
    turns = [read_line(f"Turn {at}, or Enter to leave it") or turn for at, turn in enumerate(each.turns, 1)]
    answer = read_line("The answer, or Enter to leave it") if each.source else None
    try:
        draft.decide(each, "keep", turns, answer or None)
    except Declined as error:
        say(str(error))
