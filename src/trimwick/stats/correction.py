"""Corrects a rate for the judge's mistakes, using a random sample that people labelled.

This is prediction-powered inference, stratified by the verdict. What the judge flagged and what it cleared each have
a true share, which the labelled members estimate; the judge's own rate weighs the two.
"""

import random
from dataclasses import asdict, dataclass
from typing import Any

from trimwick.stats.agreement import DRAWS, Confusion, middle_95
from trimwick.stats.ranges import wilson
from trimwick.stats.rate import Rate, percent


@dataclass(frozen=True)
class CorrectedRate:
    """A corrected rate, its 95% confidence interval, and the number of human labels behind it."""

    rate: float
    low: float
    high: float
    labelled: int

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def parts(self) -> tuple[str, str, str]:
        interval = f"{percent(self.low)[:-1]}–{percent(self.high)}"
        return percent(self.rate), f"{self.labelled:,} labelled", interval


def corrected(judged: Rate, sample: Confusion) -> CorrectedRate | None:
    """Returns the corrected rate, or None with no data. `sample` must be a random sample of what `judged` counts."""
    if judged.rate is None or not sample.n:
        return None
    # (true, false) among the flagged, and among the cleared.
    strata = (sample.caught, sample.false_alarms), (sample.missed, sample.cleared)
    # A stratum with no label keeps the judge's verdict, and its interval is left wide open.
    flagged, cleared = (
        true / (true + false) if true + false else word
        for (true, false), word in zip(strata, (1, 0), strict=True)
    )
    rate = min(1, judged.rate * flagged + (1 - judged.rate) * cleared)
    rng, worth = random.Random(0), judged.effective_n / judged.n

    def draw(true: int, false: int) -> float:
        return rng.betavariate(true * worth + 0.5, false * worth + 0.5)

    draws = [(draw(judged.k, judged.n - judged.k), draw(*strata[0]), draw(*strata[1])) for _ in range(DRAWS)]

    def ends(extreme: int) -> tuple[float, float]:
        """Jeffreys' rule for the boundary: a stratum with no label of one kind may truly have none."""
        first, second = (not stratum[extreme] for stratum in strata)
        return middle_95(
            weight * (extreme if first else a) + (1 - weight) * (extreme if second else b)
            for weight, a, b in draws
        )

    low, high = ends(0)[0], ends(1)[1]
    # Labels can never be worth more than a perfect judge would be.
    floor, ceiling = wilson(rate * judged.effective_n, judged.effective_n)
    return CorrectedRate(rate, min(low, floor), max(high, ceiling), sample.n)
