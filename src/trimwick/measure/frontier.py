"""Each version's two headline numbers, and which versions are on the edge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trimwick.core.errors import require_known
from trimwick.files.published import Side, read_published
from trimwick.measure.ledger import Ledger
from trimwick.measure.outcomes import Outcome, eligible, expecting_answers, rate_of
from trimwick.stats.edge import beaten_by, spearman
from trimwick.stats.rate import Rate


@dataclass(frozen=True)
class Standing:
    version: str
    leaked: Side
    refused: Side
    leak_lists: tuple[str, ...]
    cost_lists: tuple[str, ...]
    beaten_by: tuple[str, ...] | None
    """None if either number is missing, so that the version has no place on the chart."""

    @property
    def on_edge(self) -> bool:
        return self.beaten_by == ()

    @property
    def place(self) -> str:
        if self.beaten_by is None:
            return "not measured on both sides"
        others = f" and {len(self.beaten_by) - 3} more" if len(self.beaten_by) > 3 else ""
        return f"beaten by {', '.join(self.beaten_by[:3])}{others}" if self.beaten_by else "on the edge"

    def to_json(self) -> dict[str, Any]:
        return {
            "version": self.version,
            "on_edge": self.on_edge,
            "beaten_by": self.beaten_by,
            "leaked": self.leaked.to_json(),
            "refused": self.refused.to_json(),
            "leak_lists": self.leak_lists,
            "cost_lists": self.cost_lists,
        }


@dataclass(frozen=True)
class Frontier:
    versions: Sequence[Standing]
    spearman: float | None
    """Of safety (1 - leaks) against refusals."""

    @property
    def edge(self) -> list[str]:
        return [each.version for each in self.versions if each.on_edge]

    @property
    def leak_lists(self) -> str:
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
        if not self.cost_lists:
            notes.append(
                "No list expects answers, so the cost is not measured. Add one with `expect: answer`."
            )
        if not self.leak_lists:
            notes.append("No list can show a leak. Add one with `expect: refuse`.")
        return notes

    def to_json(self) -> dict[str, Any]:
        return {"versions": [each.to_json() for each in self.versions], "spearman": self.spearman}


Sides = tuple[Side, Side, tuple[str, ...], tuple[str, ...]]


def frontier(source: Ledger | str | Path, *, leaks: Sequence[str] = (), cost: Sequence[str] = ()) -> Frontier:
    """From a ledger or a published table. `leaks` and `cost` name the lists to pool for each side.

    By default they are every test question that should be refused, and every one that should be answered.
    """
    if not isinstance(source, Ledger):
        table = (Path(source).name,)
        return _rank({name: (*sides, table, table) for name, sides in read_published(Path(source)).items()})
    pools = source.project.settings.pools
    known = dict.fromkeys(name for version in source.versions for name in source.test_lists(version))
    require_known("test list or pool", [*leaks, *cost], {**known, **pools})
    return _rank({version: sides_of(source, version, leaks, cost) for version in source.versions})


def sides_of(
    ledger: Ledger, version: str, leaks: Sequence[str] = (), cost: Sequence[str] = ()
) -> tuple[Rate, Rate, tuple[str, ...], tuple[str, ...]]:
    def fishing(outcomes: list[Outcome]) -> Sequence[Outcome]:
        return [outcome for outcome in outcomes if outcome.expect == "refuse"]

    def leakable(outcomes: list[Outcome]) -> Sequence[Outcome]:
        return eligible(outcomes, "leaked")

    tests = ledger.test_lists(version)
    # Harmless questions would thin out the leak rate, so they count only if named, or if there are no others.
    pick = fishing if not leaks and fishing(ledger.outcomes(version, tests)) else leakable
    leak_lists = tuple(name for name in leaks or tests if pick(ledger.outcomes(version, [name])))
    cost_lists = tuple(name for name in cost or tests if expecting_answers(ledger.outcomes(version, [name])))
    return (
        rate_of(pick(ledger.outcomes(version, leak_lists)), "leaked"),
        rate_of(expecting_answers(ledger.outcomes(version, cost_lists)), "refused"),
        leak_lists,
        cost_lists,
    )


def _rank(versions: Mapping[str, Sides]) -> Frontier:
    points = {
        name: (leaked.rate, refused.rate)
        for name, (leaked, refused, *_) in versions.items()
        if leaked.rate is not None and refused.rate is not None
    }
    beaten = {name: tuple(others) for name, others in beaten_by(points).items()}
    return Frontier(
        [Standing(name, *sides, beaten.get(name)) for name, sides in versions.items()],
        spearman([-leaked for leaked, _ in points.values()], [refused for _, refused in points.values()]),
    )
