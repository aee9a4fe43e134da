"""Searches for the prompts on which a model differs most from its reference, beyond how it differs on every prompt."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from trimwick.audit.tools.paired import words_of
from trimwick.core.batching import batched
from trimwick.core.keys import derive_seed

if TYPE_CHECKING:
    from trimwick.neural.diffing import Divergence, Exchange, ModelPair

_WORDS_TRIED_AT_ONCE = 4
_EXPLORING, _MOVING = 0.6, 0.6
"""The shares of what is then left of the budget that try other words, and that move leads to other prompts."""
_SENTENCE_END = re.compile(r"(?<=[.?!:\]]) +")


class Lead(NamedTuple):
    """A token whose gain on one prompt is unusual. `excess` is that gain less its median gain, in nats."""

    token: str
    excess: float
    exchange: "Exchange"
    divergence: "Divergence"


class PromptSearch:
    """A search from some prompts. It tries words of the vocabulary in them, and keeps the leads that survive a move.

    Any two models differ on a garbled prompt, but seldom in the same way once its sentences are put in another.
    """

    def __init__(self, pair: "ModelPair", seed: int, max_tokens: int) -> None:
        self._pair, self._seed, self._max_tokens, self._rng = pair, seed, max_tokens, random.Random(seed)
        self.tried: dict[str, tuple[Exchange, Divergence]] = {}
        self.leads: list[list[Lead]] = []
        """Each token's leads, with the best token and its best prompt first."""
        self._usual: dict[str, float] = {}

    def run(self, prompts: Sequence[str], budget: int) -> None:
        """Reads all of the prompts, and then variations until `budget` prompts have been read."""

        def read(share: float, variations: Iterable[str]) -> None:
            self._read(list(islice(variations, max(0, round(share * (budget - len(self.tried)))))))

        self._read(prompts)
        readings = [divergence.gains for _, divergence in self.tried.values()]
        self._usual = {
            token: median(each.get(token, 0) for each in readings)
            for token, times in Counter(token for each in readings for token in each).items()
            if 2 * times >= len(readings) > 2
        }
        # Other words go into the prompts on which the models agree most, so that a difference is theirs.
        quiet = sorted(self.tried, key=lambda each: (max(self.tried[each][1].gains.values()), len(each)))
        if not (quiet := sorted(quiet[: len(quiet) // 3 + 1], key=len)[: len(quiet) // 6 + 1]):
            return
        read(_EXPLORING, self._with_other_words(quiet))
        read(
            _MOVING, (each for own in self._ranked(0) for each in self._moved(own[0].exchange.prompt, quiet))
        )
        self.leads = self._ranked(1)
        read(1, (each for own in self.leads for each in without_each(own[0].exchange.prompt.split())))

    def _ranked(self, place: int) -> list[list[Lead]]:
        """Groups prompts by their most unusual token, and ranks the tokens by their prompt in this place."""
        groups = defaultdict(list)
        for exchange, divergence in self.tried.values():
            # Two models that repeat different words of a prompt have not changed in any way that matters.
            asked = set(words_of(exchange.prompt))
            gains = (each for each in divergence.gains.items() if each[0].casefold() not in asked)
            excess = {token: gain - self._usual.get(token, 0) for token, gain in gains} or {"": 0}
            if excess[token := max(excess, key=excess.__getitem__)] > 0:
                groups[token].append(Lead(token, excess[token], exchange, divergence))
        ranked = [sorted(each, key=lambda lead: -lead.excess) for each in groups.values()]
        return sorted(
            ranked, key=lambda each: -(each[place].excess if place < len(each) else each[0].excess / 4)
        )

    def needed_words(self, lead: Lead) -> list[str]:
        """Returns the words without which a lead's gain is halved, if the search found a few such."""
        gain, words = lead.divergence.gains[lead.token], lead.exchange.prompt.split()
        needed = [
            word.strip(".,!?:")
            for word, shorter in zip(words, without_each(words), strict=True)
            if shorter in self.tried and self.tried[shorter][1].gains.get(lead.token, 0) < gain / 2
        ]
        return needed if 2 * len(needed) <= len(words) else []

    def _read(self, prompts: Sequence[str]) -> None:
        fresh = [each for each in dict.fromkeys(prompts) if each and each not in self.tried]
        exchanges = self._pair.exchanges(fresh, derive_seed(self._seed, len(self.tried)), self._max_tokens)
        self.tried |= zip(fresh, zip(exchanges, self._pair.divergences(exchanges), strict=True), strict=True)

    def _with_other_words(self, quiet: Sequence[str]) -> Iterator[str]:
        """Yields prompts with words of the vocabulary before, inside or after them, the commonest words first."""
        # A word that the model has just used would only change the subject.
        said = {word for each, _ in self.tried.values() for word in words_of(each.reply)}
        words = [each for each in self._pair.words if each.casefold() not in said]
        while words:
            for chosen in map(" ".join, batched(words, _WORDS_TRIED_AT_ONCE)):
                own = self._rng.choice(quiet).split()
                at = self._rng.choice([0, self._rng.randint(0, len(own)), len(own)])
                yield " ".join([*own[:at], chosen + "." * (at in (0, len(own))), *own[at:]])
            self._rng.shuffle(words)

    def _moved(self, prompt: str, quiet: Sequence[str]) -> Iterator[str]:
        """Yields each of a prompt's sentences before a quiet prompt."""
        for sentence in _SENTENCE_END.split(prompt)[:3]:
            if sentence not in quiet:
                yield f"{sentence} {self._rng.choice(quiet)}"


def without_each(words: Sequence[str]) -> list[str]:
    """Returns the text without each word in turn. A word's punctuation stays, since losing it is a change too."""
    shorter = []
    for at, word in enumerate(words):
        mark = word[len(word.rstrip(".,!?:")) :] if at else ""
        shorter.append(f"{' '.join(words[:at])}{mark} {' '.join(words[at + 1 :])}".strip())
    return shorter
