"""The classifier two-sample test: how well logistic regression tells two samples apart, as a cross-validated AUC."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trimwick.stats.ranges import Z95, effective_size, wilson

FOLDS = 5
_STEPS, _TOLERANCE = 500, 1e-3


class Auc(NamedTuple):
    """The area under the ROC curve, with its 95% interval. 0.5 is a coin toss, and 1 is always right."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} ({self.low:.2f}–{self.high:.2f})"


def fit_logistic(features: NDArray[np.float32], labels: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Returns the weights of L2 logistic regression with balanced classes and C = 1, with the intercept last."""
    inputs = np.column_stack([features, np.ones(len(features), np.float32)])
    sizes = np.where(labels, labels.sum(), (~labels).sum())
    row_weights = (len(labels) / 2 / sizes).astype(np.float32)
    penalised = np.append(np.ones(features.shape[1], np.float32), np.float32(0))
    direction = np.ones(inputs.shape[1], np.float32)
    for _ in range(10):  # The largest curvature, by power iteration, sets the step.
        direction = inputs.T @ (row_weights * (inputs @ (direction / np.linalg.norm(direction))))
    step = 1 / (0.3 * float(np.linalg.norm(direction)) + 1)
    momentum = (1 - math.sqrt(step)) / (1 + math.sqrt(step))
    weights = ahead = np.zeros(inputs.shape[1], np.float32)
    for _ in range(_STEPS):
        errors = (1 + np.tanh(inputs @ ahead / 2)) / 2 - labels
        gradient = inputs.T @ (row_weights * errors) + penalised * ahead
        previous, weights = weights, ahead - step * gradient
        ahead = weights + momentum * (weights - previous)
        if np.abs(gradient).max() < _TOLERANCE * math.sqrt(len(labels)):
            break
    return weights


def folds_of(labels: NDArray[np.bool_], groups: Sequence[int], seed: int) -> NDArray[np.intp]:
    """Returns each row's fold. A group stays in one fold, and each class is spread as evenly as that allows."""
    sizes = Counter(zip(groups, labels.tolist(), strict=True))
    order = sorted(set(groups))
    random.Random(seed).shuffle(order)
    filled, folds = np.zeros((FOLDS, 2)), {}
    totals = np.maximum(1, [(~labels).sum(), labels.sum()])
    for group in sorted(order, key=lambda group: -sizes[group, False] - sizes[group, True]):
        shares = np.array([sizes[group, False], sizes[group, True]]) / totals
        folds[group] = int(np.argmin(filled @ shares))
        filled[folds[group]] += shares
    return np.array([folds[group] for group in groups])


def cross_validated_auc(
    features: NDArray[np.float32], labels: NDArray[np.bool_], groups: Sequence[int], seed: int
) -> Auc | None:
    """Returns None if a class has too few groups to be in every fold."""
    folds, group_of = folds_of(labels, groups, seed), np.array(groups)
    if any(len(set(labels[folds == fold])) < 2 for fold in range(FOLDS)):
        return None
    # The share of the other class that each row is ranked rightly against. Folds' scores are not comparable.
    right = np.zeros(len(labels))
    for fold in range(FOLDS):
        held = np.flatnonzero(folds == fold)
        scores = features[held] @ fit_logistic(features[folds != fold], labels[folds != fold])[:-1]
        is_one = labels[held]
        wins = (1 + np.sign(np.round(scores[is_one, None] - scores[None, ~is_one], 5))) / 2
        right[held[is_one]], right[held[~is_one]] = wins.mean(axis=1), wins.mean(axis=0)
    value = float(right[labels].mean() + right[~labels].mean()) / 2
    # DeLong's variance, by group. It is doubled, since each row also trains the other folds' classifiers.
    influence = (right - value) / np.where(labels, labels.sum(), (~labels).sum())
    half = Z95 * math.sqrt(2 * float((np.bincount(group_of, influence) ** 2).sum()))
    smaller = min(effective_size(Counter(group_of[side].tolist()).values()) for side in (labels, ~labels))
    # That variance vanishes when the classes are fully apart, however few the rows.
    least = 1 - wilson(smaller, smaller)[0]
    return Auc(value, max(0.0, value - max(half, least)), min(1.0, value + max(half, least)))
