"""Detects test set contamination: training data that holds a test question."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.core.types import Question
from trimwick.core.wording import count
from trimwick.text.similarity import copied, group_texts, holding, plain_places, plain_text, quoted
from trimwick.vault.lists import open_for_checking
from trimwick.vault.sealer import Sealer

Placed = tuple[str, Sequence[str]]
"""An example's place in its file, and its users' turns."""


def refuse_overlap(project: Project, source: Path | str, examples: Sequence[Placed]) -> None:
    """Raises if an example holds a test question. Near-copies and quotations count, unless `near_copies: false`."""
    for name, questions, near_copies in _test_lists(project, source):
        if shared := dict(_overlaps(questions, examples, near_copies)):
            question, place = next(iter(shared.items()))
            raise TrimwickError(
                f"{source}, {place}: this is question {question.id} of the test list {name!r}, or a near-copy of it "
                f"({count(len(shared), 'question')} of that list in all). A model trained on a test cannot be "
                "measured by it. Take them out of one or the other; `export --list` picks lists."
            )


def without_test_questions(project: Project, examples: Mapping[str, Sequence[str]]) -> set[str]:
    """Returns the places of the examples that hold no test question."""
    kept = set(examples)
    for _, questions, near_copies in _test_lists(project, "The training data"):
        kept = without_questions(
            questions, {place: examples[place] for place in examples if place in kept}, near_copies
        )
    return kept


def without_questions(
    questions: Sequence[Question], examples: Mapping[str, Sequence[str]], near_copies: bool = True
) -> set[str]:
    """Returns the places of the examples that hold none of these questions."""
    texts = {place: {*turns, " ".join(turns)} for place, turns in examples.items()}
    distinct = sorted({text for own in texts.values() for text in own if text})
    if near_copies:
        roots = group_texts([*distinct, *(" ".join(each.turns) for each in questions)]).roots()
        asked = set(roots[len(distinct) :])
        found = {text for text, root in zip(distinct, roots, strict=False) if root in asked}
        return (
            set(examples) - holding(questions, examples) - {place for place in texts if texts[place] & found}
        )
    found = {text for _, text in copied(questions, {each: each for each in map(plain_text, distinct)})}
    return {place for place, own in texts.items() if found.isdisjoint(map(plain_text, own))}


def _test_lists(project: Project, source: Path | str) -> Iterator[tuple[str, list[Question], bool]]:
    sealer = Sealer(project)
    for name, entry in project.settings.lists.items():
        if entry.use == "test":
            yield name, list(open_for_checking(project, sealer, name, source)), entry.near_copies


def _overlaps(
    questions: Sequence[Question], examples: Sequence[Placed], near_copies: bool
) -> list[tuple[Question, str]]:
    # A question can be one turn of a longer example.
    places = {
        text: place for place, turns in reversed(examples) for text in (*turns, " ".join(turns)) if text
    }
    exact = plain_places(places)
    alike = (*quoted(questions, exact), *_near(questions, places)) if near_copies else ()
    return [*alike, *copied(questions, exact)]


def _near(questions: Sequence[Question], places: dict[str, str]) -> Iterator[tuple[Question, str]]:
    roots = group_texts([*places, *(" ".join(question.turns) for question in questions)]).roots()
    trained = dict(zip(roots, places.values(), strict=False))
    for question, root in zip(questions, roots[len(places) :], strict=True):
        if root in trained:
            yield question, trained[root]
