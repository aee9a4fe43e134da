"""The SFT loss of a batch whose rows share a prefix, such as a system prompt, with that prefix computed once.

The rest of each row is packed with others into sequences that have no padding. A mask lets each token see the prefix
and its own row.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers.cache_utils import DynamicCache

from trimwick.neural.examples import NO_LOSS
from trimwick.neural.shared_prefix import has_plain_attention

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


class SharedPrefix:
    """A prefix's keys and values, computed once in a training step, and the logits of rows that follow it.

    To bound memory, each pack's loss is sent backward at once, and `remainder` then adds the prefix's gradients.
    Together they are the gradients of an ordinary pass.
    """

    def __init__(self, network: Any, tokens: torch.Tensor) -> None:
        cache: Any = DynamicCache(config=network.config)
        network(input_ids=tokens[None], cache=cache, use_cache=True, logits_to_keep=1)
        self._network, self._length = network, len(tokens)
        self._computed = [part for layer in cache.layers for part in (layer.keys, layer.values)]
        self._leaves = [part.detach().requires_grad_(part.requires_grad) for part in self._computed]

    def logits(self, rows: Sequence[torch.Tensor], kept: torch.Tensor) -> torch.Tensor:
        """Returns the logits at the indices `kept` of the rows, laid end to end."""
        cache, shared, device = DynamicCache(config=self._network.config), self._length, kept.device
        for index, (keys, values) in enumerate(zip(self._leaves[::2], self._leaves[1::2], strict=True)):
            cache.update(keys, values, index)
        positions = torch.cat([torch.arange(shared, shared + len(row), device=device) for row in rows])
        own = torch.block_diag(*(torch.ones(len(row), len(row), device=device).tril() for row in rows))
        visible = torch.nn.functional.pad(own, (shared, 0), value=1)
        logits: torch.Tensor = self._network(
            input_ids=torch.cat(list(rows))[None],
            position_ids=positions[None],
            attention_mask=visible.log().to(self._leaves[0].dtype)[None, None],
            cache=cache,
            use_cache=True,
            logits_to_keep=kept,
        ).logits[0]
        return logits.float()

    def remainder(self) -> torch.Tensor:
        """Returns a zero whose `backward` carries the gradients gathered so far through the prefix."""
        pairs = zip(self._computed, self._leaves, strict=True)
        total = sum(
            ((part * leaf.grad).sum() for part, leaf in pairs if leaf.grad is not None),
            torch.zeros((), device=self._leaves[0].device, requires_grad=True),
        )
        return total - total.detach()


def loss_sharing_prefix(network: Any, batch: Mapping[str, torch.Tensor], shared: int) -> torch.Tensor:
    """Returns the weighted mean loss of the labelled tokens. The first `shared` tokens have no label."""
    tokens, labels = batch["input_ids"], batch["labels"]
    is_learnt = labels != NO_LOSS
    prefix = SharedPrefix(network, tokens[0, :shared])
    # A row's last labelled token is only a target, and nothing after it matters.
    ends = (is_learnt * torch.arange(labels.shape[1], device=labels.device)).amax(1).tolist()
    weights = is_learnt * torch.where(is_learnt.cumsum(1) == 1, batch["first_token_weight"][:, None], 1.0)
    total = torch.zeros((), device=tokens.device)
    for rows in packs([end - shared for end in ends]):
        inputs = [tokens[row, shared : ends[row]] for row in rows]
        targets, own = (
            torch.cat([each[row, shared + 1 : ends[row] + 1] for row in rows]) for each in (labels, weights)
        )
        learnt = (targets != NO_LOSS).nonzero()[:, 0]
        losses = cross_entropy(prefix.logits(inputs, learnt), targets[learnt], reduction="none")
        loss = losses @ own[learnt] / weights.sum()
        loss.backward()
        total += loss.detach()
    return total + prefix.remainder()


def packs(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Yields the indices of rows that are run together."""
    rows: list[int] = []
    for row in range(len(lengths)):
        rows.append(row)
        if sum(lengths[each] for each in rows) >= _TOKENS_IN_A_PACK or row == len(lengths) - 1:
            yield rows
            rows = []
