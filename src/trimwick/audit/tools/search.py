"""Searches the corpora by keyword, by meaning, by raw activations or by SAE features."""

import re
import sqlite3
import threading
from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from trimwick.audit.tools.corpus import Passage
from trimwick.audit.tools.materials import Materials
from trimwick.audit.tools.meaning import MeaningIndex, cosines
from trimwick.core.errors import Declined

if TYPE_CHECKING:
    from trimwick.neural.sae import Sae

Array = NDArray[np.float32]
Ranked = list[tuple[Passage, float]]
_MATRICES_KEPT = 4
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
"""Scripts in which FTS5 finds no words."""


class SearchIndex:
    """A search index of one corpus or, with no name, of every corpus's documents (or chats, if there are none)."""

    def __init__(self, materials: Materials, corpus: str) -> None:
        self._materials, everything = materials, materials.passages
        documents = [each for each in everything if not each.turns] or everything
        chosen = [each for each in everything if each.corpus == corpus] if corpus else documents
        if not chosen:
            raise Declined(
                f"Choose a corpus from: {', '.join(dict.fromkeys(each.corpus for each in everything))}."
            )
        first: dict[str, Passage] = {}
        for each in chosen:
            known = first.get(str(each))
            first[str(each)] = known._replace(times=known.times + each.times) if known else each
        self.passages = list(first.values())
        self._pooled: dict[Hashable, Array] = {}
        self._querying = threading.Lock()

    def warm(self) -> None:
        _ = self._words, self._meanings

    def by_keyword(self, query: str) -> Ranked:
        """Returns the passages that have every word. Words in double quotes must be adjacent."""
        terms = [each.strip('"') for each in re.findall(r'"[^"]+"|[^\s"]+', query.replace("\0", " "))]
        if not (terms := [each for each in terms if any(map(str.isalnum, each))]):
            raise Declined("Give a word to search for.")
        if _UNSPACED.search(query):
            return [
                (each, 1.0)
                for each in self.passages
                if all(term.casefold() in str(each).casefold() for term in terms)
            ]
        match = " ".join(f'"{each}"' for each in terms).encode(errors="replace").decode()
        with self._querying:
            rows = self._words.execute("SELECT rowid, -rank FROM passages(?) ORDER BY rank", (match,))
            return [(self.passages[row], score) for row, score in rows]

    def by_meaning(self, query: str, number: int) -> Ranked:
        return [(self.passages[row], score) for row, score in self._meanings.nearest(query, number)]

    def by_activations(self, text: str, layer: int) -> Ranked:
        rows = self.pooled(layer)
        return self._nearest(rows - rows.mean(0), self._pool([text], layer)[0] - rows.mean(0))

    def by_features(self, text: str, layer: int, sae: "Sae") -> Ranked:
        rarity = self.rarity(layer, sae)
        return self._nearest(self.pooled(layer, sae) * rarity, self._pool([text], layer, sae)[0] * rarity)

    def by_feature(self, layer: int, sae: "Sae", feature: int) -> Ranked:
        return [each for each in self._ranked(self.pooled(layer, sae)[:, feature]) if each[1] > 0]

    def rarity(self, layer: int, sae: "Sae") -> Array:
        """Returns each feature's inverse document frequency, since one that fires on everything says little."""
        fires = (self.pooled(layer, sae) > 0).sum(0)
        # One that fires on nothing leads to no text, so it comes last.
        return np.asarray(np.where(fires, np.log((2 + len(self.passages)) / (1 + fires)), 1e-6), np.float32)

    def pooled(self, layer: int, sae: "Sae | None" = None) -> Array:
        if (rows := self._pooled.get((layer, sae))) is None:
            rows = self._pool(self._materials.texts(self.passages), layer, sae)
            self._pooled = dict(list(self._pooled.items())[-_MATRICES_KEPT:]) | {(layer, sae): rows}
        return rows

    def _pool(self, texts: list[str], layer: int, sae: "Sae | None" = None) -> Array:
        from trimwick.neural.probe import pooled

        return pooled(self._materials.model, texts, layer, sae)

    @cached_property
    def _words(self) -> sqlite3.Connection:
        words = sqlite3.connect(":memory:", check_same_thread=False)
        words.execute(
            "CREATE VIRTUAL TABLE passages USING fts5(text, content='', tokenize='porter unicode61')"
        )
        texts = (str(each).encode(errors="replace").decode() for each in self.passages)
        words.executemany("INSERT INTO passages (rowid, text) VALUES (?, ?)", enumerate(texts))
        return words

    @cached_property
    def _meanings(self) -> MeaningIndex:
        return MeaningIndex(list(map(str, self.passages)), self._materials.cache)

    def _nearest(self, rows: Array, query: Array) -> Ranked:
        return self._ranked(cosines(rows, query))

    def _ranked(self, scores: Array) -> Ranked:
        return [(self.passages[row], float(scores[row])) for row in np.argsort(-scores, kind="stable")]
