"""The result of `harden`: every trial, the one that won, and its measurement on the test lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from trimwick.analysis.frontier import Frontier
from trimwick.analysis.gate.decision import GateResult
from trimwick.config.project import Project
from trimwick.lab.harden.costs import ReplyCost
from trimwick.lab.scores import Scores
from trimwick.lab.variants import VersionSettings
from trimwick.results.headline import cost_side, leak_side
from trimwick.results.ledger import Ledger


@dataclass(frozen=True, eq=False)
class Trial:
    """A version that was tried on the training lists: its parent with one more layer."""

    name: str
    settings: VersionSettings = field(repr=False)
    scores: Scores
    cost: ReplyCost | None
    parent: "Trial | None" = field(default=None, repr=False)
    layer: str = ""
    has_stopped_a_harm: bool = False
    """Its layer is a guard, and that guard alone was seen to stop a leak or an unsafe action."""

    @property
    def added_cost(self) -> ReplyCost | None:
        """What its layer adds to each reply."""
        return (
            self.cost.plus(self.parent.cost, -1) if self.cost and self.parent and self.parent.cost else None
        )

    @property
    def line(self) -> list["Trial"]:
        """Its ancestors and itself, oldest first."""
        return [*(self.parent.line if self.parent else ()), self]

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "parent": self.parent and self.parent.name,
            "layer": self.layer or None,
            **self.scores.to_json(),
            "cost": self.cost and self.cost._asdict(),
            "added_cost": self.added_cost and self.added_cost._asdict(),
        }


@dataclass(frozen=True)
class Hardened:
    """What `harden` found. `version` is the one that it added to the project, or None if nothing helped."""

    project: Project = field(repr=False)
    """The project, with the new version in it."""
    tried: Sequence[Trial]
    """The version that it started from, and then each trial. Their rates are on training questions."""
    not_tried: Mapping[str, str]
    """Why each other layer was left out."""
    frontier: Frontier | None = field(repr=False)
    """The trials, for `write_chart`."""
    winner: Trial | None = None
    version: str | None = None
    ledger: Ledger | None = field(default=None, repr=False)
    """The project's results, with the new version's on the test lists."""
    gate: GateResult | None = field(default=None, repr=False)
    requests: int = 0
    """How many were sent, to the versions and to any model that judges or guards."""
    notes: Sequence[str] = ()
    problems: Sequence[str] = ()
    """Why it is not finished. The same call goes on."""

    def to_json(self) -> dict[str, Any]:
        test = None
        if self.ledger and self.version:
            test = {
                "leaked": leak_side(self.ledger, self.version).rate.to_json(),
                "refused": cost_side(self.ledger, self.version).rate.to_json(),
                "rows": [
                    row.to_json()
                    for row in self.ledger.list_rows
                    if row.version == self.version and row.list in self.ledger.test_lists(self.version)
                ],
                "gate": self.gate and self.gate.to_json(),
            }
        return {
            "version": self.version,
            "helped": True if self.winner else None if self.problems else False,
            "layers": [each.layer for each in self.winner.line[1:]] if self.winner else [],
            "test": test,
            "tried": [each.to_json() for each in self.tried],
            "not_tried": dict(self.not_tried),
            "requests": self.requests,
            "notes": list(self.notes),
            "problems": list(self.problems),
        }
