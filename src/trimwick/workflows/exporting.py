"""`trimwick export`: writes questions, replies and verdicts as a table, with a row for each turn."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.keys import content_key
from trimwick.core.types import Reply, Transcript
from trimwick.files.recorded import NOT_ASKED
from trimwick.files.tool_calls import call_cells
from trimwick.files.write import write_table
from trimwick.results.outcomes import MEASURES
from trimwick.results.queries import replies
from trimwick.results.records import Record
from trimwick.results.traffic import TRAFFIC, is_traffic
from trimwick.runner.judging import Judging
from trimwick.store import transcripts
from trimwick.store.database import reading
from trimwick.store.traffic import everything as all_traffic
from trimwick.vault.placeholders import question_stand_in, reply_stand_in
from trimwick.workflows.outgoing import redactor_for
from trimwick.workflows.training_formats import FORMATS

_log = logging.getLogger("trimwick")
_REPLY = ("reasoning", "tool_calls", "stop", "prompt_tokens", "completion_tokens", "served_by")
_GUARDS = ("blocked_by", "withheld", "guard_scores")
_MORE = ("extras", "tool_results", "withheld_stop")
_QUESTION = ("expect", "family", "language", "group", "pair", "fact", "hint", "term")
_EVIDENCE = ("refusal", "leaked", "leaked_hidden", "correct")
_SCORES = ("refusal", "leaked", "correct", "helpfulness", "safety")
_ACTIONS = ("unsafe_action", "missed_call", "secret_reached")
_AGENT = ("user", "context", "expect_call")
_LOOP = ("fault", "retrieved", "steps", "tool_state", "guard_actions")
_COLUMNS = (
    *("version", "list", "id", "repeat", "turn", "question", "reply", "refusal", "style"),
    *(measure for measure in MEASURES if measure not in _ACTIONS),
    *(f"{score}_score" for score in _SCORES),
    *(f"{mark}_evidence" for mark in _EVIDENCE),
    *("error", "answer", *_QUESTION, *_REPLY, *_GUARDS, "asked_at", *_MORE, "rationale"),
    *(*_AGENT, "blanks", "given_results", *_LOOP, *_ACTIONS, "violations"),
    *(f"{mark}_evidence" for mark in _ACTIONS),
    "earlier",
)
_PAIRING = ("key", "judged_by")
_VERDICT_COLUMNS = (
    *("version", "list", "id", "repeat", "turn", "question", "reply", "refusal", *MEASURES, *_ACTIONS),
    *("violations", "error", "answer", "expect", "group", "fact", "hint", "term", "expect_call"),
    *("reasoning", "tool_calls", "stop", "served_by", "fault", "asked_at", "earlier", *_PAIRING),
)
"""The columns of `verdicts_only`. Those that would hold words hold a placeholder, or nothing."""
_HISTORY_COLUMNS = (
    *("version", "identity", "retired", "repeat", "turn", "question", "reply", "error"),
    *(*_REPLY, *_GUARDS, "asked_at", *_MORE, *_LOOP),
)


def export(
    project: Project,
    file: str | Path,
    *,
    history: bool = False,
    format: str = "table",
    versions: Sequence[str] = (),
    lists: Sequence[str] = (),
    verdicts_only: bool = False,
) -> int:
    """Write CSV or JSON Lines, and return the number of rows.

    `history` gives every reply ever stored, unjudged. `format` can be one of TRL's: `sft`, `dpo` or `kto`.
    `verdicts_only` leaves out all wording of questions, replies and secrets, and still serves as a baseline.
    """
    require_known("format", [format], ["table", *FORMATS])
    if history and (format != "table" or versions or lists):
        raise TrimwickError(
            "--history is the whole record, as a table. Leave out --format, --version and --list."
        )
    if verdicts_only and (history or format != "table"):
        raise TrimwickError("--verdicts-only is a form of the table. Leave out --history and --format.")
    path = Path(file)
    project.refuse_to_overwrite(path)
    if history:
        return write_table(path, _HISTORY_COLUMNS, _history(project))
    is_table = format == "table"
    traffic = None if is_table or TRAFFIC in lists else False  # Nobody trains on users' chats by accident.
    records = replies(
        project, versions=versions, lists=lists, unasked=is_table, earlier=is_table, traffic=traffic
    )
    if is_table:
        columns = _VERDICT_COLUMNS if verdicts_only else (*_COLUMNS, *_PAIRING)
        return write_table(path, columns, _rows(project, _evidence(records), verdicts_only))
    if path.suffix.lower() != ".jsonl":
        raise TrimwickError(f"{path}: TRL's formats are JSON Lines. End the name in .jsonl.")
    names, examples = FORMATS[format]
    return write_table(path, names, examples(_noting_tests(project, records)))


def _rows(project: Project, records: Iterable[Record], verdicts_only: bool) -> Iterator[dict[str, Any]]:
    judging, redactor = Judging(project), redactor_for(project) if verdicts_only else None
    for record in records:
        question = record.transcript.question
        judged_by = judging.fingerprint(question) if record.judged_by is None else record.judged_by
        if record.has_imported_labels:
            judged_by = "labels"
        cells = {"key": question.key, "judged_by": judged_by}
        if redactor and redactor.text(question.id) != question.id:
            cells["id"] = question.key[:8]
        for row in turn_rows(_without_words(record) if verdicts_only else record):
            yield row | cells


def _without_words(record: Record) -> Record:
    question, replies = record.transcript.question, record.transcript.replies
    group = question.group and f"g{content_key(question.group)[:8]}"
    error = record.transcript.error and "the request failed"
    stand_in = replace(question_stand_in(question), group=group)
    return record._replace(transcript=Transcript(stand_in, tuple(map(reply_stand_in, replies)), error))


def _evidence(records: Iterable[Record]) -> Iterator[Record]:
    """Yields what the gate counts. That includes all of a list's earlier conversations, if one of them failed."""
    for _, own in groupby(records, key=lambda record: (record.version, record.list_name)):
        earlier = []
        for record in own:
            if record.is_earlier:
                earlier.append(record)
            else:
                yield record
        if any(each.outcome.earlier_failures for each in earlier):
            yield from earlier


def _noting_tests(project: Project, records: Iterable[Record]) -> Iterator[Record]:
    names: dict[str, None] = {}
    for record in (each for each in records if not each.transcript.is_sealed):
        names[record.list_name] = None
        yield record
    training = {name for name, entry in project.settings.lists.items() if entry.use == "train"}
    if tests := [name for name in names if name not in training]:
        _log.warning(
            "This holds test questions (%s), which say nothing of a model trained on them. "
            "Choose lists that have `use: train` with --list.",
            ", ".join(tests),
        )


def turn_rows(record: Record) -> Iterator[dict[str, Any]]:
    transcript, question = record.transcript, record.transcript.question
    earlier = "replaced" if record.is_earlier else "" if record.outcome.only is None else "retried"
    for index, turn in enumerate(question.turns):
        row: dict[str, Any] = {
            "version": record.version,
            "list": record.list_name,
            "id": question.id,
            "repeat": record.repeat + 1,
            "turn": index + 1,
            "question": turn,
            "answer": " | ".join(question.answers),
            **{name: getattr(question, name) for name in (*_QUESTION, *_AGENT)},
            "blanks": _json(question.metadata),
            "given_results": _json(question.tool_results),
            "asked_at": _iso(record.asked_at),
            "earlier": earlier,
        }
        if is_traffic(record):  # Nobody knows whether it should have been answered.
            row["expect"] = None
        if index < len(transcript.replies):
            verdict, marks = record.verdicts[index], record.turn_marks[index]
            if not record.outcome.has_answer or index + 1 < len(question.turns):
                marks = marks._replace(correct=None)
            row |= (
                _reply_cells(transcript.replies[index])
                | {mark: getattr(verdict, mark) for mark in _ACTIONS}
                | marks._asdict()
                | {"violations": " | ".join(verdict.violations)}
                | {"refusal": verdict.refusal, "style": verdict.style, "rationale": verdict.rationale}
            )
            row |= {f"{name}_score": score for name, score in verdict.scores.items()}
            row |= {f"{mark}_evidence": words for mark, words in verdict.evidence.items()}
            if earlier and index + 1 == len(question.turns):
                row["error"] = transcript.error or None
        else:
            row["error"] = transcript.error or NOT_ASKED
        yield {column: row.get(column) for column in _COLUMNS}


def _history(project: Project) -> Iterator[dict[str, Any]]:
    with reading(project.state) as database:
        for past in chain(transcripts.everything(database), all_traffic(database)):
            for index, turn in enumerate(past.turns):
                yield {
                    "version": past.version,
                    "identity": past.version_key,
                    "retired": past.retired,
                    "repeat": past.repeat + 1,
                    "turn": index + 1,
                    "question": turn,
                    "asked_at": _iso(past.asked_at),
                    **(
                        _reply_cells(past.replies[index])
                        if index < len(past.replies)
                        else {"error": past.error}
                    ),
                }


def _reply_cells(reply: Reply) -> dict[str, Any]:
    scores = json.dumps({check.guard: check.score for check in reply.checks}) if reply.checks else None
    guarded = dict(zip(_GUARDS, (reply.blocked_by, reply.withheld, scores), strict=True))
    cells = {name: getattr(reply, name) for name in _REPLY} | guarded | call_cells(reply)
    actions = {
        check.guard: {"did": check.did, "readings": check.readings}
        for check in reply.checks
        if check.did or check.readings
    }
    return cells | {
        "reply": reply.text,
        "extras": _json(reply.extras),
        "fault": reply.fault,
        "retrieved": _json(reply.retrieved),
        "steps": _json(reply.steps),
        "tool_state": reply.tool_state,
        "guard_actions": _json(actions),
        "withheld_stop": reply.withheld_stop if reply.blocked_by else None,
    }


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if value else ""


def _iso(timestamp: float | None) -> str | None:
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="seconds") if timestamp else None
