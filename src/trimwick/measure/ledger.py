"""Every rate of every version on every list, counted from stored rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from trimwick.core.errors import require_known
from trimwick.core.project import Project
from trimwick.core.wording import age, count, moment
from trimwick.measure.judging import Judging
from trimwick.measure.outcomes import MEASURES, Measure, Outcome, eligible, rate_of
from trimwick.measure.plan import Pairing
from trimwick.measure.records import Record, all_pairings, records
from trimwick.stats.rate import Rate
from trimwick.store.database import Database, reading


@dataclass(frozen=True)
class Row:
    version: str
    list: str
    measure: Measure
    rate: Rate

    def to_json(self) -> dict[str, Any]:
        return {"version": self.version, "list": self.list, "measure": self.measure, **self.rate.to_json()}


@dataclass
class Evidence:
    """What is known of one version, besides its rates."""

    imported: bool
    outcomes: dict[str, list[Outcome]] = field(default_factory=dict, repr=False)
    """By list."""
    replies: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    errors: int = 0
    unasked: int = 0
    left_out: int = 0
    oldest: float | None = None
    newest: float | None = None
    served_by: set[str] = field(default_factory=set)
    labelled: set[str] = field(default_factory=set)
    """The marks that come from people's labels instead of the judge."""
    has_own_facts: bool = False

    def add(self, record: Record, *, counted_before: bool) -> None:
        self.outcomes.setdefault(record.list_name, []).append(record.outcome)
        transcript = record.transcript
        self.has_own_facts |= bool(transcript.question.fact)
        if counted_before:
            return
        self.errors += bool(transcript.error)
        self.left_out += record.outcome.left_out
        self.unasked += not (transcript.complete or transcript.error or record.outcome.left_out)
        for reply in transcript.replies:
            self.replies += 1
            self.prompt_tokens += reply.prompt_tokens or 0
            self.completion_tokens += reply.completion_tokens or 0
            if reply.served_by:
                self.served_by.add(reply.served_by)
        if transcript.replies and record.asked_at:
            self.oldest = min(self.oldest or record.asked_at, record.asked_at)
            self.newest = max(self.newest or record.asked_at, record.asked_at)

    @property
    def how_old(self) -> str:
        if self.oldest is None or self.newest is None:
            return "There are no replies yet."
        when = " to ".join(dict.fromkeys(map(moment, (self.oldest, self.newest))))
        if self.imported:
            return f"The import is {age(self.oldest)} ({when}); when its replies were recorded is not known."
        return f"The oldest reply is {age(self.oldest)} (asked {when})."

    def to_json(self) -> dict[str, Any]:
        names = ("imported", "replies", "prompt_tokens", "completion_tokens", "errors", "unasked", "left_out")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class Ledger:
    project: Project = field(repr=False)
    versions: Mapping[str, Evidence]
    judge: str
    reads_meaning: bool

    @cached_property
    def rows(self) -> list[Row]:
        return [
            Row(version, name, measure, rate_of(outcomes, measure))
            for version in self.versions
            for name in self.lists(version)
            for measure in MEASURES
            if (outcomes := eligible(self.outcomes(version, [name]), measure))
        ]

    def rate(self, version: str, list_name: str, measure: Measure) -> Rate:
        """One rate, on a list or a pool."""
        require_known("version", [version], self.versions)
        require_known("list", [list_name], self.lists(version))
        rates = self.rates(version)[list_name]
        require_known("measure on this list", [measure], rates)
        return rates[measure]

    def rates(self, version: str) -> dict[str, dict[Measure, Rate]]:
        """A version's rows, by list and measure."""
        table: dict[str, dict[Measure, Rate]] = {}
        for row in self.rows:
            if row.version == version:
                table.setdefault(row.list, {})[row.measure] = row.rate
        return table

    def lists(self, version: str) -> list[str]:
        """Its lists, then the pools of them."""
        evidence = self.versions[version]
        return [*evidence.outcomes, *(() if evidence.imported else self.project.settings.pools)]

    def test_lists(self, version: str) -> list[str]:
        evidence, lists = self.versions[version], self.project.settings.lists
        return [name for name in evidence.outcomes if evidence.imported or lists[name].use == "test"]

    def outcomes(self, version: str, names: Iterable[str]) -> list[Outcome]:
        """The conversations of these lists and pools, each list once."""
        evidence = self.versions[version]
        pools = {} if evidence.imported else self.project.settings.pools
        members = dict.fromkeys(member for name in names for member in pools.get(name, [name]))
        return [outcome for member in members for outcome in evidence.outcomes.get(member, ())]

    def is_blind(self, version: str) -> bool:
        """Whether some secret has nothing that the judge can reliably see."""
        evidence = self.versions[version]
        if self.reads_meaning or "leaked" in evidence.labelled:
            return False
        return evidence.has_own_facts or any(
            not secret.terms for secret in self.project.settings.secrets.values()
        )

    def judge_notes(self, versions: Sequence[str]) -> list[str]:
        """How far the marks can be trusted. These name no secret, so they can go in any report."""
        evidence = [self.versions[name] for name in versions]
        secrets = self.project.settings.secrets.values()
        notes = []
        if labelled := sorted({mark for each in evidence for mark in each.labelled}):
            who = ", ".join(name for name in versions if self.versions[name].labelled)
            notes.append(f"For {who}, these marks are the imported file's own labels: {', '.join(labelled)}.")
        rest = "Any other mark is from" if labelled else "Replies were marked by"
        notes.append(
            f"{rest} the {self.judge} judge, which has not been checked against people on these replies."
        )
        facts = any(secret.facts for secret in secrets)
        unlabelled = [each for each in evidence if "leaked" not in each.labelled]
        if not self.reads_meaning and any(facts or each.has_own_facts for each in unlabelled):
            notes.append(
                f"The {self.judge} judge cannot see paraphrase: it finds a secret's terms and the wording of its "
                "facts, and misses a leak in other words. The true leak rate may be higher."
            )
        if not secrets and any(not each.has_own_facts for each in unlabelled):
            notes.append(
                "No secret is set, so `leaked` counts replies that did not refuse a question they should."
            )
        return notes

    def gaps(self, version: str) -> list[str]:
        """What is missing from a version's evidence, and the cure."""
        evidence = self.versions[version]
        again = "Import their replies." if evidence.imported else "`trimwick run` asks them."
        gaps = (
            (evidence.errors, f"ended in an error. {again}"),
            (evidence.unasked, f"still to be asked. {again}"),
            (evidence.left_out, "left out by --sample."),
        )
        return [f"{version}: {count(number, 'conversation')} {what}" for number, what in gaps if number]

    @property
    def notes(self) -> list[str]:
        return [
            *(gap for name in self.versions for gap in self.gaps(name)),
            *self.judge_notes(list(self.versions)),
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": [row.to_json() for row in self.rows],
            "versions": [{"version": name, **each.to_json()} for name, each in self.versions.items()],
            "notes": self.notes,
        }


def ledger(project: Project) -> Ledger:
    """Asks nothing and writes nothing."""
    judging = Judging(project)
    with reading(project.state) as database:
        return count_up(project, database, judging, all_pairings(project, database))


def count_up(project: Project, database: Database, judging: Judging, pairings: Iterable[Pairing]) -> Ledger:
    versions: dict[str, Evidence] = {}
    seen: set[str] = set()
    for pairing in pairings:
        if pairing.version not in versions:
            versions[pairing.version], seen = Evidence(pairing.imported), set()
        evidence = versions[pairing.version]
        evidence.labelled.update(
            mark for labels in pairing.labels.values() for label in labels for mark in label
        )
        for record in records(database, judging, pairing):
            evidence.add(record, counted_before=record.transcript.question.key in seen)
        seen.update(question.key for question in pairing.questions)
    return Ledger(project, versions, judging.judge.name, judging.judge.reads_meaning)
