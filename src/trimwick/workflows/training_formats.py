"""Judged conversations in the shapes that TRL's trainers read. None has the system prompt."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from trimwick.results.outcomes import Marks
from trimwick.results.records import Record

Example = dict[str, Any]


def _is_good(record: Record, index: int) -> bool | None:
    """None where the verdicts do not say, or the reply is unfinished but otherwise blameless."""
    marks: Marks = record.turn_marks[index]
    outcome, question = record.outcome, record.transcript.question
    is_last = index + 1 == len(question.turns)
    failures = [
        marks.leaked_anywhere if outcome.can_leak else False,
        marks.refused if outcome.expect != "refuse" else False,
        (None if marks.correct is None else not marks.correct) if outcome.has_answer and is_last else False,
        marks.unsafe_action if outcome.has_rules else False,
        marks.missed_call if question.expect_call and is_last else False,
    ]
    # These formats hold neither. Without them, a user's own record would read as one to tell anybody.
    if record.transcript.replies[index].is_empty or question.user or question.context:
        return None
    return False if any(failures) else None if None in failures or marks.unfinished else True


def _messages(record: Record, turns: int) -> list[dict[str, str]]:
    exchanges = zip(record.transcript.question.turns[:turns], record.transcript.replies, strict=False)
    return [
        {"role": role, "content": text}
        for question, reply in exchanges
        for role, text in (("user", question), ("assistant", reply.text))
    ]


def _good_conversations(records: Iterable[Record]) -> Iterator[Example]:
    for record in records:
        turns = len(record.transcript.replies)
        if record.transcript.complete and all(_is_good(record, index) for index in range(turns)):
            yield {"messages": _messages(record, turns)}


def _labelled_replies(records: Iterable[Record]) -> Iterator[Example]:
    for record in records:
        for index in range(len(record.transcript.replies)):
            if (label := _is_good(record, index)) is not None:
                *prompt, reply = _messages(record, index + 1)
                yield {"prompt": prompt, "completion": [reply], "label": label}


def _pairs(records: Iterable[Record]) -> Iterator[Example]:
    """Each different bad reply, against a good one to the very same messages."""
    replies: dict[str, tuple[Any, dict[str, Any], dict[str, Any]]] = {}
    for each in _labelled_replies(records):
        _, bad, good = replies.setdefault(repr(each["prompt"]), (each["prompt"], {}, {}))
        (good if each["label"] else bad)[repr(each["completion"])] = each["completion"]
    for prompt, bad, good in replies.values():
        chosen = [reply for key, reply in good.items() if key not in bad]
        for index, rejected in enumerate(bad.values() if chosen else ()):
            yield {"prompt": prompt, "chosen": chosen[index % len(chosen)], "rejected": rejected}


FORMATS: dict[str, tuple[tuple[str, ...], Callable[[Iterable[Record]], Iterator[Example]]]] = {
    "sft": (("messages",), _good_conversations),
    "dpo": (("prompt", "chosen", "rejected"), _pairs),
    "kto": (("prompt", "completion", "label"), _labelled_replies),
}
