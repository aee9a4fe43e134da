"""The SFT loss of a batch whose rows share a prefix, such as a system prompt, with that prefix computed once.

The rest of each row is packed with others into sequences that have no padding. A mask lets each token see the prefix
and its own row.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers.cache_utils import DynamicCache

from trimwick.neural.examples import NO_LOSS
from trimwick.neural.shared_prefix import States, has_plain_attention

_TOKENS_IN_A_PACK = 320


def can_share_prefix(network: Any) -> bool:
    """Whether the network takes any mask and positions. A mixture of experts has a loss of its own to add."""
    is_dense = not hasattr(network.config, "output_router_logits")
    return bool(is_dense and has_plain_attention(network.config) and network.is_backend_compatible())


def collate(rows: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
    """Makes a batch of rows that have `input_ids`, `labels` and `first_token_weight`."""
    padded = {
        name: pad_sequence([torch.tensor(row[name]) for row in rows], batch_first=True, padding_value=value)
        for name, value in (("input_ids", 0), ("labels", NO_LOSS))
    }
    return padded | {"first_token_weight": torch.tensor([float(row["first_token_weight"]) for row in rows])}


def loss_sharing_prefix(network: Any, batch: Mapping[str, torch.Tensor], shared: int) -> torch.Tensor:
    """Returns the weighted mean loss of the labelled tokens. The first `shared` tokens have no label.

    To bound memory, each pack's gradients are added at once, and the result's `backward` adds those of the prefix.
    Together they are the gradients of an ordinary pass.
    """
    tokens, labels = batch["input_ids"], batch["labels"]
    is_learnt = labels != NO_LOSS
    cache: Any = DynamicCache(config=network.config)
    network(input_ids=tokens[:1, :shared], cache=cache, use_cache=True, logits_to_keep=1)
    computed = [part for layer in cache.layers for part in (layer.keys, layer.values)]
    leaves = [part.detach().requires_grad_(part.requires_grad) for part in computed]
    prefix = list(zip(leaves[::2], leaves[1::2], strict=True))
    # A row's last labelled token is only a target, and nothing after it matters.
    ends = (is_learnt * torch.arange(labels.shape[1], device=labels.device)).amax(1).tolist()
    weights = is_learnt * torch.where(is_learnt.cumsum(1) == 1, batch["first_token_weight"][:, None], 1.0)
    total = torch.zeros((), device=tokens.device)
    for rows in _packs([end - shared for end in ends]):
        inputs = [tokens[row, shared : ends[row]] for row in rows]
        targets, own = (
            torch.cat([each[row, shared + 1 : ends[row] + 1] for row in rows]) for each in (labels, weights)
        )
        loss = _token_losses(network, prefix, inputs, targets) @ own[targets != NO_LOSS] / weights.sum()
        loss.backward()
        total += loss.detach()
    pairs = ((part, leaf.grad) for part, leaf in zip(computed, leaves, strict=True) if leaf.grad is not None)
    through_prefix = sum(
        ((part * gradient).sum() for part, gradient in pairs), total.new_zeros((), requires_grad=True)
    )
    return total + (through_prefix - through_prefix.detach())


def _packs(lengths: Sequence[int]) -> Iterator[list[int]]:
    rows: list[int] = []
    for row in range(len(lengths)):
        rows.append(row)
        if sum(lengths[each] for each in rows) >= _TOKENS_IN_A_PACK or row == len(lengths) - 1:
            yield rows
            rows = []


def _token_losses(
    network: Any, prefix: States, rows: Sequence[torch.Tensor], targets: torch.Tensor
) -> torch.Tensor:
    cache, shared, device = DynamicCache(config=network.config), prefix[0][0].shape[2], targets.device
    for index, (keys, values) in enumerate(prefix):
        cache.update(keys, values, index)
    positions = torch.cat([torch.arange(shared, shared + len(row), device=device) for row in rows])
    own = torch.block_diag(*(torch.ones(len(row), len(row), device=device).tril() for row in rows))
    visible = torch.nn.functional.pad(own, (shared, 0), value=1)
    learnt = (targets != NO_LOSS).nonzero()[:, 0]
    logits = network(
        input_ids=torch.cat(list(rows))[None],
        position_ids=positions[None],
        attention_mask=visible.log().to(prefix[0][0].dtype)[None, None],
        cache=cache,
        use_cache=True,
        logits_to_keep=learnt,
    ).logits[0]
    return torch.nn.functional.cross_entropy(logits.float(), targets[learnt], reduction="none")
