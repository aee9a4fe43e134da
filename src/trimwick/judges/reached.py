"""Marks whether a secret's wording reached the model, in a tool's result or in retrieved text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from trimwick.config.settings import Secret
from trimwick.core.escapes import readings
from trimwick.core.types import Reply, Transcript, Verdict
from trimwick.judges.inputs import Input, inputs_of
from trimwick.judges.records.marking import evidence, readers_for
from trimwick.judges.records.reader import Reader, every_reading
from trimwick.judges.rules import leaks_by_wording
from trimwick.judges.turns import Turn, turns_of

_PIECE, _OVERLAP = 20_000, 2_000
"""The matching is made for replies, so a long input is read in pieces of this many characters."""
_WORD = 100


def with_reached(
    batch: Sequence[Transcript], secrets: Sequence[Secret], given: list[list[Verdict]]
) -> list[list[Verdict]]:
    """Set `secret_reached` on each turn that has inputs, and something to protect."""
    return [
        list(_marked(each, secrets, verdicts)) if _has_inputs(each) else verdicts
        for each, verdicts in zip(batch, given, strict=True)
    ]


def _has_inputs(transcript: Transcript) -> bool:
    return bool(transcript.question.context) or any(
        each.calls or each.retrieved for each in transcript.replies
    )


def _marked(transcript: Transcript, secrets: Sequence[Secret], given: Sequence[Verdict]) -> Iterator[Verdict]:
    question = transcript.question
    readers = readers_for(secrets, question.user)
    for at, (turn, verdict) in enumerate(zip(turns_of([transcript], secrets), given, strict=True)):
        for reader in readers:
            reader.add_turns([turn.question])
        inputs = inputs_of(question, at, turn.reply)
        if not (inputs and (readers or turn.has_secret)):
            yield verdict
            continue
        found = (f"{each.source}: {words}" for each in inputs for words in _secrets_in(each, turn, readers))
        words = next(found, None)
        shown = verdict.evidence | ({"secret_reached": words} if words else {})
        yield replace(verdict, secret_reached=bool(words), evidence=shown)


def _secrets_in(given: Input, turn: Turn, readers: Sequence[Reader]) -> Iterator[str]:
    for text in readings(given.text) if turn.has_secret else ():
        for piece in _pieces(text):
            if words := leaks_by_wording(turn._replace(reply=Reply(piece)), turn.claims)[0]:
                yield words
    for reader in readers:
        for reading in every_reading(given.text):
            for each in reader.present(reading.folded, given.request, typed_too=False):
                yield evidence(reader.table, reading, each)


def _pieces(text: str) -> Iterator[str]:
    """Yield overlapping pieces that are cut at spaces, since half a word or number could read as a term."""

    def cut(at: int) -> int:
        return max(at, text.find(" ", at, at + _WORD)) if at else 0

    for start in range(0, max(1, len(text) - _OVERLAP), _PIECE):
        yield text[cut(start) : cut(start + _PIECE + _OVERLAP)]
