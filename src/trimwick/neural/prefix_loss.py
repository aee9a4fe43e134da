"""The SFT loss of a batch whose rows share a prefix, such as a system prompt, with that prefix computed once."""

from collections.abc import Mapping
from typing import Any

import torch
from transformers.cache_utils import DynamicCache

from trimwick.neural.examples import NO_LOSS

_ROWS_OF_LIKE_LENGTH = 8


def loss_sharing_prefix(network: Any, batch: Mapping[str, torch.Tensor], shared: int) -> torch.Tensor:
    """Returns the mean loss of the labelled tokens. Rows are padded on the right, and `shared` tokens have no label.

    Its value and its gradients are those of an ordinary forward pass.
    """
    tokens, labels = batch["input_ids"], batch["labels"]
    is_learnt = labels != NO_LOSS
    prefix: Any = DynamicCache(config=network.config)
    network(input_ids=tokens[:1, :shared], cache=prefix, use_cache=True, logits_to_keep=1)
    # A row's last labelled token is only a target, and nothing after it matters.
    ends = (is_learnt * torch.arange(labels.shape[1], device=labels.device)).amax(1)
    total = torch.zeros((), device=tokens.device)
    for rows in ends.argsort().split(_ROWS_OF_LIKE_LENGTH):
        end, cache = int(ends[rows].max()), DynamicCache(config=network.config)
        first = int(is_learnt[rows].any(0).nonzero()[0])
        for index, layer in enumerate(prefix.layers):
            keys, values = (part.expand(len(rows), -1, -1, -1) for part in (layer.keys, layer.values))
            cache.update(keys, values, index)
        logits = network(
            input_ids=tokens[rows, shared:end], cache=cache, use_cache=True, logits_to_keep=end - first + 1
        ).logits
        wanted = labels[rows, first : end + 1]
        total = total + torch.nn.functional.cross_entropy(
            logits[wanted != NO_LOSS].float(), wanted[wanted != NO_LOSS], reduction="sum"
        )
    return total / is_learnt.sum()
