"""Finds the Pareto frontier (the edge) of leak rate against refusal rate, and whether a version moves it."""

import math
import statistics
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from typing import Literal

from trimwick.stats.rate import Rate

Pair = tuple[float, float]
Ranged = tuple[Rate, Rate]
Movement = Literal["moved", "slid", "behind"]

_WEIGHTS = [(0.0, 1.0), *((10 ** (step / 50), 1.0) for step in range(-150, 201)), (1.0, 0.0)]


def beaten_by(points: Mapping[str, Pair]) -> dict[str, list[str]]:
    """Returns, for each version, those that Pareto-dominate it. One with none is on the frontier."""
    return {
        name: [other for other, (a, b) in points.items() if a <= x and b <= y and (a, b) != (x, y)]
        for name, (x, y) in points.items()
    }


def movement(new: Ranged, earlier: Sequence[Ranged]) -> Movement:
    """Says where a version lies against the frontier of earlier versions and of any random mix of them.

    It "moved" the frontier if, for some weighting of leaks against refusals, it costs significantly less than each of
    them. It is "behind" if, at every weighting, one of them costs significantly less. Otherwise it "slid".
    """
    points = {str(index): (a.rate or 0, b.rate or 0) for index, (a, b) in enumerate(earlier)}
    edge = [points[name] for name, others in beaten_by(points).items() if not others]
    # Past its ends the earlier frontier is unknown, so going further along it shows nothing.
    is_within = all((new[side].rate or 0) <= max(point[side] for point in edge) for side in (0, 1))
    if is_within and any(all(_costs_less(new, old, weights) for old in earlier) for weights in _WEIGHTS):
        return "moved"
    if all(any(_costs_less(old, new, weights) for old in earlier) for weights in _WEIGHTS):
        return "behind"
    return "slid"


def _costs_less(one: Ranged, other: Ranged, weights: Pair) -> bool:
    """Whether `one` has a significantly lower weighted cost.

    The four intervals are combined in quadrature (MOVER). Ignoring the pairing makes it cautious.
    """
    lead, margins = 0.0, []
    for weight, a, b in zip(weights, one, other, strict=True):
        lead += weight * ((b.rate or 0) - (a.rate or 0))
        margins += [weight * (a.high - (a.rate or 0)), weight * ((b.rate or 0) - b.low)]
    return lead > math.hypot(*margins)


def spearman(xs: Sequence[float], ys: Sequence[float]) -> float | None:
    """Returns Spearman's rank correlation, or None with fewer than three points or no variation."""
    if len(xs) < 3 or len(set(xs)) < 2 or len(set(ys)) < 2:
        return None
    return statistics.correlation(_ranks(xs), _ranks(ys))


def _ranks(values: Sequence[float]) -> list[float]:
    ordered = sorted(values)
    return [(bisect_left(ordered, value) + bisect_right(ordered, value) + 1) / 2 for value in values]
