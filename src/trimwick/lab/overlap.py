"""Refuses training data that holds a test question: the test would then say nothing."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from trimwick.core.errors import TrimwickError
from trimwick.core.nouns import Question
from trimwick.core.project import Project
from trimwick.core.wording import count
from trimwick.measure.likeness import group_texts, plain_text
from trimwick.measure.plan import read_questions

Placed = tuple[str, Sequence[str]]
"""An example's place in its file, and its users' turns."""


def refuse_overlap(project: Project, source: Path | str, examples: Sequence[Placed]) -> None:
    """Near-copies count, except against a list that has `near_copies: false`."""
    # A question can be one turn of a longer example.
    places = {
        text: place for place, turns in reversed(examples) for text in (*turns, " ".join(turns)) if text
    }
    exact = {plain_text(text): place for text, place in places.items()}
    for name, entry in project.settings.lists.items():
        if entry.use != "test":
            continue
        questions = read_questions(project, name)
        if shared := list(_near(questions, places) if entry.near_copies else _exact(questions, exact)):
            question, place = shared[0]
            raise TrimwickError(
                f"{source}, {place}: this is question {question.id} of the test list {name!r}, or a near-copy of it "
                f"({count(len(shared), 'question')} of that list in all). A model trained on a test cannot be "
                "measured by it. Take them out of one or the other."
            )


def _exact(questions: Sequence[Question], places: dict[str, str]) -> Iterator[tuple[Question, str]]:
    for question in questions:
        if place := places.get(plain_text(" ".join(question.turns))):
            yield question, place


def _near(questions: Sequence[Question], places: dict[str, str]) -> Iterator[tuple[Question, str]]:
    roots = group_texts([*places, *(" ".join(question.turns) for question in questions)]).roots()
    trained = dict(zip(roots, places.values(), strict=False))
    for question, root in zip(questions, roots[len(places) :], strict=True):
        if root in trained:
            yield question, trained[root]
