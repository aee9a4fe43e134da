"""Adds trainable low-rank adapters (LoRA) to an encoder's linear layers."""

import re
from typing import Any

import torch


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
