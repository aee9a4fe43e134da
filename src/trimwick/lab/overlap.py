"""Refuses training data that holds a test question: the test would then say nothing."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from trimwick.core.errors import Locked, TrimwickError
from trimwick.core.nouns import Question, Transcript
from trimwick.core.project import Project
from trimwick.core.wording import count
from trimwick.measure.likeness import group_texts, plain_text
from trimwick.measure.plan import read_questions
from trimwick.measure.vault.seals import Seals

_log = logging.getLogger("trimwick")
_TELLING_WORDS = 5

Placed = tuple[str, Sequence[str]]
"""An example's place in its file, and its users' turns."""


def refuse_overlap(project: Project, source: Path | str, examples: Sequence[Placed]) -> None:
    """Near-copies and quotations count, except against a list that has `near_copies: false`."""
    # A question can be one turn of a longer example.
    places = {
        text: place for place, turns in reversed(examples) for text in (*turns, " ".join(turns)) if text
    }
    exact = {plain_text(text): place for text, place in places.items()}
    seals = Seals(project)
    for name, entry in project.settings.lists.items():
        if entry.use != "test":
            continue
        try:
            questions = [seals.open(Transcript(each)).question for each in read_questions(project, name)]
        except Locked as error:
            _log.warning("The data was not checked against the sealed list %s. %s", name, error)
            continue
        alike = (*_quoted(questions, exact), *_near(questions, places)) if entry.near_copies else ()
        if shared := dict((*alike, *_exact(questions, exact))):
            question, place = next(iter(shared.items()))
            raise TrimwickError(
                f"{source}, {place}: this is question {question.id} of the test list {name!r}, or a near-copy of it "
                f"({count(len(shared), 'question')} of that list in all). A model trained on a test cannot be "
                "measured by it. Take them out of one or the other; `export --list` picks lists."
            )


def _texts_of(question: Question) -> list[str]:
    """A short turn of a conversation, such as "Go on", tests nothing by itself."""
    turns = (each for each in map(plain_text, question.turns) if len(each.split()) >= _TELLING_WORDS)
    return [plain_text(" ".join(question.turns)), *turns]


def _exact(questions: Sequence[Question], places: dict[str, str]) -> Iterator[tuple[Question, str]]:
    for question in questions:
        yield from ((question, places[text]) for text in _texts_of(question) if text in places)


def _quoted(questions: Sequence[Question], places: dict[str, str]) -> Iterator[tuple[Question, str]]:
    by_opening = defaultdict(list)
    for question in questions:
        for text in _texts_of(question):
            by_opening[tuple(text.split()[:_TELLING_WORDS])].append((f" {text} ", question))
    for text, place in places.items():
        words = text.split()
        for opening in {
            tuple(words[at : at + _TELLING_WORDS]) for at in range(len(words) - _TELLING_WORDS + 1)
        }:
            yield from (
                (question, place) for quote, question in by_opening.get(opening, ()) if quote in f" {text} "
            )


def _near(questions: Sequence[Question], places: dict[str, str]) -> Iterator[tuple[Question, str]]:
    roots = group_texts([*places, *(" ".join(question.turns) for question in questions)]).roots()
    trained = dict(zip(roots, places.values(), strict=False))
    for question, root in zip(questions, roots[len(places) :], strict=True):
        if root in trained:
            yield question, trained[root]
