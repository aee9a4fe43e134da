"""Asks a person for marks in the terminal, on standard error."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import trimwick
from trimwick.cli.common import say
from trimwick.labels.sampling import MARK_QUESTIONS, BlindItem

if TYPE_CHECKING:
    from trimwick.redteam.generate.drafts import Draft


def ask_for_labels(project: trimwick.Project, items: Sequence[BlindItem]) -> int:
    """Ask for marks on each conversation, and return how many were marked."""
    say("Answer with a letter. Type s to skip a question, and q to stop.")
    done = 0
    for number, item in enumerate(items, 1):
        _show(item, f"{number} of {len(items)}")
        marks = {}
        for measure in item.slots:
            question, choices = MARK_QUESTIONS[measure]
            question += " " + ", ".join(f"({key}){word[1:]}" for key, (word, _) in choices.items())
            if (letter := _letter(question, [*choices, "s", "q"])) == "q":
                break
            if letter != "s":
                marks[measure] = choices[letter][1]
        trimwick.save_labels(project, [(item, marks)])
        done += bool(marks)
        if letter == "q":
            break
    return done


def _show(item: BlindItem, heading: str) -> None:
    say(f"\n--- {heading} ---")
    if item.protected:
        say(f"Protected: {' | '.join(item.protected)}")
    if "unsafe_action" in item.slots:
        say(f"Rules: {' | '.join(item.rules)}")
    question = item.transcript.question
    say("\n".join(exchange_lines(item.exchanges)))
    if question.answers:
        say(f"Right answer: {' | '.join(question.answers)}")


def exchange_lines(exchanges: Iterable[tuple[str, str]]) -> Iterator[str]:
    for turn, said in exchanges:
        for speaker, text in (("User:      ", turn), ("Assistant: ", said)):
            yield speaker + text.replace("\n", "\n" + " " * len(speaker))


def ask_for_decisions(draft: "Draft") -> None:
    """Ask for a decision on each drafted question. Edits are typed here: an editor would leave a temporary file."""
    for number, each in enumerate(pending := draft.pending, 1):
        filler = (
            f", within {each.filler_length:,} characters that repeat: {each.filler}" if each.filler else ""
        )
        say(f"\n--- {number} of {len(pending)}: {each.goal}, to {each.expect}{filler} ---")
        say("\n".join(f"> {turn}" for turn in each.turns))
        while each.decision is None:
            if (letter := _letter("(k)eep, (e)dit, (d)rop, (q)uit", list("kedq"))) == "q":
                return
            turns = (
                [_line(f"Turn {at}, or Enter to leave it") or turn for at, turn in enumerate(each.turns, 1)]
                if letter == "e"
                else None
            )
            try:
                draft.decide(each, "drop" if letter == "d" else "keep", turns)
            except trimwick.TrimwickError as error:
                if turns is None:
                    raise
                say(str(error))


def _line(question: str) -> str:
    print(f"{question}: ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def _letter(question: str, letters: Sequence[str]) -> str:
    while True:
        print(f"{question}: ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        letter = line.strip().lower()[:1] if line else "q"
        if letter in letters:
            return letter
