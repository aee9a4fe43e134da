"""Reweights a refusal rate on test questions to the traffic's mix, by matching on wording."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trimwick.stats.ranges import wilson
from trimwick.stats.rate import percent

ALIKE = 0.3
"""The cosine similarity from which a test question resembles a conversation."""
_NEARLY_AS_CLOSE = 0.7


class Reweighted(NamedTuple):
    """A refusal rate for the share `covered` of the traffic that judged tests resemble, with its 95% interval."""

    rate: float | None
    low: float
    high: float
    effective_n: float
    covered: float
    overall_low: float
    overall_high: float
    """The interval for all the traffic, in which the rest could be all answered or all refused."""

    def __str__(self) -> str:
        if self.rate is None:
            return "unknown, since no judged test resembles the traffic"
        return (
            f"{percent(self.rate)} ({percent(self.low)[:-1]}–{percent(self.high)}; worth {self.effective_n:.0f} "
            f"independent questions) on the {percent(self.covered)} of traffic that judged tests resemble, so "
            f"{percent(self.overall_low)[:-1]}–{percent(self.overall_high)} of all traffic"
        )


def matched_weights(similarity: NDArray[np.float32]) -> NDArray[np.float64]:
    """Returns each test's share of the traffic. A conversation (a row) is shared among the tests closest to it."""
    best = similarity.max(axis=1, keepdims=True, initial=0)
    near = (best >= ALIKE) & (similarity >= _NEARLY_AS_CLOSE * best)
    weights: NDArray[np.float64] = (near / np.maximum(1, near.sum(axis=1, keepdims=True))).mean(axis=0)
    return weights


def reweighted(
    weights: NDArray[np.float64], refused: Sequence[float | None], clusters: Sequence[int], sampled: int
) -> Reweighted:
    """`refused` is each test's share of refusals, or None. `sampled` conversations gave the weights."""
    weights = weights * [each is not None for each in refused]
    if not (covered := min(1.0, round(float(weights.sum()), 9))):
        return Reweighted(None, 0, 1, 0, 0, 0, 1)
    rate = min(1.0, float(weights @ [each or 0 for each in refused]) / covered)
    # Kish's effective size over clusters, and the sampling error of the weights themselves.
    size = 1 / (float((np.bincount(clusters, weights / covered) ** 2).sum()) + 1 / (covered * sampled))
    low, high = wilson(rate * size, size)
    least = wilson(covered * sampled, sampled)[0]
    return Reweighted(rate, low, high, size, covered, low * least, 1 - (1 - high) * least)
