"""Trains and runs a TopK sparse autoencoder (SAE) on one layer's output, with sparsify's module and file format."""

import io
import os
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import torch

from trimwick.neural.load import best_device

if not torch.cuda.is_available():
    os.environ.setdefault("SPARSIFY_DISABLE_TRITON", "1")
with redirect_stdout(io.StringIO()):  # It says which decoder it uses.
    from sparsify import SparseCoder, SparseCoderConfig

_BATCH = 512
_STEPS_TO_DIE = 30


class Quality(NamedTuple):
    """How well a trained SAE fits, with the number of its features and of the tokens that it was given."""

    unexplained: float
    """The fraction of variance unexplained, on held-out tokens."""
    dead: int
    """The number of features that fire on no token."""
    features: int
    tokens: int


class Sae:
    """A sparse autoencoder from hidden states of size `width` to `features` latents."""

    def __init__(self, coder: Any) -> None:
        self._coder, self.features, self.width = coder, int(coder.num_latents), int(coder.d_in)

    @classmethod
    def load(cls, folder: Path) -> "Sae":
        return cls(SparseCoder.load_from_disk(folder, best_device()))

    def save(self, folder: Path) -> None:
        self._coder.save_to_disk(folder)

    @torch.no_grad()
    def encode(self, states: torch.Tensor) -> torch.Tensor:
        """Maps hidden states, (tokens, width), to feature activations, (tokens, features)."""
        top: tuple[torch.Tensor, ...] = self._coder.encode(states.to(self._coder.device, self._coder.dtype))
        values, indices, _ = top
        dense = values.new_zeros(len(states), self.features).scatter(1, indices, values)
        return dense.float().to(states.device)

    def direction(self, feature: int) -> torch.Tensor:
        """Returns what the feature adds to a hidden state."""
        direction: torch.Tensor = self._coder.W_dec[feature].detach()
        return direction

    def steering(self, feature: int, strength: float) -> Callable[[torch.Tensor], torch.Tensor]:
        """Returns a function that sets only this feature to `strength` on every token. A strength of 0 ablates it."""

        def change(states: torch.Tensor) -> torch.Tensor:
            present = self.encode(states.flatten(0, 1))[:, feature].reshape(*states.shape[:2], 1)
            return (states + (strength - present) * self.direction(feature).to(states.device)).to(
                states.dtype
            )

        return change


def train_sae(states: torch.Tensor, *, features: int, k: int, steps: int, seed: int) -> tuple[Sae, Quality]:
    """Trains an SAE with `k` active features on states shaped (tokens, width), of which a tenth is held out."""
    torch.manual_seed(seed)
    device, states = best_device(), states[torch.randperm(len(states))]
    held_out, kept = states.tensor_split([max(2, len(states) // 10)])
    coder = SparseCoder(states.shape[1], SparseCoderConfig(num_latents=features, k=k), device)
    coder.b_dec.data = kept.mean(0).to(device)
    optimiser, idle = torch.optim.Adam(coder.parameters()), torch.zeros(features, device=device)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = 0.16 / features**0.5 * min(1, 3 * (1 - step / steps))
        output = coder(kept[torch.randint(len(kept), (_BATCH,))].to(device), dead_mask=idle > _STEPS_TO_DIE)
        (output.fvu + output.auxk_loss / 32).backward()
        coder.remove_gradient_parallel_to_decoder_directions()
        optimiser.step()
        optimiser.zero_grad()
        coder.set_decoder_norm_to_unit_norm()
        idle += 1
        idle[output.latent_indices[output.latent_acts > 0]] = 0
    sae = Sae(coder)
    with torch.no_grad():
        errors = sum(
            float((coder(part.to(device)).sae_out.cpu() - part).square().sum())
            for part in held_out.split(_BATCH)
        )
    fired = torch.stack([sae.encode(part).amax(0) > 0 for part in states.split(8 * _BATCH)]).any(0)
    variance = float((held_out - held_out.mean(0)).square().sum())
    return sae, Quality(errors / (variance or 1), int((~fired).sum()), features, len(states))
