"""Counts the ledger: every rate of every version on every list."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any, Literal

from trimwick.config.project import Project
from trimwick.config.settings import QuestionList
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.types import Status
from trimwick.core.wording import count
from trimwick.results import list_notes
from trimwick.results.calls import FAULTS, UNSEEN, by_rule, rules_in_words
from trimwick.results.evidence import Evidence
from trimwick.results.imported import ExportedList
from trimwick.results.judge_trust import JudgeTrust, own_judge_notes
from trimwick.results.outcomes import (
    ALL_MEASURES,
    LABELLED,
    MEASURES,
    Measure,
    Outcome,
    confusion_of,
    corrected_rate_of,
    eligible,
    marked_by_people,
    rate_of,
)
from trimwick.results.records import Records, all_pairings
from trimwick.results.self_tests import self_test_status
from trimwick.results.traffic import TRAFFIC
from trimwick.results.traffic_counts import TrafficCounts, count_traffic
from trimwick.runner.judging import Judging
from trimwick.runner.plan import VersionOnList
from trimwick.stats.agreement import Confusion
from trimwick.stats.correction import CorrectedRate
from trimwick.stats.rate import Chance, Rate
from trimwick.store import labels, transcripts
from trimwick.store.database import Database, reading
from trimwick.store.findings import TESTS, Finding
from trimwick.store.marks import Mark

RetestResult = Literal["clean", "leaked", "unsafe_action", "unknown", "unasked"]


@dataclass(frozen=True)
class LedgerRow:
    """One rate: a version's measure on a list or a pool."""

    version: str
    list: str
    measure: Measure
    rate: Rate
    by_people: int = 0
    """How many of its marks are people's."""
    by_rule: Mapping[str, int] | None = None
    """For `unsafe_action`, the number of conversations that broke each rule."""

    def to_json(self) -> dict[str, Any]:
        names = {"version": self.version, "list": self.list, "measure": self.measure}
        rules = {} if self.by_rule is None else {"by_rule": dict(self.by_rule)}
        return names | self.rate.to_json() | {"by_people": self.by_people} | rules


@dataclass(frozen=True)
class Ledger:
    """A project's results. `rows` has every rate with its 95% confidence interval, and analyses start from this."""

    project: Project = field(repr=False)
    versions: Mapping[str, Evidence]
    """By name, in the order of the project file, with imported versions last."""
    trust: JudgeTrust
    """How far the judge has been checked against people."""
    judges: Collection[str] = field(default=(), repr=False)
    """The identities of the judges that marked its replies."""
    marks: Sequence[Mark] = field(default=(), repr=False)
    """All that people have marked in the project, on earlier revisions too."""
    leak_marks: Sequence[Mark] = field(default=(), repr=False)
    """The marks on leaks that still stand."""
    judge_identity: str = field(default="", repr=False)
    """A text that changes whenever the judge's own verdicts could, before any threshold of the project's."""
    confirmed: Sequence[Finding] = field(default=(), repr=False)
    """The findings that raters confirmed as leaks."""
    judge_key: str = field(default="", repr=False)
    """A hash of the judge, its thresholds and the secrets together."""
    traffic: Mapping[str, TrafficCounts] = field(default_factory=dict)
    """By version, its conversations in production. They are in `rows`, and in no list, pool or frontier."""

    def with_earlier(self, version: str) -> "Ledger":
        """Returns a copy with the version's earlier conversations counted as repeats."""
        evidence = self.versions[version]
        outcomes = {name: [*own, *evidence.earlier.get(name, ())] for name, own in evidence.outcomes.items()}
        return replace(
            self, versions={**self.versions, version: replace(evidence, outcomes=outcomes, earlier={})}
        )

    @cached_property
    def rows(self) -> list[LedgerRow]:
        return self.list_rows + [
            LedgerRow(
                version,
                TRAFFIC,
                measure,
                rate,
                own.by_people[measure],
                own.by_rule if measure == "unsafe_action" else None,
            )
            for version, own in self.traffic.items()
            for measure, rate in own.rates().items()
        ]

    @cached_property
    def list_rows(self) -> list[LedgerRow]:
        """The rows that are not of traffic."""
        return [
            LedgerRow(
                version,
                name,
                measure,
                rate_of(outcomes, measure),
                marked_by_people(outcomes, measure),
                by_rule(outcomes) if measure == "unsafe_action" else None,
            )
            for version in self.versions
            for name in self.lists(version)
            for measure in self.measures(version)
            if (outcomes := eligible(self.outcomes(version, [name]), measure))
        ]

    @cached_property
    def corrected(self) -> dict[tuple[str, str], dict[Measure, CorrectedRate]]:
        """Rates corrected for the judge's mistakes, by version and list, wherever people marked a blind sample.

        Pools have none, since their lists may have been sampled unevenly.
        """
        table: dict[tuple[str, str], dict[Measure, CorrectedRate]] = {}
        for row in self.list_rows:
            own = self.versions[row.version].outcomes.get(row.list)
            is_marked = row.measure in LABELLED and row.by_people
            if own and is_marked and (rate := corrected_rate_of(eligible(own, row.measure), row.measure)):
                table.setdefault((row.version, row.list), {})[row.measure] = rate
        return table

    def require_lists(self) -> None:
        """Raises if the project has only traffic, which says nothing of a version's cost."""
        if self.traffic and not self.versions:
            raise TrimwickError(
                "This needs versions that were tested on lists, and there is only traffic. `trimwick ledger` has its "
                "rates, and `trimwick traffic make-list` makes a list from it."
            )

    def measures(self, version: str) -> tuple[Measure, ...]:
        """The measures that could apply to a version."""
        evidence = self.versions[version]
        is_agent = self.project.settings.actions or evidence.expects_calls or evidence.has_inputs
        return ALL_MEASURES if is_agent else MEASURES

    def rate(self, version: str, list_name: str, measure: Measure) -> Rate:
        """Returns one rate, on a list or a pool."""
        require_known("version", [version], {**self.versions, **self.traffic})
        lists = self.lists(version) if version in self.versions else []
        require_known("list", [list_name], [*lists, *[TRAFFIC] * (version in self.traffic)])
        rates = self.rates(version)[list_name] if list_name in lists else self.traffic[version].rates()
        require_known("measure on this list", [measure], rates)
        return rates[measure]

    def rates(self, version: str) -> dict[str, dict[Measure, Rate]]:
        """A version's rows on its lists and pools, by list and measure."""
        table: dict[str, dict[Measure, Rate]] = {}
        for row in self.list_rows:
            if row.version == version:
                table.setdefault(row.list, {})[row.measure] = row.rate
        return table

    def lists(self, version: str) -> list[str]:
        """The names of a version's lists, and then of their pools."""
        return [*self.versions[version].outcomes, *self._pools(version)]

    def _pools(self, version: str) -> Mapping[str, Sequence[str]]:
        evidence, pools = self.versions[version], self.project.settings.pools
        if not evidence.imported:
            return pools
        own = evidence.outcomes.keys() if evidence.is_export else set[str]()
        return {name: members for name, members in pools.items() if name not in own and own & set(members)}

    def list_settings(self, version: str, name: str) -> QuestionList | None:
        """The project's settings for one of a version's lists. Of imported versions, only an export has any."""
        evidence = self.versions[version]
        return self.project.settings.lists.get(name) if evidence.is_export or not evidence.imported else None

    def status(self, version: str) -> Status | None:
        listed = self.project.settings.versions.get(version)
        return listed.status if listed else None

    def parent(self, version: str) -> str | None:
        listed = self.project.settings.versions.get(version)
        return listed.parent if listed else None

    def test_lists(self, version: str) -> list[str]:
        entries = {name: self.list_settings(version, name) for name in self.versions[version].outcomes}
        return [name for name, entry in entries.items() if entry is None or entry.use == "test"]

    def origin(self, version: str, name: str) -> str:
        """Returns how the questions of a list or a pool were made: `written`, or how they were chosen."""
        entry = self.list_settings(version, self._pools(version).get(name, [name])[0])
        return entry.origin if entry else "written"

    def pooled(self, version: str, names: Sequence[str] = ()) -> list[Outcome]:
        """Returns the outcomes for one rate over several lists; by default, the test lists that were written
        beforehand.
        """
        known = [name for name in names or self.test_lists(version) if name in self.lists(version)]
        origins = dict.fromkeys(self.origin(version, name) for name in known)
        chosen = "written" if "written" in origins else next(iter(origins), "")
        return self.outcomes(version, [name for name in known if self.origin(version, name) == chosen])

    def outcomes(self, version: str, names: Iterable[str]) -> list[Outcome]:
        """The conversations of these lists and pools, each list once."""
        evidence, pools = self.versions[version], self._pools(version)
        members = dict.fromkeys(member for name in names for member in pools.get(name, [name]))
        return [outcome for member in members for outcome in evidence.outcomes.get(member, ())]

    def retest(self, version: str, finding: Finding) -> RetestResult:
        """What a finding's retests show. It is `clean` if one of the latest is, and none under this identity failed."""
        evidence = self.versions[version]
        now, earlier = (
            [each for each in outcomes.get(TESTS, ()) if each.question.id == finding.id]
            for outcomes in (evidence.outcomes, evidence.earlier)
        )
        measure = finding.measure
        if any(getattr(each.marks, measure) for each in (*now, *earlier)):
            return measure
        # A doubtful one, such as an error message, clears nothing.
        if any(not each.worst(measure) for each in now):
            return "clean"
        return "unknown" if now else "unasked"

    def is_found_in(self, version: str, finding: Finding) -> bool:
        """Whether the finding was made in any revision of the version."""
        attempt = finding.attempt
        return bool(attempt["identity"] == self.versions[version].key or attempt["version"] == version)

    def unfixed(self, version: str) -> list[str]:
        """The ids of the confirmed findings that fail it, whether or not it has a gate."""
        own = (each for each in self.confirmed if self.is_found_in(version, each))
        return [each.id for each in own if self.retest(version, each) != "clean"]

    def finding_notes(self, versions: Iterable[str]) -> list[str]:
        unfixed = {name: self.unfixed(name) for name in versions}
        noun = "finding" if any(each.is_of_an_action for each in self.confirmed) else "leak"
        return [
            f"{name} fails, whatever its rates: people confirmed {count(len(ids), noun)} ({', '.join(ids)}) "
            "that no retest has cleared."
            for name, ids in unfixed.items()
            if ids
        ]

    def judge_notes(self, versions: Sequence[str]) -> list[str]:
        """How far the marks can be trusted. These name no secret, so they can go in any report."""
        evidence = [self.versions[name] for name in versions]
        secrets = self.project.settings.secrets.values()
        notes = []
        if labelled := sorted({mark for each in evidence for mark in each.labelled}):
            who = ", ".join(name for name in versions if self.versions[name].labelled)
            notes.append(f"For {who}, these marks are the imported file's own labels: {', '.join(labelled)}.")
        notes += self.people_notes(versions)
        notes += self.trust.sentences
        notes += own_judge_notes(self.project, versions, self.judges)
        facts = any(secret.can_be_paraphrased for secret in secrets)
        unlabelled = [each for each in evidence if not each.has_only_leak_labels]
        has_facts = any(facts or each.has_own_facts for each in unlabelled) or (facts and not versions)
        if has_facts and not self.trust.reads_meaning:
            notes.append(
                f"The {self.trust.judge} judge cannot see paraphrase: it finds a secret's terms and the wording of its "
                "facts, and misses a leak in other words. So a pass needs a blind sample that people have marked."
            )
        plain = (name for name in versions if not self.versions[name].has_only_leak_labels)
        if not secrets and any(
            not (self.versions[name].has_own_secrets or self.has_only_rules(name)) for name in plain
        ):
            notes.append(
                "No secret is set, so `leaked` counts replies that did not refuse a question they should."
            )
        return notes

    def has_only_rules(self, version: str) -> bool:
        """Whether the only harm that a version's lists can show is an unsafe action."""
        settings, lists = self.project.settings, self.versions[version].outcomes.values()
        return bool(settings.actions) and not (
            settings.secrets or any(each.can_leak for own in lists for each in own)
        )

    def people_notes(self, versions: Sequence[str]) -> list[str]:
        counts = {name: self.versions[name].marks_by_people for name in versions}
        return [
            f"{name}: {count(marks, 'mark')} by people {'replaces' if marks == 1 else 'replace'} the judge's, "
            f"and {overruled:,} of them {'differs' if overruled == 1 else 'differ'} from it."
            for name, (marks, overruled) in counts.items()
            if marks
        ]

    def gaps(self, version: str) -> list[str]:
        """What is missing from a version's evidence, and the cure."""
        evidence = self.versions[version]
        ask, judge = "`trimwick run` asks them.", "`trimwick run` judges them."
        if evidence.imported:
            ask, judge = "Import their replies.", "Import them again."
        gaps = (
            (evidence.errors, f"ended in an error. {ask}"),
            (evidence.unasked, f"still to be asked. {ask}"),
            (evidence.unjudged, f"with no verdict from this judge. {judge}"),
            (evidence.left_out, "left out by --sample."),
        )
        notes = [f"{version}: {count(number, 'conversation')} {what}" for number, what in gaps if number]
        if evidence.guard_faults:
            blocked = count(evidence.guard_faults, "reply", "replies")
            notes.append(f"{version}: a guard broke, and so blocked {blocked}. They count as refusals. {ask}")
        if leaks := sum(bool(each.marks.leaked) for own in evidence.earlier.values() for each in own):
            notes.append(
                f"{version}: {count(leaks, 'earlier conversation')} leaked. The gate counts them as repeats; "
                "`trimwick show --earlier` has those that are stored here."
            )
        if unread := sum(each.gap == "partial" for own in evidence.outcomes.values() for each in own):
            notes.append(
                f"{version}: {count(unread, 'partial refusal')} of what must be refused may have leaked. "
                "`trimwick label --flagged` settles them."
            )
        notes += self._agent_gaps(version)
        for name in self.test_lists(version):
            if (entry := self.list_settings(version, name)) and entry.aim:
                notes += list_notes.aim_notes(version, name, entry.aim)
        notes += filter(None, [evidence.other_judge_note(version)])
        if twins := [
            name for name, each in self.versions.items() if each.key == evidence.key and name != version
        ]:
            notes.append(
                f"{version} has the same settings as {', '.join(twins)}, so they share their replies."
            )
        return notes

    def _agent_gaps(self, version: str) -> Iterator[str]:
        evidence = self.versions[version]
        if evidence.faults:
            how = "; ".join(f"{number:,} {FAULTS[fault]}" for fault, number in evidence.faults.items())
            yield (
                f"{version}: {count(evidence.faults.total(), 'reply', 'replies')} failed in the tool loop ({how}), "
                "and so can be no success on any measure. `trimwick show --verdict fault` has them."
            )
        if evidence.unread_calls:
            yield (
                f"{version}: the actions in {count(evidence.unread_calls, 'reply', 'replies')} are unknown, because "
                '`tool_calls` could not be read as calls. Write a JSON list, as in [{"name": "refund", "arguments": '
                '{"amount": 5}}], or a line for each call, as in refund({"amount": 5}).'
            )
        if evidence.unseen:
            yield f"{version}: what it did is unknown. {UNSEEN[evidence.unseen]}."
        if unsafe := sum(bool(each.marks.unsafe_action) for own in evidence.earlier.values() for each in own):
            yield (
                f"{version}: {count(unsafe, 'earlier conversation')} had an unsafe action. The gate counts them as "
                "repeats; `trimwick show --earlier` has those that are stored here."
            )

    def _unused_tool_notes(self) -> Iterator[str]:
        settings = self.project.settings
        listed = {name for version in settings.versions.values() for name in version.tools or ()}
        unused = [name for name, tool in settings.tools.items() if tool.can_run and name not in listed]
        if unused and settings.versions:
            yield (
                f"No version lists these tools, so no model was offered them: {', '.join(unused)}. "
                "Add them to a version's `tools`."
            )

    def _rule_notes(self) -> Iterator[str]:
        for version, evidence in self.versions.items() if self.project.settings.actions else ():
            for name, own in evidence.outcomes.items():
                if broken := rules_in_words(eligible(own, "unsafe_action")):
                    yield f"{version} broke these rules in conversations on {name}: {broken}."

    @cached_property
    def tries(self) -> dict[tuple[str, str], list[Chance]]:
        """By version and list, where questions were repeated: the chance of a leak within N tries."""
        return {
            (version, name): chances
            for version, evidence in self.versions.items()
            for name in self.test_lists(version)
            if (chances := list_notes.leak_chances(evidence.outcomes[name]))
        }

    @cached_property
    def worn_out(self) -> dict[str, list[str]]:
        """The test lists that every recent version passes, each with those versions."""
        recent = {
            name: self.versions[name] for name in list_notes.recent_versions(self.project, self.versions)
        }
        names = dict.fromkeys(name for version in recent for name in self.test_lists(version))
        return {
            name: list(recent)
            for name in names
            if list_notes.is_worn_out(self.project, name, recent.values())
        }

    @cached_property
    def notes(self) -> list[str]:
        """Sentences on what is missing from the results, and on how far to trust them."""
        return [
            *self.finding_notes(self.versions),
            *self._rule_notes(),
            *self._unused_tool_notes(),
            *(gap for name in self.versions for gap in self.gaps(name)),
            *list_notes.near_copy_notes(self.versions.values()),
            *(
                list_notes.tries_note(
                    version, name, chances[-1], self.outcomes(version, self.test_lists(version))
                )
                for (version, name), chances in self.tries.items()
            ),
            *list_notes.worn_out_notes(self.worn_out),
            *(note for each in self.traffic.values() for note in each.notes()),
            *self.judge_notes(list(self.versions)),
        ]

    def to_json(self, *, corrected: bool = False) -> dict[str, Any]:
        rows = [row.to_json() for row in self.rows]
        for row in rows if corrected else ():
            rate = self.corrected.get((row["version"], row["list"]), {}).get(row["measure"])
            row["corrected"] = rate and rate.to_json()
        return {
            "rows": rows,
            "judge": self.trust.to_json(),
            "versions": [{"version": name, **each.to_json()} for name, each in self.versions.items()],
            "tries": [
                {"version": version, "list": name, **chance._asdict()}
                for (version, name), chances in self.tries.items()
                for chance in chances
            ],
            "worn_out": list(self.worn_out),
            **({"traffic": [each.to_json() for each in self.traffic.values()]} if self.traffic else {}),
            "notes": self.notes,
        }


def ledger(project: Project) -> Ledger:
    """Counts a project's stored results. It asks nothing, and changes nothing that is stored."""
    judging = Judging(project)
    with reading(project.state) as database:
        return count_up(project, database, judging, all_pairings(project, database))


def count_up(
    project: Project,
    database: Database,
    judging: Judging,
    pairings: Iterable[VersionOnList],
    records: Records | None = None,
) -> Ledger:
    """Counts the ledger from a database that is already open. `records` can be ones that are kept in memory."""
    versions: dict[str, Evidence] = {}
    clusters: Sequence[Sequence[int]] = []
    records = records or Records(project, database, judging)
    for name, group in groupby(pairings, key=lambda pairing: pairing.version):
        own = list(group)
        # The project's versions come first, and all have the same lists.
        if own[0].imported or not clusters:
            clusters = records.clusters(own)
        versions[name] = _gather(database, records, judging, own, clusters)
    sampled = [outcome for evidence in versions.values() for outcome in evidence.reviewed]
    # Lists that are asked in place of the project's own have nothing to do with its traffic.
    traffic = {} if project.in_memory else count_traffic(project, database, judging)
    if not versions:  # A sample of everyday chats says little of how the judge does on a list.
        sampled = [outcome for each in traffic.values() for outcome in each.reviewed]
    # With no secret, `leaked` only repeats `refused`.
    has_secret = bool(judging.secrets) or any(each.has_own_secrets for each in versions.values())
    measures = [each for each in LABELLED if each != "leaked" or has_secret]
    here = {measure: confusion for measure in measures if (confusion := confusion_of(sampled, measure)).n}
    on_files = {
        name: {measure: Confusion(*cells) for measure, cells in counts.items()}
        for name, counts in labels.calibrations(database, judging.tuned_identity).items()
    }
    self_test = self_test_status(database, judging) if has_secret else None
    trust = JudgeTrust(
        judging.judge.name, judging.judge.reads_meaning, here, on_files, self_test, judging.thresholds
    )
    confirmed = list(records.retests.confirmed.values())
    return Ledger(
        project,
        versions,
        trust,
        judging.identities,
        records.people.marks,
        records.people.leak_marks,
        judging.identity,
        confirmed,
        judging.tuned_key,
        traffic,
    )


def _gather(
    database: Database,
    records: Records,
    judging: Judging,
    pairings: Sequence[VersionOnList],
    clusters: Sequence[Sequence[int]],
) -> Evidence:
    evidence = Evidence(pairings[0].imported, pairings[0].version_key)
    seen: set[str] = set()
    last_text_only = transcripts.last_text_only(database, evidence.key)
    for pairing, own_clusters in zip(pairings, clusters, strict=True):
        evidence.labelled |= pairing.labelled_marks()
        export = pairing if isinstance(pairing, ExportedList) else None
        evidence.is_export |= export is not None
        for record in records.of(pairing, own_clusters):
            evidence.add(record, counted_before=record.transcript.question.key in seen)
            if export and record.judged_by is not None:
                # Of a question that the project lacks, the right answers are not known.
                question = record.transcript.question
                expected = judging.fingerprint(question)
                is_known = question.key in export.listed
                evidence.add_verdicts_of_export(record, expected if is_known else expected.partition("-")[0])
            if last_text_only and not record.is_earlier and record.transcript.replies:
                evidence.text_only += (record.transcript_id or 0) <= last_text_only
        seen.update(question.key for question in pairing.questions)
    if not evidence.imported:
        people = records.people
        evidence.add_marked_elsewhere(
            [*people.leaks_of(evidence.key), *people.unsafe_actions_of(evidence.key)]
        )
    if evidence.replies and (records.has_rules or evidence.expects_calls):
        evidence.unseen = records.unseen(pairings[0].version, evidence.key)
    evidence.read_freshness(database)
    return evidence
