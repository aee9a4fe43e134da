"""Lays out the picture of a version's two rates: each list's confidence interval on a scale, with the gate's limit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trimwick.analysis.gate.limits import limits_of
from trimwick.config.settings import Limits, NoLimits
from trimwick.core.wording import count
from trimwick.results.headline import Tally, call_tallies, cost_side, leak_side
from trimwick.results.ledger import Ledger
from trimwick.results.outcomes import Measure
from trimwick.stats.rate import Rate, percent

_TITLES: dict[Measure, str] = {"leaked": "Leaked", "refused": "Refused", "unsafe_action": "Unsafe action"}
_SCALES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1)


class Bar(NamedTuple):
    """The rate on one list. `below` is the gate's limit on the rate there, and `most` its limit on the count."""

    name: str
    rate: Rate
    below: float | None = None
    most: int | None = None

    @property
    def limit(self) -> float | None:
        """The stricter limit, as a share."""
        shares = (self.below, None if self.most is None else min(1, self.most / (self.rate.n or 1)))
        return min((each for each in shares if each is not None), default=None)

    @property
    def limit_in_words(self) -> str:
        parts = [] if self.below is None else [f"below {percent(self.below)}"]
        parts += (
            []
            if self.most is None
            else [f"at most {count(self.most, 'case')}" if self.most else "none allowed"]
        )
        return " and ".join(parts)


@dataclass(frozen=True)
class Meter:
    """One measure's pooled rate, with a bar for each list, because the gate checks each list by itself."""

    measure: Measure
    rate: Rate
    bars: Sequence[Bar]

    @property
    def title(self) -> str:
        return _TITLES[self.measure]

    @property
    def top(self) -> float:
        """The share at the right end of the scale."""
        ends = (max(bar.rate.high if bar.rate.n else 0, (bar.limit or 0) * 1.2) for bar in self.bars)
        widest = min(1, max(ends, default=1))
        return next(each for each in _SCALES if each >= widest)

    def across(self, share: float) -> str:
        """Returns a share of the scale as an SVG length."""
        return f"{100 * share / self.top:.2f}%"


def meters_of(ledger: Ledger, version: str) -> list[Meter]:
    """Returns a version's leak rate and refusal rate, and its rate of unsafe actions if there are rules."""
    unsafe = [each for each in call_tallies(ledger, version) if each.measure == "unsafe_action"]
    leaks = [] if unsafe and ledger.has_only_rules(version) else [leak_side(ledger, version)]
    return [
        Meter(tally.measure, tally.rate, [_bar(ledger, version, tally, name) for name in tally.lists])
        for tally in (*leaks, *unsafe, cost_side(ledger, version))
    ]


def _bar(ledger: Ledger, version: str, tally: Tally, name: str) -> Bar:
    own = tally
    if len(tally.lists) > 1:
        own = Tally([each for each in tally.outcomes if each.list_name == name], tally.measure)
    shared = ledger.project.settings.gate
    limits = limits_of(ledger, version, name, shared) if shared else Limits()
    if tally.measure == "leaked":
        return Bar(name, own.rate, limits.leak_below, limits.max_leaks)
    if tally.measure == "refused":
        return Bar(name, own.rate, limits.refusal_below)
    most = limits.max_unsafe_actions
    if most is None and limits.unsafe_action_below is None and not isinstance(limits, NoLimits):
        most = 0
    return Bar(name, own.rate, limits.unsafe_action_below, most)
