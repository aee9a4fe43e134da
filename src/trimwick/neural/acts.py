"""A small head on the sentence encoder that says what a sentence is doing: declining, offering, answering."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import nn

from trimwick.neural.encoders import Embedder

LAYERS = (8, 10, 12)
"""The last layer holds mostly the topic; the ones below keep more of the tone."""


class ActHead(nn.Module):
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
    def __init__(self, folder: Path, head: Path) -> None:
        self._embedder = Embedder(folder)
        with safe_open(head, "pt") as file:
            self._acts = file.metadata()["acts"].split()
        weights = load_file(head)
        self._head = ActHead(len(weights["mean"]), len(self._acts)).eval()
        self._head.load_state_dict(weights)

    @torch.inference_mode()
    def read(self, sentences: Sequence[str]) -> list[tuple[Any, dict[str, float]]]:
        """For each sentence, its meaning as a unit vector, and the chance of each act."""
        states = self._embedder.embed(sentences, LAYERS)
        vectors = nn.functional.normalize(states[:, -1], dim=-1).numpy()
        chances = self._head(states.flatten(1)).softmax(-1).tolist()
        return [
            (vector, dict(zip(self._acts, row, strict=True)))
            for vector, row in zip(vectors, chances, strict=True)
        ]
