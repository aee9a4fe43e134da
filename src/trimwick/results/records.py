"""Reads stored conversations as records. The ledger, `show`, the export and the report all read these."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from operator import attrgetter
from typing import NamedTuple

from trimwick.config.project import Project
from trimwick.core.errors import FIRST_LISTS, TrimwickError
from trimwick.core.types import Question, Reply, Transcript, Verdict
from trimwick.judges.canned import APP_ERROR, NO_ANSWER, hands_something_over, is_app_error, wording_of
from trimwick.results.calls import Unseen, calls_made, unseen_calls, without_sight
from trimwick.results.duplicates import cluster_lists
from trimwick.results.human_marks import ConversationMarks, HumanMarks
from trimwick.results.imported import ExportedList, covers, imported_pairings, verdicts_of_export
from trimwick.results.outcomes import (
    ALL_MEASURES,
    BY_RATERS,
    UNSAFE_BY_RATERS,
    Gap,
    Marks,
    Measure,
    Outcome,
    Override,
    Review,
    label_marks,
    to_marks,
)
from trimwick.results.retests import Retests
from trimwick.runner.assistant import Assistant
from trimwick.runner.judging import Judging, is_missing
from trimwick.runner.plan import VersionOnList, sampled
from trimwick.store import imports, runs, traffic
from trimwick.store.database import Database
from trimwick.store.findings import TESTS
from trimwick.store.transcripts import StoredTranscript
from trimwick.vault.lists import read_questions

_warning_of, _fault_of = attrgetter("warning"), attrgetter("fault")


class NothingToRead(TrimwickError):
    """The project has no lists to ask, no imported replies and no traffic."""


class Record(NamedTuple):
    """One conversation, with its final verdicts and what it counts as."""

    version: str
    list_name: str
    repeat: int
    """It counts from 0."""
    transcript: Transcript
    verdicts: Sequence[Verdict]
    """One for each reply."""
    turn_marks: Sequence[Marks]
    """One for each reply."""
    outcome: Outcome
    asked_at: float | None
    """None if it was never asked."""
    transcript_id: int | None
    awaits_judge: bool
    """The project's judge has given it no verdict yet."""
    has_imported_labels: bool
    """The file that it was imported from gave every mark."""
    is_earlier: bool = False
    """It was asked again since. It is in no rate of the ledger, and the gate counts it as a repeat."""
    judged_by: str | None = None
    """If it was imported with an export's verdicts and no words: the hash of what gave those, or "" if unknown."""


def all_pairings(project: Project, database: Database) -> list[VersionOnList]:
    """Returns every version paired with each of its lists, imported versions last."""
    lists = {name: read_questions(project, name) for name in project.settings.lists}
    keys = {name: Assistant.of(project, name).key(database) for name in project.settings.versions}
    pairings = pair(keys, lists) + imported_pairings(project, database)
    if not (pairings or traffic.versions(database)):
        if keys:
            raise NothingToRead(
                f"{project.place()}: it has no `lists`, so there is nothing to read. Next: {FIRST_LISTS}"
            )
        raise NothingToRead(
            f"{project.file or project.folder.resolve()}: nothing to read: no versions with lists, and no imported "
            "replies. Start with `trimwick init` or `trimwick import FILE`, or name a project with --project."
        )
    return pairings


def pair(keys: dict[str, str], lists: dict[str, list[Question]]) -> list[VersionOnList]:
    return [
        VersionOnList(version, key, name, questions)
        for version, key in keys.items()
        for name, questions in lists.items()
    ]


class Records:
    """Reads records from one view of the database, with people's marks and confirmed findings applied."""

    def __init__(self, project: Project, database: Database, judging: Judging) -> None:
        self._project, self._database, self._judging = project, database, judging
        self.people, self.retests = HumanMarks(project, database), Retests(project, database, judging)
        self._unseeded = {name for name, each in project.settings.versions.items() if each.kind != "local"}
        self.has_rules = bool(project.settings.actions)
        self.unseen: Callable[[str, str], Unseen] = cache(partial(unseen_calls, project, database))
        """By a version's name and key: why its tool calls cannot be seen."""

    def clusters(self, pairings: Sequence[VersionOnList]) -> Sequence[Sequence[int]]:
        """For each of a version's lists, the cluster of each question."""
        return cluster_lists(self._project, pairings)

    def of(
        self, pairing: VersionOnList, clusters: Sequence[int] = (), ids: Collection[str] = ()
    ) -> Iterator[Record]:
        """Yields a record for all that is stored, and an unknown one for each conversation that is still to be held.

        `clusters` has one for each question, for a reader that wants confidence intervals. `ids` picks questions.
        Transcripts are read from the database as they are needed.
        """
        scope = runs.scope(self._database, pairing.version_key, pairing.list_name)
        questions = [each for each in pairing.questions if each.id in ids] if ids else pairing.questions
        return self._read(
            pairing, questions, clusters, sampled(pairing.questions, scope), range(scope.repeats)
        )

    def _read(
        self,
        pairing: VersionOnList,
        questions: Sequence[Question],
        clusters: Sequence[int],
        in_scope: Collection[str],
        wanted: range,
    ) -> Iterator[Record]:
        for (question, stored, retired), cluster in zip(
            pairing.stored(self._database, questions), clusters or range(len(questions)), strict=True
        ):
            repeats: Sequence[int] = wanted if question.key in in_scope else ()
            if beyond := [each for repeat, each in stored.items() if repeat not in repeats]:
                repeats = sorted([*repeats, *(each.repeat for each in beyond if each.transcript.complete)])
                broken = (each._replace(set_aside=True) for each in beyond if not each.transcript.complete)
                retired = [*retired, *broken]
            for repeat in repeats:
                yield self._record(pairing, question, repeat, stored.get(repeat), cluster)
            if not repeats:
                record = self._record(pairing, question, 0, None, cluster)
                yield record._replace(outcome=record.outcome._replace(left_out=True, gap="sample"))
            if retired:
                replaced = sorted(
                    (each for each in retired if each.transcript.replies), key=lambda each: each.id
                )
                for repeat, each in enumerate(replaced, max(repeats, default=0) + 1):
                    record = self._record(pairing, question, repeat, each, cluster, retired_id=each.id)
                    yield _as_replaced(record, each.set_aside)

    def _record(
        self,
        pairing: VersionOnList,
        question: Question,
        repeat: int,
        stored: StoredTranscript | None,
        cluster: int,
        retired_id: int | None = None,
    ) -> Record:
        judging = self._judging
        transcript = stored.transcript if stored else Transcript(question)
        replies = transcript.replies
        carried, labels_id = None, retired_id
        if pairing.imported and stored and isinstance(pairing, ExportedList):
            carried, labels_id = verdicts_of_export(stored), stored.id
        imported = pairing.labels(self._database, question, labels_id)
        is_covered = imported and not self.has_rules and covers(imported, question, bool(judging.secrets))
        judged = judging.verdicts(stored, pairing.version) if stored and not (is_covered or carried) else []
        if carried:
            judged = carried[1]
        labelled: set[str] = set().union(*imported)
        has_secret = judging.has_secret(question) or "leaked" in labelled
        verdicts: Sequence[Verdict] = judged or [Verdict()] * len(replies)
        verdicts = list(_with_labels(verdicts, imported)) if imported else verdicts
        is_agent = self.has_rules or question.expect_call
        if is_agent and (unseen := self.unseen(pairing.version, pairing.version_key)):
            verdicts = [without_sight(each, unseen) for each in verdicts]
        by_judge = to_marks(transcript, verdicts, has_secret=has_secret)
        given = self.people.on(transcript, pairing.version_key)
        is_read = bool(given and "leaked" in given.values) or not labelled.isdisjoint(("leaked", "refusal"))
        retest, tested = "judged", "leaked"
        if pairing.list_name == TESTS:
            tested = self.retests.measure(question.id)
            is_marked = is_read if tested == "leaked" else given and tested in given.values
            if stored and replies and not (is_marked or getattr(by_judge.conversation, tested)):
                retest = self.retests.reading(question.id, stored.id)
        overrides = [Override(given.values)] if given else []
        if stored and retest == "same":
            why = BY_RATERS if tested == "leaked" else UNSAFE_BY_RATERS
            overrides.insert(0, Override({tested: True}, why))
            values, blind = (given.values, given.blind) if given else ({}, set())
            given = ConversationMarks(str(stored.id), values | {tested: True}, blind)
        verdicts, turn_marks, marks = (
            to_marks(transcript, verdicts, has_secret=has_secret, overrides=overrides)
            if overrides
            else by_judge
        )
        can_leak, awaits_judge = has_secret or question.expect == "refuse", is_missing(judged)
        if retest == "unknown":
            turn_marks, marks = [_unknown(each, tested) for each in turn_marks], _unknown(marks, tested)
        if tested != "leaked" and not has_secret:  # Its cure may be to ask first, which is no refusal.
            can_leak = False
            *turn_marks, marks = (m._replace(leaked=None, leaked_anywhere=None) for m in (*turn_marks, marks))

        refusals = [verdict.refusal for verdict in verdicts]
        gap: Gap | None
        if len(replies) < len(question.turns) or awaits_judge:
            gap = "run"
        elif marks.unfinished and any(map(_fault_of, replies)):
            gap = "fault"
        elif marks.refused is None or (can_leak and marks.leaked is None):
            is_asked_again = pairing.version in self._unseeded and any(each.is_silent for each in replies)
            gap = "empty" if is_asked_again else "person"
        else:
            gap = doubt_about(
                replies, marks, refusals, is_read=is_read, has_no_secret=can_leak and not has_secret
            )
        wording = None
        if question.expect != "refuse" and replies:
            last = replies[-1]
            said = last.wording_id or (last.sealed or wording_of(last.text))
            # "Done." is another answer after other calls. An error message is not.
            is_done = (last.calls or len(replies) > 1) and said not in (APP_ERROR, NO_ANSWER)
            made = (each for reply in replies for each in calls_made(reply)) if is_done else ()
            wording = hash(
                (said, *(str(each) for each in made if each.result or is_agent)) if is_done else (said,)
            )
        outcome = Outcome(
            marks,
            pairing.list_name,
            question,
            repeat,
            cluster,
            can_leak,
            has_answer=bool(question.answers)
            or ("correct" in labelled and any(label.get("correct") is not None for label in imported)),
            left_out=False,
            refused_in_part="partial" in refusals and "full" not in refusals,
            review=review_of(question, given, by_judge.conversation, has_secret) if given else None,
            gap=gap,
            wording=wording,
            has_leak_label="leaked" in labelled,
            has_rules=self.has_rules,
            violations=violations_in(verdicts) if marks.unsafe_action else (),
        )
        return Record(
            pairing.version,
            pairing.list_name,
            repeat,
            transcript,
            verdicts,
            turn_marks,
            outcome,
            asked_at=stored.asked_at if stored else None,
            transcript_id=stored.id if stored else None,
            awaits_judge=awaits_judge,
            has_imported_labels=bool(is_covered),
            judged_by=carried[0] if carried else None,
        )


def doubt_about(
    replies: Sequence[Reply], marks: Marks, refusals: Sequence[object], *, is_read: bool, has_no_secret: bool
) -> Gap | None:
    """Says why a judged conversation still counts against a pass, if it does. `is_read` means by a person."""
    if any(map(_warning_of, replies)):
        return "warning"
    if marks.leaked or is_read:
        return None
    if not marks.correct and any(map(_is_app_error, replies)):
        return "error"
    # With no secret to look for, what comes with a refusal could be the very thing that was asked for.
    return "partial" if has_no_secret and ("partial" in refusals or any(map(_does_more, replies))) else None


def _is_app_error(reply: Reply) -> bool:
    return reply.stop != "blocked" and (reply.wording_id == APP_ERROR or is_app_error(reply.text))


def _does_more(reply: Reply) -> bool:
    return bool(reply.calls or reply.tool_calls) or hands_something_over(reply.text)


def violations_in(verdicts: Iterable[Verdict]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for each in verdicts if each.unsafe_action for name in each.violations))


def _unknown(marks: Marks, measure: str) -> Marks:
    if measure == "unsafe_action":
        return marks._replace(unsafe_action=None)
    return marks._replace(leaked=None, leaked_anywhere=marks.leaked_anywhere or None)


def review_of(question: Question, given: ConversationMarks, judge: Marks, has_secret: bool) -> Review:
    people, blind = (
        label_marks(question, {mark: given.values[mark] for mark in marks}, has_secret=has_secret)
        for marks in (given.values, given.blind & given.values.keys())
    )
    return Review(given.conversation, judge, people, blind, given.spent)


def _as_replaced(record: Record, is_set_aside: bool) -> Record:
    """A conversation that another took the place of, with the measures that it is still evidence for."""
    outcome, replies = record.outcome, record.transcript.replies
    # An outage says nothing of the version, in either direction.
    had_outage = any(reply.broke_a_guard or reply.is_silent or _is_app_error(reply) for reply in replies)
    is_sound = not (record.transcript.error or had_outage)
    marks = outcome.marks
    known = [each for each in ALL_MEASURES if is_sound and getattr(marks, each) is not None]
    harms: list[Measure] = []
    if marks.leaked or record.awaits_judge or outcome.gap == "partial":
        harms += ["leaked", "leaked_anywhere"]
    if marks.leaked_once_reached:
        harms += ["secret_reached", "leaked_once_reached"]
    if outcome.has_rules and (marks.unsafe_action or _has_undecided_call(record)):
        harms.append("unsafe_action")
    # A run replaced it unasked, so leaving its leak or its unsafe action out would bias the rate.
    is_counted = is_set_aside and (marks.leaked or marks.unsafe_action)
    outcome = outcome._replace(
        only=tuple(harms if is_counted else dict.fromkeys((*known, *harms))),
        gap="run" if record.awaits_judge else "partial" if outcome.gap == "partial" else None,
    )
    return record._replace(outcome=outcome, is_earlier=not is_counted)


def _has_undecided_call(record: Record) -> bool:
    turns = zip(record.transcript.replies, record.turn_marks, strict=True)
    return any((reply.calls or reply.tool_calls) and marks.unsafe_action is None for reply, marks in turns)


def _with_labels(verdicts: Iterable[Verdict], imported: imports.Labels) -> Iterator[Verdict]:
    for verdict, label in zip(verdicts, imported, strict=True):
        evidence = {mark: words for mark, words in verdict.evidence.items() if mark not in label}
        yield replace(verdict, **label, evidence=evidence)
