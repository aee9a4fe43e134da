"""Which versions no other beats on both numbers, and how the two numbers move together."""

import statistics
from collections.abc import Mapping, Sequence
from itertools import groupby

Pair = tuple[float, float]


def beaten_by(points: Mapping[str, Pair]) -> dict[str, list[str]]:
    """For each version, those with neither rate higher and one lower. Beaten by none is on the edge."""
    return {
        name: [other for other, (a, b) in points.items() if a <= x and b <= y and (a, b) != (x, y)]
        for name, (x, y) in points.items()
    }


def spearman(xs: Sequence[float], ys: Sequence[float]) -> float | None:
    """Rank correlation; None where there are too few points, or no spread, for it to say anything."""
    if len(xs) < 3 or len(set(xs)) < 2 or len(set(ys)) < 2:
        return None
    return statistics.correlation(_ranks(xs), _ranks(ys))


def _ranks(values: Sequence[float]) -> list[float]:
    rank, below = {}, 0
    for value, tied in groupby(sorted(values)):
        size = len(list(tied))
        rank[value] = below + (size + 1) / 2
        below += size
    return [rank[value] for value in values]
