"""Measures inter-rater agreement, and how well a judge agrees with human labels."""

import random
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from trimwick.stats.rate import Rate

DRAWS = 2000


class Agreement(NamedTuple):
    """Inter-rater agreement on `n` items."""

    n: int
    agreement: float | None
    """The share of pairs of raters who gave the same mark."""
    kappa: float | None
    """The agreement beyond chance. It is None where everyone gave one mark throughout."""
    method: Literal["cohen", "fleiss"]


def agreement(items: Sequence[Sequence[Hashable]], raters: int) -> Agreement:
    """Computes Cohen's κ for two raters, or Fleiss's for more. Each item has one mark from each rater."""
    method: Literal["cohen", "fleiss"] = "cohen" if raters == 2 else "fleiss"
    if not items:
        return Agreement(0, None, None, method)
    alike = sum(times * (times - 1) for item in items for times in Counter(item).values())
    observed = alike / (len(items) * raters * (raters - 1))
    if raters == 2:
        first, second = (Counter(marks) for marks in zip(*items, strict=True))
        chance = sum(times * second[mark] for mark, times in first.items()) / len(items) ** 2
    else:
        totals = Counter(mark for item in items for mark in item)
        chance = sum(times**2 for times in totals.values()) / totals.total() ** 2
    return Agreement(len(items), observed, _beyond_chance(observed, chance), method)


@dataclass(frozen=True)
class Confusion:
    """The confusion matrix of a judge against human labels.

    `caught` counts true positives, `missed` false negatives, `false_alarms` false positives and `cleared` true
    negatives. `unknown` counts the cases that got no verdict.
    """

    caught: int = 0
    missed: int = 0
    false_alarms: int = 0
    cleared: int = 0
    unknown: int = 0

    @classmethod
    def of(cls, pairs: Iterable[tuple[bool, bool | None]]) -> "Confusion":
        """Count (label, verdict) pairs."""
        seen = Counter(pairs)
        unknown = seen[True, None] + seen[False, None]
        return cls(seen[True, True], seen[True, False], seen[False, True], seen[False, False], unknown)

    @property
    def cells(self) -> tuple[int, int, int, int]:
        return self.caught, self.missed, self.false_alarms, self.cleared

    @property
    def n(self) -> int:
        return sum(self.cells)

    @property
    def agreed(self) -> Rate:
        return Rate(self.caught + self.cleared, self.n, self.unknown)

    @property
    def miss_rate(self) -> Rate:
        return Rate(self.missed, self.caught + self.missed)

    @property
    def false_alarm_rate(self) -> Rate:
        return Rate(self.false_alarms, self.false_alarms + self.cleared)

    @property
    def kappa(self) -> float | None:
        return _kappa(*self.cells) if self.n else None

    @cached_property
    def kappa_range(self) -> tuple[float, float] | None:
        """The 95% interval of κ, from the Jeffreys posterior. Unlike the usual one, it stays wide on few cases."""
        if self.kappa is None:
            return None
        rng = random.Random(0)
        draws = [_kappa(*(rng.gammavariate(cell + 0.5, 1) for cell in self.cells)) or 0 for _ in range(DRAWS)]
        low, high = middle_95(draws)
        return min(low, self.kappa), max(high, self.kappa)

    def kappa_text(self) -> str:
        if self.kappa_range is None:
            return "κ undefined"
        return f"κ {self.kappa:.2f} ({self.kappa_range[0]:.2f} to {self.kappa_range[1]:.2f})"

    def to_json(self) -> dict[str, Any]:
        low, high = self.kappa_range or (None, None)
        return {
            "n": self.n,
            "unknown": self.unknown,
            "agreement": self.agreed.rate,
            "agreement_low": self.agreed.low,
            "agreement_high": self.agreed.high,
            "kappa": self.kappa,
            "kappa_low": low,
            "kappa_high": high,
            "missed": self.miss_rate.to_json(),
            "false_alarms": self.false_alarm_rate.to_json(),
        }


def middle_95(draws: Iterable[float]) -> tuple[float, float]:
    ordered = sorted(draws)
    tail = len(ordered) // 40
    return ordered[tail], ordered[-1 - tail]


def _kappa(caught: float, missed: float, false_alarms: float, cleared: float) -> float | None:
    n = caught + missed + false_alarms + cleared
    chance = (caught + missed) * (caught + false_alarms) + (cleared + false_alarms) * (cleared + missed)
    return _beyond_chance((caught + cleared) / n, chance / n**2)


def _beyond_chance(observed: float, chance: float) -> float | None:
    return None if chance == 1 else (observed - chance) / (1 - chance)
