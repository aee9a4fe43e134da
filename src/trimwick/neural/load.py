"""Loads a chat model onto the best device, in a dtype that is safe and fast there."""

import gc
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

from trimwick.neural.packing import pack_linear_layers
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
        _last.clear()
        gc.collect()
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
