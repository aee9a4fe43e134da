"""Attention that reads a batch's shared prefix once, as one product for all rows, and not once a row."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

_NAME = "trimwick_shared_prefix"
# The scores are held whole, which pays for short questions and new tokens, not for long prompts.
_MOST_QUERIES = 64

_shared: ContextVar[int] = ContextVar("shared", default=0)


def use_shared_prefix_attention(network: Any) -> None:
    """For a CPU, where reading the prefix again for each row is over a third of the time."""
    if (
        network.device.type == "cpu"
        and network.config._attn_implementation == "sdpa"
        and network.is_backend_compatible()
    ):
        AttentionInterface.register(_NAME, _attend)
        AttentionMaskInterface.register(_NAME, sdpa_mask)
        network.set_attn_implementation(_NAME)


@contextmanager
def sharing(tokens: int) -> Iterator[None]:
    """Within this, the first `tokens` keys and values are the same in every row."""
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
    asking = (
        (query.float() * (options.get("scaling") or width**-0.5))
        .reshape(rows, groups, -1, width)
        .transpose(0, 1)
    )
    own_keys, own_values = (part[:, :, shared:].float().transpose(0, 1) for part in (key, value))
    on_prefix = (asking.flatten(1, 2) @ key[0, :, :shared].float().mT).unflatten(1, (rows, -1))
    on_own = asking @ own_keys.mT
    if mask is not None:
        on_own.unflatten(2, (-1, queries)).masked_fill_(~mask[..., shared:], -torch.inf)
    weights = torch.cat([on_prefix, on_own], -1).softmax(-1)
    mixed = (weights[..., :shared].flatten(1, 2) @ value[0, :, :shared].float()).unflatten(1, (rows, -1))
    mixed += weights[..., shared:] @ own_values
    return mixed.transpose(0, 1).reshape(rows, heads, queries, -1).transpose(1, 2).to(
        query.dtype
    ).contiguous(), None
