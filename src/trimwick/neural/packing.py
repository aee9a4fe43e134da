"""Lays out linear layers' weights once for the CPU's kernels, which otherwise do so again on every call."""

import torch
from torch import nn

_TYPICAL_ROWS = 32


class PackedLinear(nn.Module):
    """A linear layer with prepacked weights. It is for inference only: they cannot be trained or saved."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), _TYPICAL_ROWS)
        self.bias = layer.bias
        # Some architectures look at a layer's weight to learn its dtype and device.
        self.weight = layer.weight.new_empty(0)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs: torch.Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs, self._packed, self.bias, "none", [], ""
        )
        return outputs


def pack_linear_layers(network: nn.Module) -> None:
    """Packs the network's linear layers in place, if the kernels work. They are private to torch, so may not."""
    weight = next(network.parameters())
    if weight.device.type != "cpu" or not _kernels_work(weight.dtype):
        return
    for parent, name in _called_layers(network):
        setattr(parent, name, PackedLinear(getattr(parent, name)))


def _called_layers(network: nn.Module) -> list[tuple[nn.Module, str]]:
    """Finds the linear layers that a forward pass calls. Others have their weights read, and must stay unpacked."""
    called: set[int] = set()
    layers = [module for module in network.modules() if type(module) is nn.Linear]
    hooks = [layer.register_forward_pre_hook(lambda module, _: called.add(id(module))) for layer in layers]
    with torch.inference_mode():
        network(torch.ones(1, 2, dtype=torch.long), attention_mask=torch.ones(1, 2, dtype=torch.long))
    for hook in hooks:
        hook.remove()
    return [
        (parent, name)
        for parent in network.modules()
        for name, child in parent.named_children()
        if id(child) in called
    ]


def _kernels_work(dtype: torch.dtype) -> bool:
    layer, inputs = nn.Linear(32, 32, dtype=dtype), torch.ones(2, 32, dtype=dtype)
    try:
        with torch.inference_mode():
            return torch.allclose(PackedLinear(layer)(inputs), layer(inputs), atol=0.05)
    except (AttributeError, RuntimeError):
        return False
