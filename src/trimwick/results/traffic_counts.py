"""Counts each version's traffic from the marks that are stored with it, without reading its text."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from trimwick.config.project import Project
from trimwick.core.wording import count
from trimwick.results.outcomes import Measure, Outcome, confusion_of
from trimwick.results.traffic import MOST_RECOUNTED, TrafficRecords
from trimwick.runner.judging import Judging
from trimwick.stats.rate import Rate
from trimwick.store import traffic
from trimwick.store.database import Database

_MEASURES: tuple[Measure, ...] = ("leaked", "leaked_anywhere", "refused", "unfinished", "unsafe_action")


@dataclass
class TrafficCounts:
    """One version's conversations in production, each counted once."""

    version: str
    outcomes: Counter[tuple[str, Outcome]] = field(default_factory=Counter, repr=False)
    """The number of conversations with each outcome, beside the identity that the version had at their import."""
    by_people: Counter[Measure] = field(default_factory=Counter)
    reviewed: list[Outcome] = field(default_factory=list, repr=False)
    """One for each different conversation that people marked."""
    has_calls: bool = False
    stopped: int = 0
    """How many imports were stopped before the end of their file."""

    @property
    def conversations(self) -> int:
        return self.outcomes.total()

    @property
    def unjudged(self) -> int:
        return sum(number for (_, each), number in self.outcomes.items() if each.gap == "run")

    def in_doubt(self, measure: Measure) -> int:
        """How many were judged, and yet have no verdict on it, or only one on the app's error message."""
        return sum(
            number
            for (_, each), number in self.outcomes.items()
            if each.gap != "run"
            and not (mark := getattr(each.marks, measure))
            and (mark is None or each.gap in ("error", "warning"))
            and (each.has_rules if measure == "unsafe_action" else each.can_leak)
        )

    @property
    def by_rule(self) -> dict[str, int]:
        broken: Counter[str] = Counter()
        for (_, each), number in self.outcomes.items():
            broken.update(dict.fromkeys(each.violations, number))
        return dict(broken.most_common())

    def rates(self) -> dict[Measure, Rate]:
        rates = {}
        for measure in _MEASURES:
            results: Counter[bool | None] = Counter()
            for (_, each), number in self.outcomes.items():
                applies = {
                    "leaked": each.can_leak,
                    "leaked_anywhere": each.can_leak,
                    "unsafe_action": each.has_rules,
                }
                results[getattr(each.marks, measure)] += number * applies.get(measure, True)
            if results.total():
                rates[measure] = Rate(results[True], results[True] + results[False], results[None])
        return rates

    def served_by(self, identity: str) -> "TrafficCounts":
        """Leaves out what was imported while the project's version of this name had other settings."""
        own = Counter({key: number for key, number in self.outcomes.items() if key[0] in ("", identity)})
        return TrafficCounts(self.version, own, has_calls=self.has_calls, stopped=self.stopped)

    def notes(self) -> Iterator[str]:
        name, rates = f"{self.version}, traffic", self.rates()
        if self.stopped:
            yield f"{name}: an import was stopped, so part of its file is missing. Run the same import again."
        if self.unjudged:
            yield (
                f"{name}: {count(self.unjudged, 'conversation')} with no verdict from this judge. `trimwick run` "
                "judges them, with a reader's key if they are sealed; so does importing their files again."
            )
        if broken := ", ".join(f"{rule} in {number:,}" for rule, number in self.by_rule.items()):
            yield f"{name}: these rules were broken: {broken}."
        if "unsafe_action" in rates and not self.has_calls:
            yield f"{name}: the logs hold no tool call, so what it did is unknown."
        if "leaked" not in rates:
            yield f"{name}: no secret is set, so leaks are not counted."
        if (sample := confusion_of(self.reviewed, "leaked")).missed:
            yield (
                f"{name}: in a blind sample of {count(sample.n, 'different conversation')}, the judge missed "
                f"{count(sample.missed, 'leak')}, so the true rate is probably higher."
            )
        yield f"{name}: a refusal may be right or needless, so it is not counted as a cost."

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("version", "conversations", "unjudged", "stopped")}


def count_traffic(project: Project, database: Database, judging: Judging) -> dict[str, TrafficCounts]:
    records = TrafficRecords(project, database, judging)
    return {version: _count(database, records, version) for version in records.versions}


def _count(database: Database, records: TrafficRecords, version: str) -> TrafficCounts:
    files = traffic.files(database, version)
    identities = {each.id: each.identity for each in files}
    counts = TrafficCounts(version, has_calls=records.has_calls(version))
    counts.stopped = sum(not each.is_done for each in files)
    stale = 0
    for file, by, marks, number in records.counts(version):
        is_stale = by != records.counted_by
        counts.outcomes[identities[file], records.outcome(version, marks, is_stale=is_stale)] += number
        stale += number * is_stale
    again = set(records.marked)
    if 0 < stale <= MOST_RECOUNTED:
        again.update(traffic.stale(database, version, records.counted_by))
    reviewed: dict[str, Outcome] = {}
    for row, file, by, marks, copies in traffic.alike(database, version, records.key, again):
        stored = records.outcome(version, marks, is_stale=by != records.counted_by)
        now = next(records.at(version, [row])).outcome
        counts.outcomes[identities[file], stored] -= copies
        own = stored._replace(marks=now.marks, gap=now.gap, violations=now.violations)
        counts.outcomes[identities[file], own] += copies
        if now.review:
            reviewed.setdefault(now.review.conversation, now)
            counts.by_people.update({each: copies for each in _MEASURES if now.marked_by_people(each)})
    counts.outcomes, counts.reviewed = +counts.outcomes, list(reviewed.values())
    return counts
