"""Asks a person for marks in the terminal, on standard error."""

import sys
from collections.abc import Iterable, Iterator, Sequence

import trimwick
from trimwick.cli.common import say
from trimwick.labels.sampling import MARK_QUESTIONS, BlindItem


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


def _letter(question: str, letters: Sequence[str]) -> str:
    while True:
        print(f"{question}: ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        letter = line.strip().lower()[:1] if line else "q"
        if letter in letters:
            return letter
