"""Computes how many different questions a claim needs, so that a list's size is fixed before any is asked."""

from dataclasses import dataclass, field
from typing import Any

from trimwick.core.errors import TrimwickError
from trimwick.core.wording import count
from trimwick.stats.exact import ALPHA
from trimwick.stats.paired import pairs_needed
from trimwick.stats.ranges import questions_needed
from trimwick.stats.rate import percent

USUAL_ROWS = 8
"""The number of tests that `compare` makes with one list on each side."""
_SMALLEST_SHARE = 1e-9


@dataclass(frozen=True)
class SampleSize:
    """The number of questions needed, a sentence that explains it, and the assumptions behind it (`details`)."""

    questions: int
    sentence: str
    details: dict[str, float] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return {"questions": self.questions, **self.details}


def plan(
    *,
    below: float | None = None,
    allow: int = 0,
    detect: float | None = None,
    rate: float | None = None,
    flips: float | None = None,
    power: float = 0.8,
    rows: int = USUAL_ROWS,
) -> SampleSize:
    """Compute the sample size to show that a rate is `below` a limit, or to `detect` a difference between versions.

    `allow` is how many failures may occur, and `rate` is the lower of the two versions' rates.

    `flips` is the share of questions on which the two are expected to differ.
    """
    for name, share in {"below": below, "detect": detect, "power": power}.items():
        if share is not None and not _SMALLEST_SHARE <= share < 1:
            raise TrimwickError(f"{name} is {share:g}. Give a share between 0 and 1, such as 0.05.")
    if allow < 0 or rows < 1:
        raise TrimwickError("allow is at least 0, and rows at least 1.")
    if below is not None and detect is None and rate is None and flips is None:
        questions = questions_needed(below, allow)
        leaks = f"at most {count(allow, 'leak')}" if allow else "no leak"
        return SampleSize(
            questions,
            f"With {leaks}, {count(questions, 'different question')} show a rate under {percent(below)}.",
        )
    if detect is not None and below is None and not allow:
        return _plan_difference(detect, rate, flips, power, rows)
    raise TrimwickError("Give either --below (and --allow), or --detect (and --rate or --flips).")


def _plan_difference(
    detect: float, rate: float | None, flips: float | None, power: float, rows: int
) -> SampleSize:
    if rate is not None and not 0 <= rate <= 1 - detect:
        raise TrimwickError(f"rate is {rate:g}. Give the lower of the two rates, from 0 to {1 - detect:g}.")
    if flips is not None and not detect <= flips <= 1:
        raise TrimwickError(f"flips is {flips:g}. It lies between the difference, {detect:g}, and 1.")
    if power < 0.5:
        raise TrimwickError(
            f"power is {power:g}, so most real differences would be missed. Give 0.5 or more."
        )
    assumed = ""
    if flips is None:
        low = (1 - detect) / 2 if rate is None else rate
        flips = max(detect, low * (1 - low - detect) + (1 - low) * (low + detect))
        assumed = ", as they would if their failures were unrelated"
        assumed += " and their rates near 50% (give --rate for a smaller number)" if rate is None else ""
    questions, alone = (pairs_needed(detect, flips, power, ALPHA / tests) for tests in (rows, 1))
    sentence = (
        f"{count(questions, 'different question')} let `compare` detect a difference of {detect * 100:g} points "
        f"{percent(power)} of the time, allowing for {count(rows, 'row')}; one test alone takes {alone:,}. "
        f"This takes the versions to differ on {percent(flips)} of questions{assumed}."
    )
    return SampleSize(
        questions, sentence, {"questions_for_one_test": alone, "flips": flips, "power": power, "rows": rows}
    )
