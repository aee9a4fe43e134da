"""Loads a model onto the best device, in the data type and weight layout that are fastest there."""

import gc
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import nn

from trimwick.neural.shared_prefix import use_shared_prefix_attention


@dataclass(frozen=True)
class Loaded:
    """A transformers model, ready for inference, and its tokenizer."""

    network: Any
    tokenizer: Any


# Versions often differ only in their prompt, so the last model stays loaded.
_last: dict[tuple[object, ...], Loaded] = {}


def load(folder: Path | None, fingerprint: str | None, device: str | None, dtype: str | None) -> Loaded:
    """Loads a model, or reuses the last one. `fingerprint` makes changed weights in one folder load again."""
    key = (folder, fingerprint, device, dtype)
    if key not in _last:
        unload()
        transformers.logging.disable_progress_bar()
        where = torch.device(device or best_device())
        network: Any = transformers.AutoModelForCausalLM.from_pretrained(
            str(folder), dtype=getattr(torch, dtype) if dtype else best_dtype(where), use_safetensors=True
        )
        network.to(where).eval()
        pack_linear_layers(network)
        use_shared_prefix_attention(network)
        _last[key] = Loaded(network, transformers.AutoTokenizer.from_pretrained(str(folder)))
    return _last[key]


def unload() -> None:
    """Frees the memory of the last model."""
    _last.clear()
    gc.collect()


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    if device.type == "cpu":
        features = torch.cpu.get_capabilities()
        return bool(features.get("avx512_bf16") or features.get("amx_bf16"))
    return False


def best_dtype(device: torch.device) -> torch.dtype:
    """Returns bfloat16 or float32. float16 ends at 65,504, and models such as Gemma 3 go beyond that.

    A GPU is short of memory, so it takes bfloat16 even where that is emulated. On a CPU, emulated bfloat16 is many
    times slower than float32.
    """
    if device.type == "cuda":
        is_half = torch.cuda.is_bf16_supported(including_emulation=True)
    elif device.type == "mps":
        is_half = torch.backends.mps.is_macos_or_newer(14, 0)
    else:
        is_half = has_fast_bfloat16(device)
    return torch.bfloat16 if is_half else torch.float32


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
