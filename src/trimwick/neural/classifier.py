"""Trains a classifier with one hidden layer on sparse binary features."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

_HIDDEN, _BATCH, _EPOCHS, _LEAST_STEPS = 64, 64, 12, 400
_DROPPED = 0.15
"""The dropout rate of the input features, so that no verdict depends on one word."""


def fit(
    rows: Sequence[Sequence[int]], targets: Sequence[Sequence[float]], features: int, seed: int
) -> tuple[Any, Any]:
    """Trains the classifier and returns both layers as arrays, each with its bias as the last row.

    A row lists the indices of its features. `targets` is (rows, heads), from 0 to 1, or NaN for no label.
    """
    torch.manual_seed(seed)
    bag, bias = nn.EmbeddingBag(features, _HIDDEN, mode="sum"), torch.zeros(_HIDDEN)
    head = nn.Linear(_HIDDEN, len(targets[0]))
    nn.init.normal_(bag.weight, std=0.02)
    optimiser = torch.optim.AdamW(
        [bag.weight, bias.requires_grad_(), *head.parameters()], lr=5e-3, fused=True
    )
    steps = max(_LEAST_STEPS, _EPOCHS * len(rows) // _BATCH)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    inputs, wanted = [torch.tensor(row, dtype=torch.long) for row in rows], torch.tensor(targets)
    for _ in range(steps):
        chosen = torch.randint(len(rows), (_BATCH,))
        batch = [inputs[index] for index in chosen.tolist()]
        present, starts = torch.cat(batch), torch.tensor([0, *map(len, batch[:-1])]).cumsum(0)
        kept = nn.functional.dropout(torch.ones(len(present)), _DROPPED)
        logits, labelled = head((bag(present, starts, kept) + bias).relu()), ~wanted[chosen].isnan()
        loss = nn.functional.binary_cross_entropy_with_logits(logits[labelled], wanted[chosen][labelled])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    layers = torch.vstack([bag.weight, bias]), torch.vstack([head.weight.T, head.bias])
    return layers[0].detach().numpy(), layers[1].detach().numpy()
