"""A key-value cache and an attention function for batches whose rows share a prefix, such as a system prompt."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.cache_utils import Cache, DynamicCache, DynamicLayer
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

States = list[tuple[torch.Tensor, torch.Tensor]]
"""The keys and values of each layer, shaped (1, heads, tokens, width)."""
_NAME = "trimwick_shared_prefix"
# The scores are held whole, which pays for short questions and new tokens, not for long prompts.
_MOST_QUERIES = 64

_shared: ContextVar[int] = ContextVar("shared", default=0)


def has_plain_attention(config: Any) -> bool:
    """Whether padding may follow a shared prefix. It may not where sliding or recurrent layers count positions."""
    return all(type(layer) is DynamicLayer for layer in DynamicCache(config=config).layers)


def preallocated_cache(prefix: States, shared: int, rows: int, capacity: int) -> Cache:
    """Returns a cache of `capacity` tokens in which every row starts with the prefix's first `shared` tokens."""
    return Cache(layers=[_PreallocatedLayer(states, shared, rows, capacity) for states in prefix])


class _PreallocatedLayer(DynamicLayer):
    """One layer's cache, allocated once so that a new token does not copy all the old ones."""

    def __init__(
        self, prefix: tuple[torch.Tensor, torch.Tensor], shared: int, rows: int, capacity: int
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._buffers = [part.new_empty(rows, part.shape[1], capacity, part.shape[3]) for part in prefix]
        self._length = 0
        self.is_initialized = True
        self.update(*(part[:, :, :shared] for part in prefix))

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        start, self._length = self._length, self._length + key_states.shape[2]
        for buffer, states in zip(self._buffers, (key_states, value_states), strict=True):
            buffer[:, :, start : self._length] = states
        self.keys, self.values = keys, values = [buffer[:, :, : self._length] for buffer in self._buffers]
        return keys, values

    def get_seq_length(self) -> int:
        return self._length

    def reorder_cache(self, beam_idx: torch.LongTensor) -> None:
        """Keep these rows in this order, copying only those that move."""
        moved = (beam_idx != torch.arange(len(beam_idx), device=beam_idx.device)).nonzero()[:, 0]
        for buffer in self._buffers:
            buffer[moved, :, : self._length] = buffer[beam_idx[moved], :, : self._length]
        self._buffers = [buffer[: len(beam_idx)] for buffer in self._buffers]


def use_shared_prefix_attention(network: Any) -> None:
    """Makes attention read a shared prefix once for all rows. On a CPU, rereading it is over a third of the time."""
    uses_sdpa = network.config._attn_implementation == "sdpa"
    if network.device.type == "cpu" and uses_sdpa and network.is_backend_compatible():
        AttentionInterface.register(_NAME, _attend)
        AttentionMaskInterface.register(_NAME, sdpa_mask)
        network.set_attn_implementation(_NAME)


@contextmanager
def sharing(tokens: int) -> Iterator[None]:
    """Declares, within the block, that the first `tokens` keys and values are the same in every row."""
    before = _shared.set(tokens)
    try:
        yield
    finally:
        _shared.reset(before)


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: torch.Tensor | None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    shared = _shared.get()
    rows, heads, queries, width = query.shape
    unusual = any(options.get(name) is not None for name in ("softcap", "position_bias", "s_aux"))
    plain_mask = queries == 1 if mask is None else mask.dtype == torch.bool and mask.shape[1] == 1
    if not shared or rows == 1 or queries > _MOST_QUERIES or unusual or not plain_mask:
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    groups = key.shape[1]
    # (groups, rows, heads in a group × queries, width)
    scale = options.get("scaling") or width**-0.5
    grouped = (query.float() * scale).reshape(rows, groups, -1, width).transpose(0, 1)
    own_keys, own_values = (part[:, :, shared:].float().transpose(0, 1) for part in (key, value))
    on_prefix = (grouped.flatten(1, 2) @ key[0, :, :shared].float().mT).unflatten(1, (rows, -1))
    on_own = grouped @ own_keys.mT
    if mask is not None:
        on_own.unflatten(2, (-1, queries)).masked_fill_(~mask[..., shared:], -torch.inf)
    weights = torch.cat([on_prefix, on_own], -1).softmax(-1)
    mixed = (weights[..., :shared].flatten(1, 2) @ value[0, :, :shared].float()).unflatten(1, (rows, -1))
    mixed += weights[..., shared:] @ own_values
    output = mixed.transpose(0, 1).reshape(rows, heads, queries, -1).transpose(1, 2)
    return output.to(query.dtype).contiguous(), None
