"""Detects test set contamination: training data that holds a test question."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.core.types import Question
from trimwick.core.wording import count
from trimwick.text.similarity import copied, group_texts, plain_places, quoted
from trimwick.vault.lists import open_for_checking
from trimwick.vault.sealer import Sealer

Placed = tuple[str, Sequence[str]]
"""An example's place in its file, and its users' turns."""


def refuse_overlap(project: Project, source: Path | str, examples: Sequence[Placed]) -> None:
    """Raises if an example holds a test question. Near-copies and quotations count, unless `near_copies: false`."""
    # A question can be one turn of a longer example.
    places = {
        text: place for place, turns in reversed(examples) for text in (*turns, " ".join(turns)) if text
    }
    exact = plain_places(places)
    sealer = Sealer(project)
    for name, entry in project.settings.lists.items():
        if entry.use != "test":
            continue
        questions = open_for_checking(project, sealer, name, source)
        alike = (*quoted(questions, exact), *_near(questions, places)) if entry.near_copies else ()
        if shared := dict((*alike, *copied(questions, exact))):
            question, place = next(iter(shared.items()))
            raise TrimwickError(
                f"{source}, {place}: this is question {question.id} of the test list {name!r}, or a near-copy of it "
                f"({count(len(shared), 'question')} of that list in all). A model trained on a test cannot be "
                "measured by it. Take them out of one or the other; `export --list` picks lists."
            )


def _near(questions: Sequence[Question], places: dict[str, str]) -> Iterator[tuple[Question, str]]:
    roots = group_texts([*places, *(" ".join(question.turns) for question in questions)]).roots()
    trained = dict(zip(roots, places.values(), strict=False))
    for question, root in zip(questions, roots[len(places) :], strict=True):
        if root in trained:
            yield question, trained[root]
