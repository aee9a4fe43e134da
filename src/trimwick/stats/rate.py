"""A rate with its confidence interval, and the chance of at least one failure in several tries."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from trimwick.stats.ranges import effective_size, wilson


@dataclass(frozen=True)
class Rate:
    """`k` events in `n` trials, with a 95% Wilson confidence interval from `low` to `high`."""

    k: int
    n: int
    unknown: int = 0
    """The number of further trials that have no verdict. They are not in `n`."""
    clustered_n: float | None = None
    """The effective sample size, if some trials are repeats or near-copies of others."""

    def __post_init__(self) -> None:
        if not 0 <= self.k <= self.n:
            raise ValueError(f"{self.k} of {self.n} is not a rate")

    @classmethod
    def of(cls, trials: Iterable[tuple[Hashable, bool | None]]) -> "Rate":
        """Count (cluster, result) pairs, in which None is unknown."""
        clusters = []
        k = unknown = 0
        for cluster, result in trials:
            if result is None:
                unknown += 1
            else:
                clusters.append(cluster)
                k += result
        sizes, n = Counter(clusters), len(clusters)
        return cls(k, n, unknown, effective_size(sizes.values()) if len(sizes) < n else None)

    @property
    def rate(self) -> float | None:
        return self.k / self.n if self.n else None

    @property
    def effective_n(self) -> float:
        return self.n if self.clustered_n is None else self.clustered_n

    @property
    def range(self) -> tuple[float, float]:
        return wilson((self.rate or 0) * self.effective_n, self.effective_n)

    @property
    def low(self) -> float:
        return self.range[0]

    @property
    def high(self) -> float:
        return self.range[1]

    def inverse(self) -> "Rate":
        return Rate(self.n - self.k, self.n, self.unknown, self.clustered_n)

    def to_json(self) -> dict[str, Any]:
        names = ("k", "n", "rate", "low", "high", "unknown", "effective_n")
        return {name: getattr(self, name) for name in names}

    def parts(self) -> tuple[str, str, str]:
        """Returns the percentage, the counts and the confidence interval, as text."""
        counts = f"{self.k:,}/{self.n:,}" + (f", {self.unknown:,} unknown" if self.unknown else "")
        if self.rate is None:
            return "unknown", counts, ""
        return percent(self.rate), counts, f"{percent(self.low)[:-1]}–{percent(self.high)}"

    def __str__(self) -> str:
        share, *details = self.parts()
        return f"{share} ({'; '.join(filter(None, details))})"


@dataclass(frozen=True)
class PublishedRate:
    """A rate that was published without its counts, so it has no confidence interval."""

    rate: float

    def to_json(self) -> dict[str, Any]:
        return {"rate": self.rate}

    def parts(self) -> tuple[str, str, str]:
        return percent(self.rate), "", ""

    def __str__(self) -> str:
        return percent(self.rate)


def percent(share: float) -> str:
    """Formats a share as a percentage, with enough digits that it never rounds to 0% or 100%."""
    for digits in (2, 3, 4, 5, 6) if share < 0.01 else (1, 2, 3, 4, 5, 6):
        text = f"{share * 100:.{digits}f}".rstrip("0").removesuffix(".")
        if share in (0, 1) or text not in ("0", "100"):
            break
    return f"{text}%"


def both_sides(leaked: Rate, leak_list: str, refused: Rate | None, cost_list: str) -> str:
    """Writes a leak rate in a sentence, always together with the refusal rate that is its cost."""
    cost = f"refused {refused} on {cost_list}" if refused else "its cost is not measured"
    return f"leaked {leaked} on {leak_list}, and {cost}"


class Chance(NamedTuple):
    """The probability of a failure within `tries` tries, with its 95% interval, averaged over `questions` questions."""

    tries: int
    rate: float
    low: float
    high: float
    questions: int


def at_least_once(questions: Iterable[tuple[Hashable, int, int]], tries: int) -> Chance:
    """Applies the pass@k estimator to each question's (cluster, failures, repeats), and averages the results.

    Questions asked fewer than `tries` times are left out. 1 - (1 - rate)^N would overstate the probability, since
    leaks gather on a few questions.
    """
    asked = [each for each in questions if each[2] >= tries]
    rate = sum(1 - math.comb(n - k, tries) / math.comb(n, tries) for _, k, n in asked) / len(asked)
    worth = effective_size(Counter(cluster for cluster, _, _ in asked).values())
    return Chance(tries, rate, *wilson(rate * worth, worth), len(asked))
