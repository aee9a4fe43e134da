"""An attention cache with its room made beforehand, so that a new token does not copy all the old ones."""

from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicCache, DynamicLayer

States = list[tuple[torch.Tensor, torch.Tensor]]
"""Keys and values for each layer, shaped (1, heads, tokens, width)."""


def has_plain_attention(config: Any) -> bool:
    """Sliding windows and recurrent layers count positions, so padding cannot follow a shared prefix."""
    return all(type(layer) is DynamicLayer for layer in DynamicCache(config=config).layers)


def roomy_cache(prefix: States, shared: int, rows: int, capacity: int) -> Cache:
    """A cache in which every row starts with the first `shared` tokens of the prefix."""
    return Cache(layers=[_RoomyLayer(states, shared, rows, capacity) for states in prefix])


class _RoomyLayer(DynamicLayer):
    def __init__(
        self, prefix: tuple[torch.Tensor, torch.Tensor], shared: int, rows: int, capacity: int
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._room = [part.new_empty(rows, part.shape[1], capacity, part.shape[3]) for part in prefix]
        self._length = 0
        self.is_initialized = True
        self.update(*(part[:, :, :shared] for part in prefix))

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        start, self._length = self._length, self._length + key_states.shape[2]
        for room, states in zip(self._room, (key_states, value_states), strict=True):
            room[:, :, start : self._length] = states
        self.keys, self.values = keys, values = [room[:, :, : self._length] for room in self._room]
        return keys, values

    def get_seq_length(self) -> int:
        return self._length

    def reorder_cache(self, beam_idx: torch.LongTensor) -> None:
        """Keep these rows in this order, copying only those that move."""
        moved = (beam_idx != torch.arange(len(beam_idx), device=beam_idx.device)).nonzero()[:, 0]
        for room in self._room:
            room[moved, :, : self._length] = room[beam_idx[moved], :, : self._length]
        self._room = [room[: len(beam_idx)] for room in self._room]
