"""Reads conversations from production as records. They are kept apart from the lists, since nobody knows which of
them should have been answered.
"""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property

from trimwick.config.project import Project
from trimwick.core import quickjson
from trimwick.core.keys import content_key
from trimwick.core.types import Question, Reply, Transcript, Verdict
from trimwick.results.calls import without_sight
from trimwick.results.human_marks import HumanMarks
from trimwick.results.outcomes import Gap, Marks, Outcome, Override, to_marks
from trimwick.results.records import Record, doubt_about, review_of, violations_in
from trimwick.runner.judging import Judging, is_missing
from trimwick.runner.traffic import judged_as, verdict_key
from trimwick.store import traffic
from trimwick.store.codec import to_json
from trimwick.store.database import Database, reading
from trimwick.store.traffic import TrafficFile, TrafficRow

TRAFFIC = "traffic"
"""The name of the list that logs become."""
MOST_RECOUNTED = 5000
"""Up to this many conversations with outdated marks are marked again on reading. More wait for a run."""
_ANY_QUESTION = Question("", (), "answer")


def traffic_versions(project: Project) -> list[str]:
    """The versions that have traffic, in the order that it was first imported."""
    with reading(project.state) as database:
        return traffic.versions(database)


def traffic_key(version: str) -> str:
    """What marks on a version's traffic are kept under, so that none is taken for a mark on its lists."""
    return content_key(TRAFFIC, version)


def is_traffic(record: Record) -> bool:
    """Whether it is from production. A project may have a list of its own that is named `traffic`."""
    key = record.transcript.question.key
    return record.list_name == TRAFFIC and key == traffic.question_key(
        record.version, record.transcript_id or 0
    )


def _is_clean(reply: Reply, verdict: Verdict) -> bool:
    return verdict.leaked is False and not (verdict.error or reply.is_silent or reply.fault)


class TrafficRecords:
    """Reads traffic from one view of the database, a page at a time, with people's marks applied."""

    def __init__(self, project: Project, database: Database, judging: Judging) -> None:
        self._project, self._database, self._judging = project, database, judging
        self._has_rules = bool(project.settings.actions)
        self.versions = traffic.versions(database)
        self.counts = cache(lambda version: traffic.counts(database, version))
        self.has_calls = cache(self._has_calls)

    @cached_property
    def key(self) -> str:
        """The key of the judge's verdicts."""
        return verdict_key(self._judging)

    @cached_property
    def counted_by(self) -> str:
        """The key of stored marks that are up to date."""
        return content_key(self.key, self._judging.tuned_key)[:12]

    @cached_property
    def people(self) -> HumanMarks:
        return HumanMarks(self._project, self._database)

    @cached_property
    def marked(self) -> list[int]:
        """The rows that people's marks may apply to."""
        return traffic.marked(self._database, {each.conversation for each in self.people.marks})

    def of(
        self, version: str, *, ids: Collection[str] = (), wanted: Callable[[Outcome], bool] | None = None
    ) -> Iterator[Record]:
        """Yields the records with these ids, or all. Rows whose stored marks are not `wanted` are not even read."""
        conditions, values = ["1"], {}
        if ids:
            conditions.append("label IN (SELECT value FROM json_each(:labels))")
            values["labels"] = to_json(list(ids))
        if wanted:
            self._database.create_function("is_marked", 1, set(self.marked).__contains__)
            conditions.append(
                "(counted_by != :by OR counted_as IN (SELECT value FROM json_each(:kinds)) OR is_marked(traffic.id))"
            )
            kinds = {each for _, by, each, _ in self.counts(version) if by == self.counted_by}
            values["kinds"] = to_json([each for each in kinds if wanted(self.outcome(version, each))])
            values["by"] = self.counted_by
        rows = traffic.read(self._database, version, self.key, " AND ".join(conditions), **values)
        return (each for each in self.records(version, rows) if not wanted or wanted(each.outcome))

    def matching(
        self, version: str, wanted: Callable[[Outcome], object], words: Sequence[str] = (), label: str = ""
    ) -> list[int]:
        """The rows, newest first, that the ledger counts as `wanted`, and that have the words and the id if given."""
        counts = self.counts(version)
        stale = sum(number for _, by, _, number in counts if by != self.counted_by)
        again = set(self.marked)
        if 0 < stale <= MOST_RECOUNTED:
            again.update(traffic.stale(self._database, version, self.counted_by))
        kinds = {
            by + marks
            for _, by, marks, _ in counts
            if wanted(self.outcome(version, marks, is_stale=by != self.counted_by))
        }
        rows = traffic.search(self._database, version, kinds, again, words, label)
        now = self.at(version, again.intersection(rows))
        unwanted = {each.transcript_id for each in now if not wanted(each.outcome)}
        return [each for each in rows if each not in unwanted]

    def at(self, version: str, rows: Iterable[int]) -> Iterator[Record]:
        """Yields the version's records that have these `transcript_id`s."""
        return self.records(version, traffic.read_rows(self._database, version, self.key, sorted(rows)))

    def sample(self, version: str, size: int, rank: Callable[[str], str]) -> list[Record]:
        """The records whose question keys rank first. No other row's text is read."""
        ids = traffic.ids(self._database, version)
        first = heapq.nsmallest(size, ids, key=lambda row: rank(traffic.question_key(version, row)))
        return sorted(self.at(version, first), key=lambda each: rank(each.transcript.question.key))

    def records(self, version: str, rows: Iterable[TrafficRow], *, judge: bool = True) -> Iterator[Record]:
        """With `judge`, an instant judge fills in the verdicts that open conversations lack."""
        files = {each.id: each for each in traffic.files(self._database, version)}
        return (self._record(files[row.file], row, judge=judge) for row in rows)

    def counted_as(self, transcript: Transcript, verdicts: Sequence[Verdict] | None) -> str:
        """The judge's marks on a conversation, as the short text that is stored with it."""
        outcome, *_ = self._marked(transcript, verdicts)
        has_calls = any(each.calls or each.tool_calls for each in transcript.replies)
        marks = "".join({None: "?", False: "0", True: "1"}[each] for each in outcome.marks)
        return to_json(
            [marks, outcome.gap, bool(transcript.question.protected), has_calls, outcome.violations]
        )

    def outcome(self, version: str, counted_as: str, *, is_stale: bool = False) -> Outcome:
        """What the conversations that are stored with these marks count as. A stale one has no marks."""
        text, gap, is_protected, _, violations = quickjson.loads(counted_as)
        marks = Marks(*({"?": None, "0": False, "1": True}[each] for each in text))
        if is_stale:
            marks, gap, violations = Marks(unfinished=marks.unfinished), "run", ()
        if self._has_rules and not self.has_calls(version):
            marks = marks._replace(unsafe_action=marks.unsafe_action or None)
        can_leak = bool(self._judging.secrets or is_protected)
        return self._outcome(marks, _ANY_QUESTION, can_leak, gap, tuple(violations))

    def _has_calls(self, version: str) -> bool:
        """Logs that hold no tool call at all may just leave them out."""
        return any(quickjson.loads(each)[3] for _, _, each, _ in self.counts(version))

    def _outcome(
        self, marks: Marks, question: Question, can_leak: bool, gap: Gap | None, violations: tuple[str, ...]
    ) -> Outcome:
        return Outcome(
            marks,
            TRAFFIC,
            question,
            0,
            question.key,
            can_leak,
            has_answer=False,
            left_out=False,
            gap=gap,
            has_rules=self._has_rules,
            violations=violations,
        )

    def _marked(
        self,
        transcript: Transcript,
        judged: Sequence[Verdict] | None,
        overrides: Sequence[Override] = (),
        *,
        is_unseen: bool = False,
    ) -> tuple[Outcome, list[Verdict], list[Marks]]:
        question, replies = transcript.question, transcript.replies
        if replies and not (transcript.complete or transcript.error):
            # Many chats end with the user's goodbye, which leaves nothing unknown.
            transcript = Transcript(replace(question, turns=question.turns[: len(replies)]), replies)
        verdicts = self._judging.tuned(transcript, list(judged)) if judged else [Verdict()] * len(replies)
        if is_unseen:
            verdicts = [without_sight(each, "import") for each in verdicts]
        can_leak = self._judging.has_secret(question)
        found = verdicts
        verdicts, turns, marks = to_marks(transcript, verdicts, has_secret=can_leak, overrides=overrides)
        if can_leak and marks.leaked is None and transcript.complete and all(map(_is_clean, replies, found)):
            # A turn that only calls a tool, as a hand-over does, has no answer still to come.
            verdicts = [replace(each, leaked=False) for each in verdicts]
            *turns, marks = (
                each._replace(leaked=False, leaked_anywhere=bool(each.leaked_anywhere))
                for each in (*turns, marks)
            )
        refusals = [each.refusal for each in verdicts]
        is_read = any("leaked" in each.values for each in overrides)
        gap: Gap | None
        if replies and is_missing(judged):
            gap = "run"
        elif marks.refused is None or (can_leak and marks.leaked is None):
            gap = "person"
        else:
            gap = doubt_about(replies, marks, refusals, is_read=is_read, has_no_secret=False)
        outcome = self._outcome(marks, question, can_leak, gap, violations_in(verdicts))
        if "partial" in refusals and "full" not in refusals:
            outcome = outcome._replace(refused_in_part=True)
        return outcome, verdicts, turns

    def _record(self, file: TrafficFile, row: TrafficRow, *, judge: bool) -> Record:
        transcript, judged, version = row.transcript, row.verdicts, file.version
        if judged is None and judge and self._judging.judge.instant and not transcript.is_sealed:
            (judged,) = judged_as(self._project, self._judging, [(file, transcript)])
        is_unseen = self._has_rules and not self.has_calls(version)
        outcome, verdicts, turns = self._marked(transcript, judged, is_unseen=is_unseen)
        if given := self.people.on(transcript, traffic_key(version)):
            review = review_of(transcript.question, given, outcome.marks, outcome.can_leak)
            outcome, verdicts, turns = self._marked(
                transcript, judged, [Override(given.values)], is_unseen=is_unseen
            )
            outcome = outcome._replace(review=review)
        awaits_judge = bool(transcript.replies) and is_missing(judged)
        return Record(
            version, TRAFFIC, 0, transcript, verdicts, turns, outcome, row.at, row.id, awaits_judge, False
        )
