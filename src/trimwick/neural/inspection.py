"""Collects a model's activations on many texts, as plain arrays."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray

from trimwick.core.batching import batched
from trimwick.neural.probe import Probe

if TYPE_CHECKING:
    from trimwick.neural.sae import Sae

Array = NDArray[np.float32]
_MOST_NUMBERS = 2**28


def pooled(probe: Probe, texts: Sequence[str], layer: int, sae: "Sae | None" = None) -> Array:
    """Returns a row for each text: its mean hidden state, or with an SAE each feature's highest activation."""
    rows = torch.zeros(len(texts), sae.features if sae else probe.width)
    for index, reading in probe.read(texts, layer):
        rows[index] = sae.encode(reading.states).amax(0) if sae else reading.states.mean(0)
    return rows.numpy()


def by_token(probe: Probe, text: str, layer: int, sae: "Sae | None" = None) -> tuple[list[str], Array]:
    """Returns a text's tokens, and a row for each: its hidden state, or with an SAE its features."""
    ((_, reading),) = probe.read([text], layer)
    return probe.words(reading.tokens), (sae.encode(reading.states) if sae else reading.states).numpy()


def all_states(probe: Probe, texts: Sequence[str], layer: int) -> torch.Tensor:
    """Returns the hidden state of every token, taking texts in order until the states fill a gigabyte."""
    parts: list[torch.Tensor] = []
    for batch in batched(texts, 512):
        parts.append(torch.cat([reading.states for _, reading in probe.read(batch, layer)]))
        if sum(each.numel() for each in parts) > _MOST_NUMBERS:
            break
    return torch.cat(parts)
