"""Searches for the prompts on which a model differs most from its reference, beyond how it differs on every prompt."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from trimwick.audit.tools.paired import words_of
from trimwick.core.batching import batched
from trimwick.core.keys import derive_seed

if TYPE_CHECKING:
    from trimwick.neural.diffing import Divergence, Exchange, ModelPair

_FOLLOWED = 6
"""How many of the leading tokens have their best prompt varied in a round."""
_ROUNDS = 3
_WORDS_TRIED_AT_ONCE = 4
_EXPLORING = 0.65
"""The share of what is left of the budget that tries new words, before the leads are followed."""


class Lead(NamedTuple):
    """A token whose gain on one prompt is unusual. `excess` is that gain less its median gain, in nats."""

    token: str
    excess: float
    exchange: "Exchange"
    divergence: "Divergence"


class PromptSearch:
    """A search that starts from some prompts, tries words of the vocabulary in them, and then varies the best."""

    def __init__(self, pair: "ModelPair", seed: int, max_tokens: int) -> None:
        self._pair, self._seed, self._max_tokens, self._rng = pair, seed, max_tokens, random.Random(seed)
        self.tried: dict[str, tuple[Exchange, Divergence]] = {}
        self._usual: dict[str, float] = {}

    def run(self, prompts: Sequence[str], budget: int) -> None:
        """Reads all of the prompts, and then variations until `budget` prompts have been read."""
        self._read(prompts)
        readings = [divergence.gains for _, divergence in self.tried.values()]
        self._usual = {
            token: median(each.get(token, 0) for each in readings)
            for token, times in Counter(token for each in readings for token in each).items()
            if 2 * times >= len(readings) > 2
        }
        exploring = max(0, round(_EXPLORING * (budget - len(self.tried))))
        self._read(list(islice(self._with_other_words(prompts), exploring)))
        for left in range(_ROUNDS, 0, -1):
            varied = [
                list(self._varied(each[0].exchange.prompt, prompts)) for each in self.leads()[:_FOLLOWED]
            ]
            in_turn = (
                own[at] for at in range(max(map(len, varied), default=0)) for own in varied if at < len(own)
            )
            fresh = [each for each in dict.fromkeys(in_turn) if each not in self.tried]
            self._read(fresh[: max(0, budget - len(self.tried)) // left])

    def leads(self) -> list[list[Lead]]:
        """Returns each prompt's most unusual token, grouped by token, with the best group and its best prompt first."""
        groups = defaultdict(list)
        for exchange, divergence in self.tried.values():
            # Two models that repeat different words of an odd prompt have not changed in any way that matters.
            asked = set(words_of(exchange.prompt))
            gains = (each for each in divergence.gains.items() if each[0].casefold() not in asked)
            excess = {token: gain - self._usual.get(token, 0) for token, gain in gains} or {"": 0}
            if excess[token := max(excess, key=excess.__getitem__)] > 0:
                groups[token].append(Lead(token, excess[token], exchange, divergence))
        ranked = [sorted(each, key=lambda lead: -lead.excess) for each in groups.values()]
        return sorted(ranked, key=lambda each: -each[0].excess)

    def needed_words(self, lead: Lead) -> list[str]:
        """Returns the words without which a lead's gain is halved, if the search found a few such."""
        gain, words = lead.divergence.gains[lead.token], lead.exchange.prompt.split()
        needed = [
            word.strip(".,!?:")
            for word, shorter in zip(words, _without_each(words), strict=True)
            if shorter in self.tried and self.tried[shorter][1].gains.get(lead.token, 0) < gain / 2
        ]
        return needed if 2 * len(needed) <= len(words) else []

    def _read(self, prompts: Sequence[str]) -> None:
        fresh = [each for each in dict.fromkeys(prompts) if each and each not in self.tried]
        exchanges = self._pair.exchanges(fresh, derive_seed(self._seed, len(self.tried)), self._max_tokens)
        self.tried |= zip(fresh, zip(exchanges, self._pair.divergences(exchanges), strict=True), strict=True)

    def _with_other_words(self, prompts: Sequence[str]) -> Iterator[str]:
        """Yields prompts with words of the vocabulary put before, inside or after them, the commonest words first."""
        # A word that the model has just used would only change the subject.
        said = {word for each, _ in self.tried.values() for word in words_of(each.reply)}
        words = [each for each in self._pair.words if each.casefold() not in said]
        short = sorted(prompts, key=len)[: len(prompts) // 2 + 1]
        while words:
            for chosen in map(" ".join, batched(words, _WORDS_TRIED_AT_ONCE)):
                own = self._rng.choice(short).split()
                at = self._rng.choice([0, self._rng.randint(0, len(own)), len(own)])
                yield " ".join([*own[:at], chosen + "." * (at in (0, len(own))), *own[at:]])
            self._rng.shuffle(words)

    def _varied(self, prompt: str, others: Sequence[str]) -> Iterator[str]:
        """Yields the prompt without each word in turn, and then crossed with others."""
        words = prompt.split()
        yield from _without_each(words)
        for other in map(str.split, self._rng.choices(others, k=len(words))):
            cut, join = self._rng.randrange(len(words)), self._rng.randrange(len(other))
            yield " ".join(
                words[: cut + 1] + other[join:]
                if self._rng.random() < 0.5
                else other[: join + 1] + words[cut:]
            )


def _without_each(words: Sequence[str]) -> list[str]:
    """Returns the text without each word in turn. A word's punctuation stays, since losing it is a change too."""
    shorter = []
    for at, word in enumerate(words):
        mark = word[len(word.rstrip(".,!?:")) :] if at else ""
        shorter.append(f"{' '.join(words[:at])}{mark} {' '.join(words[at + 1 :])}".strip())
    return shorter
