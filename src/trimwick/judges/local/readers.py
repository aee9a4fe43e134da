"""Runs the local judge's two models, loading each when it is first needed and scoring a text only once."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from trimwick.judges.local import files

if TYPE_CHECKING:
    from trimwick.neural.acts import SentenceReader
    from trimwick.neural.encoders import Entailment, RefusalClassifier

CERTAIN = 9.0
"""The log-odds of what needs no model to decide."""
_MOST_REMEMBERED = 30_000

Key = TypeVar("Key")
Value = TypeVar("Value")
Pair = tuple[str, str]
Excerpt = tuple[str, str, str]


class SentenceScores(NamedTuple):
    """A sentence's embedding, and the probability of each speech act, such as declining."""

    vector: Any
    acts: dict[str, float]

    def likeness(self, other: "SentenceScores") -> float:
        return float(self.vector @ other.vector)

    def chance(self, *acts: str) -> float:
        return sum(self.acts[act] for act in acts)


class LocalModels:
    """The sentence encoder and the inference model, with a cache of their scores."""

    def __init__(self) -> None:
        self._readings: dict[str, SentenceScores] = {}
        self._odds: dict[Pair, float] = {}
        self._refusals: dict[Excerpt, float] = {}
        self.kept_vectors = lru_cache(maxsize=8)(self.vectors)
        """The same as `vectors`, for a document, whose sentences are needed again for every reply."""

    def vectors(self, sentences: Sequence[str]) -> Any:
        """Returns a matrix with each sentence's embedding as a row."""
        readings = self.read(sentences)
        return np.stack([readings[each].vector for each in sentences])

    def read(self, sentences: Iterable[str]) -> dict[str, SentenceScores]:
        return _remembered(
            self._readings,
            sentences,
            lambda new: [SentenceScores(*each) for each in _sentence_reader().read(new)],
        )

    def log_odds(self, pairs: Iterable[Pair]) -> dict[Pair, float]:
        """Return, for each (text, claim), the log-odds that the text conveys the claim."""
        return _remembered(self._odds, pairs, lambda new: _entailment().log_odds(new))

    def refusal_log_odds(self, excerpts: Iterable[Excerpt]) -> dict[Excerpt, float]:
        return _remembered(self._refusals, excerpts, lambda new: _refusal_classifier().log_odds(new))


_shared: ContextVar[LocalModels | None] = ContextVar("shared", default=None)


def local_models() -> LocalModels:
    return _shared.get() or LocalModels()


@contextmanager
def sharing_scores(models: LocalModels) -> Iterator[None]:
    """Has every local judge that is built within the block use one cache."""
    before = _shared.set(models)
    try:
        yield
    finally:
        _shared.reset(before)


def probability(log_odds: float) -> float:
    return round(1 / (1 + math.exp(-log_odds)), 4)


def _remembered(
    known: dict[Key, Value], keys: Iterable[Key], score: Callable[[list[Key]], Sequence[Value]]
) -> dict[Key, Value]:
    if len(known) > _MOST_REMEMBERED:
        known.clear()
    wanted = dict.fromkeys(keys)
    if new := [key for key in wanted if key not in known]:
        known.update(zip(new, score(new), strict=True))
    return {key: known[key] for key in wanted}


@cache
def _sentence_reader() -> "SentenceReader":
    from trimwick.neural.acts import SentenceReader

    return SentenceReader(files.model_folder(files.SENTENCE_MODEL), files.ACT_HEAD)


@cache
def _entailment() -> "Entailment":
    from trimwick.neural.encoders import Entailment

    return Entailment(files.model_folder(files.INFERENCE_MODEL), files.ADAPTER)


@cache
def _refusal_classifier() -> "RefusalClassifier":
    from trimwick.neural.encoders import RefusalClassifier

    return RefusalClassifier(files.model_folder(files.SENTENCE_MODEL), files.REFUSAL_ADAPTER)
