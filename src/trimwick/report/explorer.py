"""Every view that the explorer's controls can choose. All are counted here, so the page does no statistics."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trimwick.analysis.frontier import Frontier, frontier, frontier_of
from trimwick.results.headline import COST_TITLES, Column, LeakKind, cost_column, leak_column
from trimwick.results.ledger import Ledger

_LEAK_CHOICES: tuple[tuple[LeakKind, ...], ...] = (("fishing",), ("unasked",), ("fishing", "unasked"))


class View(NamedTuple):
    leak: str
    cost: str
    frontier: Frontier


class Explorer:
    def __init__(
        self, ledger: Ledger, leaks: Sequence[str], cost: Sequence[str], since: Sequence[str]
    ) -> None:
        self.first = frontier(ledger, leaks=leaks, cost=cost, since=since)
        self._ledger, self._since = ledger, since
        present = [kinds for kinds in _LEAK_CHOICES[:2] if _has_questions(leak_column(ledger, leaks, kinds))]
        choices = _LEAK_CHOICES if len(present) == 2 else present or _LEAK_CHOICES[:1]
        self.leaks = {
            " ".join(kinds): leak_column(ledger, leaks, kinds)
            for asked in choices
            for kinds in (asked, (*asked, "reasoning"))
        }
        costs = {kind: cost_column(ledger, cost, kind) for kind in COST_TITLES}
        self.costs = {
            kind: column for kind, column in costs.items() if kind == "refused" or _has_questions(column)
        }
        self.first_leak = " ".join(choices[-1] if leaks else choices[0])

    def views(self) -> Iterator[View]:
        for leak, leaks in self.leaks.items():
            for cost, costs in self.costs.items():
                yield View(leak, cost, frontier_of(self._ledger, leaks, costs, self._since))

    @property
    def columns(self) -> dict[str, Column]:
        return {**self.leaks, **{str(kind): column for kind, column in self.costs.items()}}


def _has_questions(column: Column) -> bool:
    return any(tally.outcomes for tally in column.tallies.values())
