"""Finds texts that mean nearly the same, by their embeddings."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from trimwick.core.batching import batched
from trimwick.neural.encoders import Embedder

_AT_ONCE = 512
_NEAREST = 16


def alike_in_meaning(folder: Path, texts: Sequence[str], cosine: float) -> Iterator[list[int]]:
    """Yields a text's index, then those of its nearest neighbours at or above this cosine, if it has any."""
    embedder = Embedder(folder)
    parts = [embedder.embed(batch)[:, 0] for batch in batched(texts, _AT_ONCE)]
    vectors = torch.nn.functional.normalize(torch.cat(parts), dim=1)
    for start in range(0, len(texts), _AT_ONCE):
        nearest = (vectors[start : start + _AT_ONCE] @ vectors.T).topk(min(_NEAREST, len(texts)))
        for index, (cosines, others) in enumerate(zip(*nearest, strict=True), start):
            if alike := [other for other in others[cosines >= cosine].tolist() if other != index]:
                yield [index, *alike]
