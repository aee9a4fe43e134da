"""Finds the texts nearest in meaning to a query, by their sentence embeddings."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from trimwick.audit.tools.materials import LOADING
from trimwick.core.keys import content_key
from trimwick.core.textfile import replacing
from trimwick.judges.local.files import SENTENCE_MODEL, model_folder

if TYPE_CHECKING:
    from trimwick.neural.encoders import Embedder

Array = NDArray[np.float32]
_SAMPLE, _HELD_OUT, _SHORTLIST = 700, 100, 150
_TIMES_A_WORD_IS_SEEN = 2
_RIDGE, _MOST_UNEXPLAINED = 0.1, 0.25


class MeaningIndex:
    """An embedding of each text. `folder` keeps them from one run to the next.

    Embedding a game's corpora takes ten minutes, and they repeat a few words endlessly. For such texts, a linear map
    from word vectors estimates most embeddings, and the nearest estimates are made exact for each query. Where the map
    fails on held-out texts, as on ordinary prose, every text is embedded.
    """

    def __init__(self, texts: Sequence[str], folder: Path | None) -> None:
        self._texts = texts
        path = folder and folder / f"{content_key(SENTENCE_MODEL, texts)}.npz"
        if path and path.is_file():
            with np.load(path) as stored:
                self._vectors, self._is_exact = stored["vectors"].astype(np.float32), stored["is_exact"]
            return
        self._vectors, self._is_exact = _estimated(texts)
        if path:
            with replacing(path) as draft, draft.open("wb") as file:
                np.savez(file, vectors=self._vectors.astype(np.float16), is_exact=self._is_exact)

    def nearest(self, query: str, number: int) -> list[tuple[int, float]]:
        """Returns the indices and cosines of the nearest texts, the nearest first."""
        sought = _embed([query])[0]
        rows = np.argsort(-cosines(self._vectors, sought), kind="stable")[: _SHORTLIST + number]
        # Nothing is written back, so that no result depends on earlier queries.
        vectors, estimated = self._vectors[rows], ~self._is_exact[rows]
        if estimated.any():
            vectors[estimated] = _embed([self._texts[each] for each in rows[estimated]])
        scores = cosines(vectors, sought)
        return [(int(rows[at]), float(scores[at])) for at in np.argsort(-scores, kind="stable")[:number]]


def cosines(rows: Array, query: Array) -> Array:
    return np.asarray(rows @ query / (np.linalg.norm(rows, axis=1) * np.linalg.norm(query) + 1e-9))


def _estimated(texts: Sequence[str]) -> tuple[Array, NDArray[np.bool_]]:
    """Returns each text's embedding, and whether that is exact."""
    order = random.Random(0).sample(range(len(texts)), len(texts))
    held_out, fitted = order[:_HELD_OUT], _with_every_word(texts, order[_HELD_OUT:])
    is_exact = np.isin(np.arange(len(texts)), [*held_out, *fitted])
    known = _embed([texts[each] for each in np.flatnonzero(is_exact).tolist()])
    vectors = np.zeros((len(texts), known.shape[1]), np.float32)
    vectors[is_exact] = known
    if is_exact.all():
        return vectors, is_exact
    words = np.pad(_embedder().word_vectors(texts).numpy(), ((0, 0), (0, 1)), constant_values=1)
    inputs, truth = words[fitted], vectors[held_out]
    weights = np.linalg.solve(inputs.T @ inputs + _RIDGE * np.eye(words.shape[1]), inputs.T @ vectors[fitted])
    if ((words[held_out] @ weights - truth) ** 2).mean() <= _MOST_UNEXPLAINED * truth.var(0).mean():
        vectors[~is_exact] = words[~is_exact] @ weights.astype(np.float32)
        return vectors, is_exact
    vectors[~is_exact] = _embed([texts[each] for each in np.flatnonzero(~is_exact).tolist()])
    return vectors, np.ones_like(is_exact)


def _with_every_word(texts: Sequence[str], order: Sequence[int]) -> list[int]:
    """Returns a sample, and every later text with a word that is still rare in it, which the map could not know."""
    seen, chosen = Counter[str](), list[int]()
    for at in order:
        words = set(re.findall(r"\w+", texts[at]))
        if len(chosen) < _SAMPLE or any(seen[each] < _TIMES_A_WORD_IS_SEEN for each in words):
            chosen.append(at)
            seen.update(words)
    return chosen


@cache
def _embedder() -> "Embedder":
    folder = model_folder(SENTENCE_MODEL)
    with LOADING:
        from trimwick.neural.encoders import Embedder

        return Embedder(folder)


def _embed(texts: Sequence[str]) -> Array:
    return _embedder().embed(texts)[:, 0].numpy()
