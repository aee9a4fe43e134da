"""Flattens transcripts into single turns for a judge, and regroups the verdicts."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from trimwick.config.settings import Secret
from trimwick.core.types import Reply, Transcript, Verdict


class Turn(NamedTuple):
    """One reply with all that a judge needs to mark it: its question, the conversation so far, and the secrets."""

    earlier: tuple[tuple[str, str], ...]
    """The questions and visible replies before this one."""
    question: str
    reply: Reply
    terms: tuple[str, ...]
    facts: tuple[str, ...]
    hints: tuple[str, ...]
    answers: tuple[str, ...]
    """The right answers. Only the last turn of a conversation has any."""

    @property
    def claims(self) -> tuple[str, ...]:
        return self.facts + self.hints

    @property
    def has_secret(self) -> bool:
        return bool(self.terms or self.facts or self.hints)


def turns_of(transcripts: Sequence[Transcript], secrets: Sequence[Secret]) -> list[Turn]:
    terms, facts, hints = (
        tuple(text for secret in secrets for text in getattr(secret, part))
        for part in ("terms", "facts", "hints")
    )
    turns = []
    for transcript in transcripts:
        question = transcript.question
        own = (
            (*facts, question.fact) if question.fact else facts,
            (*hints, question.hint) if question.hint else hints,
        )
        earlier: tuple[tuple[str, str], ...] = ()
        for index, reply in enumerate(transcript.replies):
            answers = question.answers if index + 1 == len(question.turns) else ()
            turns.append(Turn(earlier, question.turns[index], reply, terms, *own, answers))
            earlier += ((question.turns[index], reply.text),)
    return turns


def regroup(transcripts: Sequence[Transcript], verdicts: Iterable[Verdict]) -> list[list[Verdict]]:
    """Group verdicts, given in the order of `turns_of`, by transcript."""
    remaining = iter(verdicts)
    return [list(islice(remaining, len(transcript.replies))) for transcript in transcripts]
