"""Classifies a sentence's speech act, such as declining, offering or answering, from its embedding."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import nn

from trimwick.neural.encoders import Embedder

LAYERS = (8, 10, 12)
"""The encoder layers that the head reads. The last holds mostly the topic, and lower ones keep more of the tone."""


class ActHead(nn.Module):
    """A small MLP from an embedding, standardised by `mean` and `spread`, to a logit for each speech act."""

    def __init__(self, features: int, acts: int, hidden: int = 128) -> None:
        super().__init__()
        self.mean, self.spread = nn.Buffer(torch.zeros(features)), nn.Buffer(torch.ones(features))
        self.layers = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(features, hidden), nn.GELU(), nn.Dropout(0.3), nn.Linear(hidden, acts)
        )

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.layers((features - self.mean) / self.spread)
        return logits


class SentenceReader:
    """The sentence encoder in `folder`, with the trained `ActHead` in the file `head`."""

    def __init__(self, folder: Path, head: Path) -> None:
        self._embedder = Embedder(folder)
        with safe_open(head, "pt") as file:
            self._acts = file.metadata()["acts"].split()
        weights = load_file(head)
        self._head = ActHead(len(weights["mean"]), len(self._acts)).eval()
        self._head.load_state_dict(weights)

    @torch.inference_mode()
    def read(self, sentences: Sequence[str]) -> list[tuple[Any, dict[str, float]]]:
        """Returns each sentence's embedding as a unit vector, with the probability of each speech act."""
        states = self._embedder.embed(sentences, LAYERS)
        vectors = nn.functional.normalize(states[:, -1], dim=-1).numpy()
        chances = self._head(states.flatten(1)).softmax(-1).tolist()
        acts = (dict(zip(self._acts, row, strict=True)) for row in chances)
        return list(zip(vectors, acts, strict=True))
