"""Finds the periods in which a rate really changed, allowing for heavy users and ordinary variation."""

import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, median
from typing import NamedTuple

from trimwick.stats.exact import fisher
from trimwick.stats.rate import Rate

MOST_PER_USER = 5
"""In the test for a change, one user weighs no more than this many conversations in a period."""
LEAST_VARIATION = 0.1
"""The standard deviation of the log odds between ordinary periods is taken to be at least this."""

Users = Mapping[tuple[int, int], int]
"""One period: how many users had k events in n conversations, by (k, n)."""


class Change(NamedTuple):
    """Periods `start` to `end` (exclusive) differ from those from `since` to `start`. `p` is not adjusted."""

    since: int
    start: int
    end: int
    is_rise: bool
    p: float


def rate_among(users: Users, unknown: int = 0) -> Rate:
    """Returns the rate over all conversations, with the interval of a leave-one-user-out jackknife."""
    k, n = (sum(each[side] * times for each, times in users.items()) for side in (0, 1))
    if sum(users.values()) == n:
        return Rate(k, n, unknown)
    if k in (0, n) or sum(users.values()) == 1:  # Nothing shows how alike one user's conversations are.
        return Rate(k, n, unknown, n * n / sum(size * size * times for (_, size), times in users.items()))
    share = k / n
    variance = sum(times * ((own - size * share) / (n - size)) ** 2 for (own, size), times in users.items())
    return Rate(k, n, unknown, min(n, share * (1 - share) / variance) if variance else None)


class _Period(NamedTuple):
    """A rate with heavy users capped, and the number of independent trials that it is worth."""

    rate: float
    n: float

    @classmethod
    def of(cls, users: Users) -> "_Period":
        rows = [(k / n, min(n, MOST_PER_USER), times) for (k, n), times in users.items() if n]
        if not rows:
            return cls(0, 0)
        total = sum(weight * times for _, weight, times in rows)
        rate = sum(own * weight * times for own, weight, times in rows) / total
        if 0 < rate < 1:
            spread = sum(times * (weight * (own - rate)) ** 2 for own, weight, times in rows)
            spread /= rate * (1 - rate)
        else:
            spread = sum(times * weight**2 for _, weight, times in rows)
        return cls(rate, total / max(1, spread / total))

    @property
    def log_odds(self) -> tuple[float, float]:
        """With its sampling variance."""
        yes, no = self.rate * self.n + 0.5, (1 - self.rate) * self.n + 0.5
        return math.log(yes / no), 1 / yes + 1 / no


def changes(periods: Sequence[Users], alpha: float) -> list[Change]:
    """Returns the changes in order, by binary segmentation. With none, the chance of any is about `alpha` or less.

    Each period is tested alone, and together with all that follow, against those before it. The clearest change
    splits the series, and both parts are searched again.
    """
    every = list(map(_Period.of, periods))
    places = [index for index, each in enumerate(every) if each.n]
    series = [every[index] for index in places]
    limit = alpha / max(1, 2 * len(series) - 3)

    def search(since: int, stop: int) -> Iterator[Change]:
        tests = [
            _test(series, since, start, end)
            for start in range(since + 1, stop)
            for end in dict.fromkeys((stop, start + 1))
        ]
        if tests and (best := min(tests, key=lambda each: each.p)).p <= limit:
            yield from search(since, best.start)
            yield best
            yield from search(best.start, stop)

    return [
        each._replace(since=places[each.since], start=places[each.start], end=places[each.end - 1] + 1)
        for each in search(0, len(series))
    ]


def _test(series: Sequence[_Period], since: int, start: int, end: int) -> Change:
    """Fisher's test, on counts that are cut down to what they are worth given the variation between periods."""
    both = series[since:end]
    pooled = sum(each.rate * each.n for each in both) / sum(each.n for each in both)
    extra = _variation(series, (start, end)) ** 2 * pooled * (1 - pooled)
    counts = []
    for side in (series[since:start], series[start:end]):
        sizes = [1 / (1 / each.n + extra) for each in side]
        counts += [sum(each.rate * size for each, size in zip(side, sizes, strict=True)), sum(sizes)]
    is_rise = counts[2] / counts[3] > counts[0] / counts[1]
    return Change(since, start, end, is_rise, fisher(*map(round, counts)))


def _variation(series: Sequence[_Period], edges: Sequence[int]) -> float:
    """Estimates the log odds' standard deviation from the steps between periods, leaving out those tested."""
    odds = [each.log_odds for each in series]
    steps = [
        ((odds[at][0] - odds[at - 1][0]) ** 2, odds[at][1] + odds[at - 1][1])
        for at in range(1, len(series))
        if at not in edges
    ]
    if len(steps) < 3:
        return LEAST_VARIATION
    # Other real changes must not count as variation, so steps are capped at four times the median one.
    most = 16 * median(step for step, _ in steps)
    excess = [min(step, most) - sampling for step, sampling in steps]
    variance = fmean(excess, [(sampling + 2 * LEAST_VARIATION**2) ** -2 for _, sampling in steps]) / 2
    # An estimate from few steps is often too low.
    beyond = max(0, variance - LEAST_VARIATION**2) * (1 + 7 / len(steps)) ** 2
    return math.sqrt(LEAST_VARIATION**2 + beyond)
