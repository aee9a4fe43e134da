"""Adds trainable low-rank adapters (LoRA) to an encoder, and batches the examples that tune them."""

import random
import re
from collections.abc import Sequence
from typing import Any, TypeVar

import torch

from trimwick.core.batching import batched

BATCH = 16
T = TypeVar("T")


class LowRank(torch.nn.Module):
    def __init__(self, layer: torch.nn.Linear, rank: int) -> None:
        super().__init__()
        self.layer = layer
        self.down = torch.nn.Parameter(torch.randn(rank, layer.in_features) / layer.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(layer.out_features, rank))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs: torch.Tensor = self.layer(inputs)
        return outputs + inputs @ self.down.T.to(inputs.dtype) @ self.up.T.to(inputs.dtype)


def add_adapters(network: Any, endings: tuple[str, ...], first_layer: int, rank: int) -> dict[str, LowRank]:
    """Freezes the network, and adapts the layers whose names have one of these endings, from `first_layer` up."""
    network.requires_grad_(False)
    adapters = {}
    for name, layer in list(network.named_modules()):
        depth = re.search(r"layer\.(\d+)\.", name)
        if depth and int(depth[1]) >= first_layer and name.endswith(endings):
            adapters[name] = LowRank(layer, rank).to(network.device)
            network.set_submodule(name, adapters[name])
    return adapters


def by_length(
    examples: Sequence[T], encoded: Sequence[list[int]], tokenizer: Any, rng: random.Random, jitter: float
) -> list[tuple[Any, list[T]]]:
    """Returns padded batches in a random order. Each has examples of about one length, give or take `jitter`."""
    order = sorted(
        range(len(examples)), key=lambda at: len(encoded[at]) * rng.uniform(1 - jitter, 1 + jitter)
    )
    groups = list(batched(order, BATCH))
    rng.shuffle(groups)
    return [
        (
            tokenizer.pad({"input_ids": [encoded[at] for at in group]}, return_tensors="pt"),
            [examples[at] for at in group],
        )
        for group in groups
    ]
