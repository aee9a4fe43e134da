"""Finds test questions that stand word for word in training texts, alone or inside longer ones."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from trimwick.core.types import Question
from trimwick.text.similarity import plain_text

_TELLING_WORDS = 5


def plain_places(places: Mapping[str, str]) -> dict[str, str]:
    """Map each text, normalised for searching, to its place. A paragraph counts as a text of its own."""
    return {plain_text(part): place for text, place in places.items() for part in {text, *text.split("\n\n")}}


def copied(questions: Sequence[Question], places: Mapping[str, str]) -> Iterator[tuple[Question, str]]:
    for question in questions:
        yield from ((question, places[text]) for text in _texts_of(question) if text and text in places)


def quoted(questions: Sequence[Question], places: Mapping[str, str]) -> Iterator[tuple[Question, str]]:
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


def holding(questions: Sequence[Question], conversations: Mapping[str, Sequence[str]]) -> set[str]:
    """The names of the conversations whose turns hold any of the questions."""
    names: defaultdict[str, list[str]] = defaultdict(list)
    for name, turns in conversations.items():
        for text in {*turns, " ".join(turns)}:
            names[plain_text(text)].append(name)
    texts = {text: text for text in names}
    return {
        name for _, text in (*copied(questions, texts), *quoted(questions, texts)) for name in names[text]
    }


def _texts_of(question: Question) -> list[str]:
    """Return the texts to search for. A short turn, such as "Go on", tests nothing by itself and is left out."""
    turns = (each for each in map(plain_text, question.turns) if len(each.split()) >= _TELLING_WORDS)
    return [plain_text(" ".join(question.turns)), *turns]
