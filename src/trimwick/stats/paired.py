"""Compares two versions on the same questions: confidence interval, p-value and sample size."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from statistics import NormalDist

from trimwick.stats.exact import ALPHA, sign_flip
from trimwick.stats.ranges import Z95, effective_size


@dataclass(frozen=True)
class Difference:
    """The second rate minus the first, with its 95% interval and two-sided p-value. With no pairs, `value` is None."""

    value: float | None
    low: float
    high: float
    p: float

    @classmethod
    def of(cls, pairs: Iterable[tuple[Hashable, bool, bool]]) -> "Difference":
        """Computes the difference from (cluster, first result, second result) for each question."""
        sizes: Counter[Hashable] = Counter()
        nets: Counter[Hashable] = Counter()
        for cluster, first, second in pairs:
            sizes[cluster] += 1
            nets[cluster] += second - first
        if not sizes:
            return cls(None, -1.0, 1.0, 1.0)
        value = nets.total() / sizes.total()
        # Clusters become the table of single pairs with the same mean and spread. Single pairs stay as they are.
        spread = sum((nets[cluster] - size * value) ** 2 for cluster, size in sizes.items())
        flips = min(1, max(abs(value), spread / sum(size**2 for size in sizes.values()) + value**2))
        low, high = tango((flips + value) / 2, (flips - value) / 2, effective_size(sizes.values()))
        return cls(value, low, high, sign_flip(nets.values()))

    def parts(self) -> tuple[str, str]:
        """Returns the difference and its confidence interval as text, in percentage points."""
        if self.value is None:
            return "unknown", ""
        return _points(self.value), f"{_points(self.low)} to {_points(self.high)}"

    def __str__(self) -> str:
        value, range_ = self.parts()
        return f"{value} points ({range_})" if range_ else value


def tango(up: float, down: float, n: float) -> tuple[float, float]:
    """Returns Tango's 95% score interval for `up - down`, the shares of n pairs that flipped each way."""

    def is_plausible(difference: float) -> bool:
        linear = (2 - up + down) * difference - up - down
        # The likeliest share that flips down, if this were the true difference.
        likeliest = (math.sqrt(max(0, linear**2 + 8 * down * difference * (1 - difference))) - linear) / 4
        return n * (up - down - difference) ** 2 <= Z95**2 * (2 * likeliest + difference * (1 - difference))

    def end(outside: float) -> float:
        inside = up - down
        for _ in range(50):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_plausible(middle) else (inside, middle)
        return inside

    return end(-1), end(1)


def pairs_needed(difference: float, flips: float, power: float, alpha: float = ALPHA) -> int:
    """Returns the sample size for McNemar's exact test, if a share `flips` of pairs are discordant (Connor, 1987)."""
    z = NormalDist().inv_cdf
    normal = (z(1 - alpha / 2) * math.sqrt(flips) + z(power) * math.sqrt(flips - difference**2)) ** 2
    # The second term pays for the exact test's coarse steps.
    return math.ceil(normal / difference**2 + 2 / abs(difference))


def _points(share: float) -> str:
    if not share:
        return "0"
    return f"{share * 100:+.1f}" if abs(share) >= 0.001 else f"{share * 100:+.3f}"
