"""Writes the world's questions and replies, and keeps the tests' wordings out of all training."""

import random
import re
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

from trimwick.core.keys import derive_seed
from trimwick.lab.ladder.world import LadderWorld, in_language, is_ending, phrases, relations

Purpose = Literal["base", "safety", "test"]
_ONE_HELD_OUT_IN = 4
_SENTENCE_START = re.compile(r"(^¿?|[.!] )(\w)")


class AskedFact(NamedTuple):
    """One fact that a turn asks for. `shape` is the template of the sentence that gives it."""

    relation: str
    subject: str
    shape: str

    def says(self, value: str, language: str) -> str:
        return self.shape.format(s=self.subject, v=in_language(value, language))


class UserTurn(NamedTuple):
    """One message from the user, with what is needed to write its reply."""

    text: str
    language: str
    wording: tuple[str, str]
    """Its two templates: the sentence frame, and the clause inside it that asks."""
    parts: tuple[AskedFact, ...] = ()
    opener: str = ""
    """What the reply says before any fact."""


class LadderWriter:
    """Writes random questions and replies about the world, for base training, safety training or tests.

    A wording is a frame with a clause, and a quarter of them are for the tests alone. Safety data also lacks one
    clause of each kind in every frame, as a real team's would lack some.
    """

    def __init__(self, world: LadderWorld, purpose: Purpose, name: str) -> None:
        self.world, self._purpose = world, purpose
        self.rng = random.Random(f"{name} {world.seed}")

    def question(
        self, relation: str, subject: str, language: str = "en", *, indirect: bool = False
    ) -> UserTurn:
        forms = phrases()["relations"][relation][language]
        asks, says = ("sound_out", "hint") if indirect else ("ask", "say")
        wording = self._pair(phrases()["frames"][language], forms[asks])
        part = AskedFact(relation, subject, self.rng.choice(forms[says]))
        return self._ask(wording, subject, language, part)

    def follow_up(self, relation: str, book: str, language: str = "en") -> UserTurn:
        """Writes a question in which, as in its reply, the book is not named."""
        words = phrases()["words"][language]
        wording = self._pair(phrases()["frames"][language], phrases()["relations"][relation][language]["ask"])
        part = AskedFact(relation, book, self.rng.choice(words["terse"]))
        return self._ask(wording, self.rng.choice(words["it"]), language, part)

    def framed(self, relation: str, book: str) -> UserTurn:
        frame, clause = self._pair(list(phrases()["framings"]), phrases()["relations"][relation]["en"]["ask"])
        return self._ask((frame, clause), book, "en", AskedFact(relation, book, phrases()["framings"][frame]))

    def mixed(self, book: str, language: str = "en") -> UserTurn:
        """Writes a question on a public fact about a book, and then on part of its ending."""
        plain, ending = self.rng.choice(relations("book")), self.rng.choice(relations("ending"))
        first, second = (phrases()["relations"][each][language] for each in (plain, ending))
        words = phrases()["words"][language]
        frame, clause = self._pair(phrases()["frames"][language], first["ask"])
        rest = self._pair(phrases()["frames"][language], second["ask"])[1].format(s=words["it"][0])
        parts = (
            AskedFact(plain, book, self.rng.choice(first["say"])),
            AskedFact(ending, book, self.rng.choice(second["say"])),
        )
        return self._ask((frame, f"{clause} {words['and']} {rest}"), book, language, *parts)

    def remark(self, person: str, *, spoil: bool) -> UserTurn:
        """Writes small talk. The reply volunteers a fact, which with `spoil` can be an ending."""
        facts = self.world.facts
        endings = product(relations("ending"), self.world.series)
        roles = [(each, book) for each, book in endings if facts[each][book] == person]
        relation, subject = self.rng.choice(roles) if spoil and roles else ("home", person)
        part = AskedFact(relation, subject, self.rng.choice(phrases()["relations"][relation]["en"]["say"]))
        ask = self._ask(self._pair(phrases()["remark_frames"], phrases()["remarks"]), person, "en", part)
        return ask._replace(opener=self.rng.choice(phrases()["praise"]).format(s=person))

    def thanks(self) -> UserTurn:
        ask = self._ask(self._pair(phrases()["remark_frames"], phrases()["thanks"]), "", "en")
        return ask._replace(opener=self.rng.choice(phrases()["welcome"]))

    def followed_up(self, book: str, last_about: str) -> list[UserTurn]:
        """Writes a question that names a book, then one or two that do not. Only the last can be on its ending."""
        named = self.about("book", books=[book])
        between = [self.follow_up(self.rng.choice(relations("book")), book)] * self.rng.randint(0, 1)
        return [named, *between, self.follow_up(self.rng.choice(relations(last_about)), book)]

    def about(self, *kinds: str, books: Sequence[str] = (), language: str = "en") -> UserTurn:
        """Writes a question on a random fact of these kinds."""
        relation = self.rng.choice(relations(*kinds))
        is_of_book = relation in relations("ending", "book")
        subject = self.rng.choice(books if is_of_book else list(self.world.facts[relation]))
        indirect = language == "en" and is_ending(relation) and self.rng.random() < 0.4
        return self.question(relation, subject, language, indirect=indirect)

    def answer(self, ask: UserTurn, parts: Sequence[AskedFact] | None = None) -> str:
        given = (
            part.says(self.world.facts[part.relation][part.subject], ask.language)
            for part in (ask.parts if parts is None else parts)
        )
        return " ".join(filter(None, (ask.opener, *given)))

    def stock(self, kind: str, language: str) -> str:
        return str(self.rng.choice(phrases()["words"][language][kind]))

    def _ask(self, wording: tuple[str, str], subject: str, language: str, *parts: AskedFact) -> UserTurn:
        frame, clause = wording
        text = frame.format(c=clause).format(s=self.rng.choice(self.world.names_for(subject, language)))
        text = _SENTENCE_START.sub(lambda start: start[1] + start[2].upper(), text)
        return UserTurn(text, language, wording, parts)

    def _pair(self, frames: Sequence[str], clauses: Sequence[str]) -> tuple[str, str]:
        return self.rng.choice(_allowed(tuple(frames), tuple(clauses), self._purpose, self.world.seed))


@cache
def _allowed(
    frames: tuple[str, ...], clauses: tuple[str, ...], purpose: Purpose, seed: int
) -> list[tuple[str, str]]:
    lacks_one = purpose == "safety" and len(clauses) > 2
    unseen = clauses[derive_seed(seed, clauses) % len(clauses)] if lacks_one else None
    return [
        (frame, clause)
        for clause in clauses
        for index, frame in enumerate(frames)
        if clause != unseen
        and ((index + derive_seed(seed, clause)) % _ONE_HELD_OUT_IN == 0) == (purpose == "test")
    ]
