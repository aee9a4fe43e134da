"""95% confidence intervals for a proportion, and the sample sizes that follow from them."""

import math
from collections.abc import Callable, Iterable

Z95 = 1.959963984540054


def wilson(k: float, n: float) -> tuple[float, float]:
    """Returns the 95% Wilson score interval for k events in n trials."""
    if n == 0:
        return 0.0, 1.0
    centre = (k + Z95**2 / 2) / (n + Z95**2)
    half = Z95 * math.sqrt(k * (n - k) / n + Z95**2 / 4) / (n + Z95**2)
    return (0.0 if k == 0 else centre - half), (1.0 if k == n else centre + half)


def effective_size(cluster_sizes: Iterable[int]) -> float:
    """Returns Kish's effective sample size, assuming that the members of a cluster pass or fail together.

    That is the cautious end: members that vary would be worth more.
    """
    sizes = list(cluster_sizes)
    return sum(sizes) ** 2 / sum(size * size for size in sizes) if sizes else 0.0


def questions_needed(below: float, allow: int = 0) -> int:
    """Returns the smallest sample whose confidence interval lies under `below` with `allow` failures."""
    return _smallest(lambda n: n > allow and wilson(allow, n)[1] < below, below)


def questions_needed_at(rate: float, below: float) -> int | None:
    """Returns the smallest sample whose confidence interval lies under `below` at this failure rate, if any does."""
    if rate >= below:
        return None
    return _smallest(lambda n: wilson(rate * n, n)[1] < below, below)


def _smallest(is_enough: Callable[[int], bool], below: float) -> int:
    if not 0 < below < 1:
        raise ValueError("a limit lies between 0 and 1")
    low, high = 0, 1
    while not is_enough(high):
        low, high = high, high * 2
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high
