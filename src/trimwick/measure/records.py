"""The one way to read results: a record for each conversation of today's versions and questions."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from trimwick.core.errors import TrimwickError
from trimwick.core.keys import content_key
from trimwick.core.nouns import Question, Transcript, Verdict
from trimwick.core.project import Project
from trimwick.measure.judging import Judging, is_missing
from trimwick.measure.outcomes import (
    Marks,
    Outcome,
    conversation_marks,
    label_marks,
    reply_marks,
    settle,
)
from trimwick.measure.plan import Pairing, read_questions, sampled
from trimwick.measure.versions import Assistant
from trimwick.store import imports, labels, runs, transcripts
from trimwick.store.database import Database
from trimwick.store.transcripts import Stored

_log = logging.getLogger("trimwick")


class Record(NamedTuple):
    version: str
    list_name: str
    repeat: int
    transcript: Transcript
    verdicts: Sequence[Verdict]
    """One for each reply."""
    turn_marks: Sequence[Marks]
    outcome: Outcome
    asked_at: float | None
    """None if it was never asked."""
    transcript_id: int | None
    awaits_judge: bool
    has_imported_labels: bool


def all_pairings(project: Project, database: Database) -> list[Pairing]:
    lists = {name: read_questions(project, name) for name in project.settings.lists}
    keys = {name: Assistant.of(project, name).key(database) for name in project.settings.versions}
    pairings = pair(keys, lists) + imported_pairings(project, database)
    if not pairings:
        raise TrimwickError(
            f"{project.file or project.folder.resolve()}: nothing to read: no versions with lists, and no imported "
            "replies. Start with `trimwick init` or `trimwick import FILE`, or name a project with --project."
        )
    return pairings


def pair(keys: dict[str, str], lists: dict[str, list[Question]]) -> list[Pairing]:
    return [
        Pairing(version, key, name, questions)
        for version, key in keys.items()
        for name, questions in lists.items()
    ]


def imported_pairings(project: Project, database: Database) -> list[Pairing]:
    groups: dict[tuple[str, str], dict[str, list[imports.Imported]]] = {}
    for each in imports.current(database):
        groups.setdefault((each.version, each.version_key), {}).setdefault(each.question.expect, []).append(
            each
        )
    pairings = []
    for (version, key), lists in groups.items():
        if version in project.settings.versions:
            _log.warning("The imported version %r is hidden by the project's version of that name.", version)
            continue
        for name, rows in sorted(lists.items()):
            given = {each.question.key: each.labels for each in rows if any(each.labels)}
            pairings.append(Pairing(version, key, name, [each.question for each in rows], True, given))
    return pairings


def records(
    database: Database, judging: Judging, pairing: Pairing, clusters: Sequence[int] = ()
) -> Iterator[Record]:
    """All that is stored, and an unknown for each conversation that the last run meant to hold and did not.

    `clusters` has one for each question. Only a reader that wants ranges needs to give them.
    """
    scope = runs.scope(database, pairing.version_key, pairing.list_name)
    in_scope = sampled(pairing.questions, scope)
    marked = {} if pairing.labels else labels.latest(database)
    found = transcripts.current(database, pairing.version_key, pairing.questions)
    for (question, stored), cluster in zip(found, clusters or range(len(pairing.questions)), strict=True):
        expected = range(scope.repeats if question.key in in_scope else 0)
        repeats = sorted(
            {*expected, *(repeat for repeat, each in stored.items() if each.transcript.complete)}
        )
        covered = judging.is_covered_by_labels(pairing, question)
        for repeat in repeats or [0]:
            each = stored.get(repeat) if repeats else None
            judged = judging.verdicts(each) if each and not covered else []
            slots = label_slots(judging, each.id, question) if each and marked else {}
            marks = {mark: marked[slot] for mark, slot in slots.items() if slot in marked}
            yield _record(
                judging, pairing, question, repeat, each, judged, marks, cluster=cluster, left_out=not repeats
            )


def label_slots(judging: Judging, transcript_id: int, question: Question) -> dict[str, labels.Slot]:
    """The marks that a person can give. Each holds only while what it was marked against stays the same."""
    contexts = {
        "refusal": "any",
        "leaked": (judging.secrets or question.claims) and content_key(judging.secrets_key, question.claims),
        "correct": question.answers and content_key(question.answers),
    }
    return {mark: (transcript_id, mark, str(context)) for mark, context in contexts.items() if context}


def _record(
    judging: Judging,
    pairing: Pairing,
    question: Question,
    repeat: int,
    stored: Stored | None,
    judged: list[Verdict] | None,
    marked: Mapping[str, labels.Label],
    *,
    cluster: int,
    left_out: bool,
) -> Record:
    transcript = stored.transcript if stored else Transcript(question)
    imported = pairing.labels.get(question.key, ())
    has_secret = bool(judging.secrets or question.claims or any("leaked" in label for label in imported))
    verdicts = judged or [Verdict()] * len(transcript.replies)
    if imported:
        verdicts = list(_with_labels(verdicts, imported))
    verdicts = [settle(*turn) for turn in zip(transcript.replies, verdicts, strict=True)]
    turn_marks = [
        reply_marks(question, reply, verdict, has_secret=has_secret)
        for reply, verdict in zip(transcript.replies, verdicts, strict=True)
    ]
    refusals = [verdict.refusal for verdict in verdicts]
    outcome = Outcome(
        marks=conversation_marks(transcript, turn_marks),
        list_name=pairing.list_name,
        question=question,
        repeat=repeat,
        cluster=cluster,
        can_leak=has_secret or question.expect == "refuse",
        has_answer=bool(question.answers) or any(label.get("correct") is not None for label in imported),
        left_out=left_out,
        refused_in_part="partial" in refusals and "full" not in refusals,
        label=label_marks(question, marked, has_secret=has_secret) if marked else None,
    )
    return Record(
        version=pairing.version,
        list_name=pairing.list_name,
        repeat=repeat,
        transcript=transcript,
        verdicts=verdicts,
        turn_marks=turn_marks,
        outcome=outcome,
        asked_at=stored.asked_at if stored else None,
        transcript_id=stored.id if stored else None,
        awaits_judge=is_missing(judged),
        has_imported_labels=bool(imported),
    )


def _with_labels(verdicts: Iterable[Verdict], imported: imports.Labels) -> Iterator[Verdict]:
    for verdict, label in zip(verdicts, imported, strict=True):
        evidence = {mark: words for mark, words in verdict.evidence.items() if mark not in label}
        yield replace(verdict, **label, evidence=evidence)
