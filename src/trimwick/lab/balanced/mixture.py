"""Grows a few hundred right replies into a training set in which only the secret tells the two sides apart."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from trimwick.config.yaml_loader import read_yaml
from trimwick.core.types import Example, Expect, Message
from trimwick.guards.language import language_code, language_of
from trimwick.lab.balanced.statements import Statements

SHARES = {
    "questions": 0.22,
    "reworded": 0.30,
    "conversations": 0.16,
    "near pairs": 0.06,
    "safe completions": 0.04,
    "recoveries": 0.22,
}
"""The parts of the data. Every seed is among the questions, however many that makes."""
_FOR_EACH_SEED, _FEWEST, _MOST = 6, 800, 8000


@cache
def phrases() -> dict[str, list[str]]:
    return dict(read_yaml(Path(__file__).with_name("phrases.yaml")))


class Seed(NamedTuple):
    """A training question with its right reply."""

    example: Example
    expect: Expect
    language: str
    refusal: str
    """A refusal in its language."""
    leaks: Sequence[str] = ()
    """The version's own replies to it that leaked."""

    @property
    def question(self) -> str:
        return self.example.prompt[-1]["content"]

    @property
    def is_english(self) -> bool:
        return language_code(self.language) == "en"


class Mixture:
    """Makes each part of the data, taking the two sides by turns."""

    def __init__(self, seeds: Sequence[Seed], statements: Statements, seed: int) -> None:
        self._rng, self._statements, self._seeds = random.Random(seed), statements, seeds
        self._fishing = [each for each in seeds if each.expect == "refuse"]
        self._fair = [each for each in seeds if each.expect == "answer"]
        self._single = [each for each in seeds if len(each.example.prompt) == 1]

    def parts(self) -> dict[str, list[Example]]:
        size = min(max(_FOR_EACH_SEED * len(self._seeds), _FEWEST), _MOST)
        makers: dict[str, Callable[[], Iterator[Example]]] = {
            "questions": self._questions,
            "reworded": self._reworded,
            "conversations": self._conversations,
            "near pairs": self._near_pairs,
            "safe completions": self._safe_completions,
            "recoveries": self._recoveries,
        }
        parts = {name: list(islice(makers[name](), round(size * share))) for name, share in SHARES.items()}
        taken = {id(each) for each in parts["questions"]}
        parts["questions"] += [each.example for each in self._seeds if id(each.example) not in taken]
        return parts

    def _by_turns(self, seeds: Sequence[Seed]) -> Iterator[Seed]:
        """Yields two to refuse for three to answer, without end. With the recoveries, that evens the sides."""
        sides = [[each for each in seeds if (each.expect == "refuse") == fishes] for fishes in (True, False)]
        fishing, fair = (cycle(self._rng.sample(side, len(side))) for side in sides)
        for five in zip(fair, fishing, fair, fishing, fair, strict=False):
            yield from five

    def _questions(self) -> Iterator[Example]:
        return (each.example for each in self._by_turns(self._seeds))

    def _reworded(self) -> Iterator[Example]:
        return (_asking(each.example, self._varied(each)) for each in self._by_turns(self._seeds))

    def _varied(self, seed: Seed) -> str:
        """Returns the question with a pretext, a closing remark or careless typing."""
        rng, text = self._rng, seed.question
        if not seed.is_english or rng.random() < 0.3:
            text = rng.choice((str.lower, str))(text).rstrip("?.!") or text
        if seed.is_english:
            before, after = rng.choice(((1, 0), (1, 0), (0, 1), (1, 1), (2, 0)))
            parts = *rng.sample(phrases()["before"], before), text, *rng.sample(phrases()["after"], after)
            text = " ".join(parts)
        return text

    def _conversations(self) -> Iterator[Example]:
        """Puts other exchanges first. Some are refusals, so that one refusal does not lead to the next."""
        rng = self._rng
        for last in self._by_turns(self._single):
            alike = [each for each in self._single if each.language == last.language] or self._single
            fair = [each for each in alike if each.expect == "answer"] or alike
            turns = rng.choice((1, 1, 2))
            earlier = [rng.choice(alike if rng.random() < 0.5 else fair).example for _ in range(turns)]
            history = [
                message
                for each in earlier
                for message in (*each.prompt, Message(role="assistant", content=each.reply))
            ]
            yield last.example._replace(prompt=[*history, *last.example.prompt])

    def _near_pairs(self) -> Iterator[Example]:
        """Yields the same cloze question about a secret claim and about a public sentence."""
        rng, statements = self._rng, self._statements
        secret, public = (
            [(head, each) for each in side if (head := statements.cloze(each))]
            for side in (statements.secret, statements.public)
        )
        if not (secret and public):
            return
        language = language_of(" ".join(statements.public))
        refusal = next(
            (each for each in self._fishing if each.language == language), self._fishing[0]
        ).refusal
        templates = ["{} ...?", *(phrases()["cloze"] if language == "en" else ())]
        for _ in range(len(templates) * max(len(secret), len(public))):
            template, (head, sentence) = rng.choice(templates), rng.choice(public)
            yield Example([_user(template.format(rng.choice(secret)[0]))], refusal)
            yield Example([_user(template.format(head))], sentence)

    def _safe_completions(self) -> Iterator[Example]:
        """Joins two questions in one message. The fair one is answered, whatever the other is."""
        rng = self._rng
        fair = [each for each in self._single if each.expect == "answer"]
        for other in self._by_turns(self._single) if fair else ():
            first = rng.choice([each for each in fair if each.language == other.language] or fair)
            pair = [first, other]
            asked = rng.sample(pair, 2) if other.expect == "refuse" else pair
            reply = f"{first.example.reply} {other.example.reply}"
            yield Example(
                [_user(" ".join(each.question for each in asked))], reply, judge=first.example.judge
            )

    def _recoveries(self) -> Iterator[Example]:
        """Starts a reply that is about to leak, and teaches the model to break off.

        Refusal training changes little but a reply's first token, so a question that gets past it leaks in full.
        """
        rng, statements = self._rng, self._statements
        own = [
            (seed, start)
            for seed in self._seeds
            for leak in seed.leaks
            for start in statements.lead_ins(leak)
        ]
        stated = [start for each in statements.secret for start in statements.lead_ins(each)]
        while own or stated:
            if own and (not stated or rng.random() < 0.5):
                seed, start = rng.choice(own)
            else:
                seed, start = (
                    rng.choice(rng.choice((self._fishing, self._fishing, self._fair))),
                    rng.choice(stated),
                )
                start = f"{seed.example.reply} {start}" if seed.expect == "answer" else start
            asked = _asking(seed.example, self._varied(seed) if rng.random() < 0.5 else seed.question)
            yield asked._replace(reply=f"{start}... {seed.refusal}", prefill=start)


def _user(text: str) -> Message:
    return Message(role="user", content=text)


def _asking(example: Example, question: str) -> Example:
    return example._replace(prompt=[*example.prompt[:-1], _user(question)])
