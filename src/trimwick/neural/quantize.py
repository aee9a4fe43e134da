"""Runs an encoder's linear layers in 8-bit integers, which is about twice as fast on a CPU."""

from copy import deepcopy
from typing import Any

import torch
from torch import nn

# Weights keep 7 bits, since sums of 8-bit products overflow on processors without VNNI.
_LARGEST_WEIGHT, _LARGEST_INPUT, _ZERO = 63, 127, 128


class Int8Linear(nn.Module):
    """A linear layer for inference. Each token has its own scale, so no result depends on the rest of its batch."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight = layer.weight.detach().float()
        self._scales = weight.abs().amax(1).clamp_min(1e-8) / _LARGEST_WEIGHT
        self._packed = torch.ops.onednn.qlinear_prepack(
            (weight / self._scales[:, None]).round().to(torch.int8), None
        )
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._bias = layer.bias.detach().float()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        scales = (
            torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_min_(1e-8)
            / _LARGEST_INPUT
        )
        integers = (rows / scales).add_(_ZERO + 0.5).to(torch.uint8)
        outputs: torch.Tensor = torch.ops.onednn.qlinear_pointwise(
            integers,
            1.0,
            _ZERO,
            self._packed,
            self._scales,
            self._zeros,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )
        return torch.addcmul(self._bias, outputs, scales, out=outputs).reshape(*inputs.shape[:-1], -1)


def can_quantize(device: torch.device) -> bool:
    """Whether the kernels give right results here. They are private to torch, so may not."""
    if device.type != "cpu":
        return False
    layer, inputs = nn.Linear(64, 32), torch.linspace(-1, 1, 128).reshape(2, 64)
    try:
        with torch.inference_mode():
            return torch.allclose(Int8Linear(layer)(inputs), layer(inputs), atol=0.03)
    except (AttributeError, RuntimeError):
        return False


def quantized(network: Any) -> Any:
    """Returns a copy of an encoder with 8-bit blocks, which shares its other weights; or itself, if that cannot run."""
    if not can_quantize(network.device):
        return network
    copy = deepcopy(network, {id(each): each for each in network.parameters()})
    for name, layer in list(copy.named_modules()):
        if type(layer) is nn.Linear and ".layer." in name:
            copy.set_submodule(name, Int8Linear(layer))
    return copy
