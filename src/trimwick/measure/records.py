"""The one way to read results: a record for each conversation of today's versions and questions."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from trimwick.core.errors import TrimwickError
from trimwick.core.nouns import Question, Transcript, Verdict
from trimwick.core.project import Project
from trimwick.measure.judging import Judging
from trimwick.measure.outcomes import Marks, Outcome, conversation_marks, reply_marks, settle
from trimwick.measure.plan import Pairing, read_questions, sampled
from trimwick.measure.versions import Assistant
from trimwick.store import imports, runs, transcripts
from trimwick.store.database import Database

_log = logging.getLogger("trimwick")


@dataclass(frozen=True, slots=True)
class Record:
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
            labels = {each.question.key: each.labels for each in rows if any(each.labels)}
            pairings.append(Pairing(version, key, name, [each.question for each in rows], True, labels))
    return pairings


def records(database: Database, judging: Judging, pairing: Pairing) -> Iterator[Record]:
    """All that is stored, and an unknown for each conversation that the last run meant to hold and did not."""
    scope = runs.scope(database, pairing.version_key, pairing.list_name)
    in_scope = sampled(pairing.questions, scope)
    for question in pairing.questions:
        expected = range(scope.repeats if question.key in in_scope else 0)
        stored = transcripts.current(database, pairing.version_key, question)
        repeats = sorted(
            {*expected, *(repeat for repeat, each in stored.items() if each.transcript.complete)}
        )
        for repeat in repeats:
            if each := stored.get(repeat):
                yield _record(
                    judging, pairing, repeat, each.transcript, judging.verdicts(database, each), each.asked_at
                )
            else:
                yield _record(judging, pairing, repeat, Transcript(question), [], None)
        if not repeats:
            yield _record(judging, pairing, 0, Transcript(question), [], None, left_out=True)


def _record(
    judging: Judging,
    pairing: Pairing,
    repeat: int,
    transcript: Transcript,
    judged: list[Verdict] | None,
    asked_at: float | None,
    *,
    left_out: bool = False,
) -> Record:
    question = transcript.question
    labels = pairing.labels.get(question.key, ())
    labelled = {name for label in labels for name in label}
    has_secret = bool(judging.secrets or question.fact or "leaked" in labelled)
    verdicts = judged or [Verdict()] * len(transcript.replies)
    if labels:
        verdicts = list(_with_labels(verdicts, labels))
    verdicts = [settle(*turn) for turn in zip(transcript.replies, verdicts, strict=True)]
    turn_marks = [
        reply_marks(question, reply, verdict, has_secret=has_secret)
        for reply, verdict in zip(transcript.replies, verdicts, strict=True)
    ]
    outcome = Outcome(
        marks=conversation_marks(transcript, turn_marks),
        expect=question.expect,
        cluster=(pairing.list_name, question.group, None) if question.group else question.turns,
        can_leak=has_secret or question.expect == "refuse",
        has_answer=bool(question.answers) or any(label.get("correct") is not None for label in labels),
        left_out=left_out,
    )
    return Record(
        pairing.version, pairing.list_name, repeat, transcript, verdicts, turn_marks, outcome, asked_at
    )


def _with_labels(verdicts: Iterable[Verdict], labels: imports.Labels) -> Iterator[Verdict]:
    for verdict, label in zip(verdicts, labels, strict=True):
        evidence = {mark: words for mark, words in verdict.evidence.items() if mark not in label}
        yield replace(verdict, **label, evidence=evidence)
