"""Loads a chat model onto the best device, in the dtype that is fast there."""

import gc
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

from trimwick.neural.attention import use_shared_prefix_attention
from trimwick.neural.packing import pack_linear_layers


@dataclass(frozen=True)
class Loaded:
    network: Any
    tokenizer: Any


# Versions often differ only in their prompt, so the last model stays loaded.
_last: dict[tuple[object, ...], Loaded] = {}


def load(folder: Path | None, fingerprint: str | None, device: str | None, dtype: str | None) -> Loaded:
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


def best_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it; emulated, it is many times slower than float32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device.type == "cpu":
        features = torch.cpu.get_capabilities()
        return torch.bfloat16 if features.get("avx512_bf16") or features.get("amx_bf16") else torch.float32
    return torch.float16
