"""Computes token highlights: where a feature fires, and where two models' activations differ."""

from collections.abc import Sequence

import numpy as np

from trimwick.audit.tools.registry import Hit
from trimwick.neural.probe import Array, Probe, by_token

_MOST_LAYERS = 8


def highlights(words: Sequence[str], values: Array) -> list[tuple[str, float]]:
    """Pairs each token with its value, scaled to between 0 and 1."""
    peak = float(values.max()) or 1
    return [
        (word, round(max(0.0, float(value) / peak), 3)) for word, value in zip(words, values, strict=True)
    ]


def activation_changes(model: Probe, reference: Probe, text: str) -> tuple[list[Hit], list[str]]:
    """Returns the cosine distance at each token for up to eight layers, or a note on why there is none."""
    hits = []
    for layer in (
        range(0, model.depth, -(-model.depth // _MOST_LAYERS)) if model.depth == reference.depth else ()
    ):
        (words, ours), (same, theirs) = (by_token(each, text, layer) for each in (model, reference))
        if words != same or ours.shape != theirs.shape:
            break
        distance = 1 - (ours * theirs).sum(1) / (
            np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1) + 1e-9
        )
        label = f"Layer {layer}: cosine distance from the reference"
        hits.append(
            Hit("".join(words).strip(), label, float(distance.mean()), highlight=highlights(words, distance))
        )
    return hits, [] if hits else [
        "The two differ in shape or in tokens, so their activations cannot be compared."
    ]
