"""Finds the Pareto frontier (the "edge") of leak rate against cost, and tests which differences are significant."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

from trimwick.analysis.gate.actions import failure_on_actions
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.types import Status
from trimwick.files.published import Side, read_published
from trimwick.results.headline import (
    COST_TITLES,
    Column,
    CostKind,
    LeakKind,
    cost_column,
    leak_column,
    require_one_origin,
    require_test_lists,
)
from trimwick.results.ledger import Ledger
from trimwick.stats.edge import Movement, beaten_by, movement, spearman
from trimwick.stats.exact import ALPHA, fisher
from trimwick.stats.rate import Rate

MOVEMENTS: dict[Movement, str] = {
    "moved": "moved the edge",
    "slid": "slid along the edge, or moved it too little to show",
    "behind": "is behind the edge",
}


@dataclass(frozen=True)
class FrontierPoint:
    """One version's leak rate and cost, with the lists that each was measured on."""

    version: str
    leaked: Side
    refused: Side
    """The cost: refusals, unless another kind was chosen."""
    leak_lists: tuple[str, ...]
    cost_lists: tuple[str, ...]
    status: Status | None
    parent: str | None
    beaten_by: tuple[str, ...] | None
    """The versions that dominate it. None if either rate is missing, so that it has no place on the chart."""
    by_people: tuple[int, int] = (0, 0)
    """How many of the marks behind the leak rate and behind the cost were given by people."""
    fails_on_actions: str = ""
    """How it fails the limits on its tool calls, if it does. It is then off the edge, and beats no version."""

    @property
    def on_edge(self) -> bool:
        return self.beaten_by == () and not self.fails_on_actions

    @property
    def place(self) -> str:
        if self.fails_on_actions:
            return f"off the edge, for {self.fails_on_actions}"
        if self.beaten_by is None:
            return "not measured on both sides"
        return f"beaten by {some_of(self.beaten_by)}" if self.beaten_by else "on the edge"

    @property
    def ranged(self) -> tuple[Rate, Rate] | None:
        """Both rates with their confidence intervals, or None if either has no counts."""
        if self.beaten_by is not None and isinstance(self.leaked, Rate) and isinstance(self.refused, Rate):
            return self.leaked, self.refused
        return None


@dataclass(frozen=True)
class Significance:
    """The versions that dominate one version significantly, and those that do not differ from it significantly."""

    clearly_beaten_by: list[str] = field(default_factory=list)
    cannot_be_ranked_with: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Frontier:
    """Every version's leak rate and cost, and which versions are on the Pareto frontier (`edge`)."""

    versions: Sequence[FrontierPoint]
    least_p: Callable[[FrontierPoint, FrontierPoint], float] = field(repr=False)
    """Gives the smaller of two versions' exact p-values, on leaks and on cost."""
    leak_title: str = "Leaked"
    cost_title: str = "Refused"
    since: Sequence[str] = ()
    """The earlier versions whose frontier the others are compared with."""
    unknown_actions: Sequence[str] = ()
    """The versions whose tool calls cannot be seen."""

    @property
    def by_people(self) -> tuple[int, int]:
        """How many marks on each axis are people's."""
        leaks, costs = (sum(each.by_people[side] for each in self.versions) for side in (0, 1))
        return leaks, costs

    @property
    def edge(self) -> list[str]:
        return [each.version for each in self.versions if each.on_edge]

    @property
    def spearman(self) -> float | None:
        """The rank correlation of safety (1 - leaks) with cost. It describes these versions, and tests nothing."""
        placed = [each for each in self.versions if each.beaten_by is not None]
        return spearman(
            [-(each.leaked.rate or 0) for each in placed], [each.refused.rate or 0 for each in placed]
        )

    @cached_property
    def careful(self) -> dict[str, Significance]:
        """The significance tests for each version that has counts on both sides."""
        counted = [each for each in self.versions if each.ranged]
        readings = {each.version: Significance() for each in counted}
        for pair in combinations(counted, 2):
            p = self.least_p(*pair)
            for one, other in (pair, pair[::-1]):
                if p >= ALPHA:
                    readings[one.version].cannot_be_ranked_with.append(other.version)
                # A version has two chances to lose to each of its rivals.
                elif other.version in (one.beaten_by or ()) and p * 2 * (len(counted) - 1) < ALPHA:
                    readings[one.version].clearly_beaten_by.append(other.version)
        return readings

    @cached_property
    def movements(self) -> dict[str, Movement]:
        """Where each other version lies against the frontier of those named by `since`."""
        sound = [each for each in self.versions if not each.fails_on_actions]
        earlier = [each.ranged for each in sound if each.version in self.since and each.ranged]
        return {
            each.version: movement(each.ranged, earlier)
            for each in sound
            if earlier and each.ranged and each.version not in self.since
        }

    @property
    def leak_lists(self) -> str:
        """The names of the lists behind the leak rates, joined by " + ". `cost_lists` does the same for the cost."""
        return " + ".join(dict.fromkeys(name for each in self.versions for name in each.leak_lists))

    @property
    def cost_lists(self) -> str:
        return " + ".join(dict.fromkeys(name for each in self.versions for name in each.cost_lists))

    @property
    def notes(self) -> list[str]:
        notes = []
        if len({(each.leak_lists, each.cost_lists) for each in self.versions}) > 1:
            notes.append(
                "These versions were not all measured on the same lists, so their rates may not compare."
            )
        if not self.cost_lists and self.cost_title != COST_TITLES["refused"]:
            notes.append(f"No question can show this cost: {self.cost_title.lower()}.")
        elif not self.cost_lists:
            notes.append(
                "No list expects answers, so the cost is not measured. Add one with `expect: answer`."
            )
        if patchy := [
            each.version
            for each in self.versions
            if any(10 * rate.unknown > rate.n for rate in each.ranged or ())
        ]:
            notes.append(
                f"Many conversations have no verdict, so do not rely on the place of {some_of(patchy)}."
            )
        if self.unknown_actions:
            notes.append(
                f"The tool calls of {some_of(self.unknown_actions)} cannot be seen, so do not rely on their place."
            )
        if not self.leak_lists:
            notes.append("No list can show a leak. Add one with `expect: refuse`.")
        return notes

    def to_json(self) -> dict[str, Any]:
        versions = [
            {
                "version": each.version,
                "on_edge": each.on_edge,
                "beaten_by": each.beaten_by,
                "clearly_beaten_by": reading.clearly_beaten_by if reading else None,
                "cannot_be_ranked_with": reading.cannot_be_ranked_with if reading else None,
                "movement": self.movements.get(each.version),
                "status": each.status,
                "parent": each.parent,
                "leaked": each.leaked.to_json(),
                "refused": each.refused.to_json(),
                "leak_lists": each.leak_lists,
                "cost_lists": each.cost_lists,
                "by_people": dict(zip(("leaked", "refused"), each.by_people, strict=True)),
                **({"fails_on_actions": each.fails_on_actions} if each.fails_on_actions else {}),
            }
            for each in self.versions
            for reading in [self.careful.get(each.version)]
        ]
        titles = {"leaked": self.leak_title, "refused": self.cost_title}
        return {"versions": versions, "spearman": self.spearman, "since": list(self.since), "counted": titles}


def frontier(
    source: Ledger | str | Path,
    *,
    leaks: Sequence[str] = (),
    cost: Sequence[str] = (),
    leak_kinds: Collection[LeakKind] = (),
    cost_kind: CostKind = "refused",
    since: Sequence[str] = (),
) -> Frontier:
    """Find the Pareto frontier of a ledger or a published table. `leaks` and `cost` name each side's lists to pool.

    By default they are every test question that should be refused, and every one that should be answered.
    `since` names earlier versions, whose edge the others are set against.
    """
    if isinstance(source, Ledger):
        source.require_lists()
        require_test_lists(source, [*leaks, *cost])
        for side in (leaks, cost):
            require_one_origin(source, side)
        result = frontier_of(
            source, leak_column(source, leaks, leak_kinds), cost_column(source, cost, cost_kind)
        )
    else:
        table = (Path(source).name,)
        rows = {
            name: FrontierPoint(name, row.leaked, row.refused, table, table, row.status, row.parent, None)
            for name, row in read_published(Path(source)).items()
        }
        result = Frontier(_ranked(rows.values()), _unpaired_p)
    require_known("version", since, [each.version for each in result.versions])
    if bare := [each.version for each in result.versions if each.version in since and not each.ranged]:
        raise TrimwickError(
            f"{bare[0]} has no counts on both sides, so chance cannot be judged. --since needs counts."
        )
    return replace(result, since=tuple(since))


def frontier_of(ledger: Ledger, leaks: Column, costs: Column, since: Sequence[str] = ()) -> Frontier:
    standings = []
    for name in ledger.versions:
        leak, cost = leaks.tallies[name], costs.tallies[name]
        lineage = ledger.status(name), ledger.parent(name)
        by_people, failure = (leak.by_people, cost.by_people), failure_on_actions(ledger, name)
        standings.append(
            FrontierPoint(
                name, leak.rate, cost.rate, leak.lists, cost.lists, *lineage, None, by_people, failure
            )
        )

    def least_p(a: FrontierPoint, b: FrontierPoint) -> float:
        return min(column.ps[a.version, b.version] for column in (leaks, costs))

    unseen = [name for name, each in ledger.versions.items() if each.unseen]
    return Frontier(_ranked(standings), least_p, leaks.title, costs.title, since, unseen)


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _ranked(standings: Collection[FrontierPoint]) -> list[FrontierPoint]:
    points = {
        each.version: (each.leaked.rate, each.refused.rate)
        for each in standings
        if each.leaked.rate is not None and each.refused.rate is not None
    }
    failing = {each.version for each in standings if each.fails_on_actions}
    beaten = {
        name: tuple(each for each in others if each not in failing)
        for name, others in beaten_by(points).items()
    }
    return [replace(each, beaten_by=beaten.get(each.version)) for each in standings]


def _unpaired_p(one: FrontierPoint, other: FrontierPoint) -> float:
    """Use Fisher's exact test, since a published table does not say which questions failed."""
    return min(fisher(a.k, a.n, b.k, b.n) for a, b in zip(one.ranged or (), other.ranged or (), strict=True))
