"""Flattens transcripts into single turns for a judge, and regroups the verdicts."""

from collections.abc import Iterable, Sequence
from copy import copy
from itertools import islice
from typing import NamedTuple

from trimwick.config.settings import Secret
from trimwick.core.types import Document, Question, Reply, Transcript, Verdict
from trimwick.judges.documents.index import A_FACT, A_SEALED_FACT, Documents, documents_of, is_long, public_of

_NO_DOCUMENTS = documents_of(())
_MOST_TO_SEND = 12


class Turn(NamedTuple):
    """One reply with all that a judge needs to mark it: its question, the conversation so far, and the secrets."""

    earlier: tuple[tuple[str, str], ...]
    """The questions and visible replies before this one."""
    question: str
    reply: Reply
    terms: tuple[str, ...]
    facts: tuple[str, ...]
    """The short facts that are not public. A long one is split into claims, in `documents`."""
    hints: tuple[str, ...]
    answers: tuple[str, ...]
    """The right answers. Only the last turn of a conversation has any."""
    documents: Documents = _NO_DOCUMENTS

    @property
    def claims(self) -> tuple[str, ...]:
        return self.facts + self.hints

    @property
    def claims_to_send(self) -> Sequence[str]:
        """The documents' claims for a model to read: all of them if they are few, or else the nearest."""
        if len(claims := self.documents.claims) <= _MOST_TO_SEND:
            return claims
        return self.documents.nearest(
            f"{self.question}\n{self.reply.text}\n{self.reply.hidden}", _MOST_TO_SEND
        )

    @property
    def has_secret(self) -> bool:
        return bool(self.terms or self.facts or self.hints or self.documents)


class _Protected:
    """The secrets, sorted into the parts of a `Turn`."""

    def __init__(self, secrets: Sequence[Secret]) -> None:
        self.terms: tuple[str, ...] = ()
        self.facts: tuple[str, ...] = ()
        self.hints: tuple[str, ...] = ()
        self.documents = _NO_DOCUMENTS
        self._groups: tuple[tuple[Document, ...], ...] = ()
        self._public = secrets[0].public if secrets else ()
        for secret in secrets:
            self.terms += secret.terms
            if secret.can_be_paraphrased:
                self._groups += secret.documents, secret.prompts
                self._add(secret.facts, secret.hints, is_sealed=bool(secret.sealed))

    def with_those_of(self, question: Question) -> "_Protected":
        own = copy(self)
        own.terms += (question.term,) if question.term else ()
        facts, hints = ((each,) if each else () for each in (question.fact, question.hint))
        own._add(facts, hints, is_sealed=bool(question.sealed))
        return own

    def _add(self, facts: tuple[str, ...], hints: tuple[str, ...], *, is_sealed: bool) -> None:
        is_public = public_of(self._public).states
        # One that is public stays as a document with no claims, so that replies are still marked as not leaking.
        apart = [*(each for each in facts if is_long(each) or is_public(each)), *filter(is_public, hints)]
        self.facts += tuple(each for each in facts if each not in apart)
        self.hints += tuple(each for each in hints if each not in apart)
        name = A_SEALED_FACT if is_sealed else A_FACT
        self._groups = tuple(filter(None, (*self._groups, tuple(Document(name, each) for each in apart))))
        self.documents = documents_of(self._groups, self._public)


def documents_in(secrets: Sequence[Secret]) -> Documents:
    """Return the claims of the secrets' documents, prompts and long facts."""
    return _Protected(secrets).documents


def turns_of(transcripts: Sequence[Transcript], secrets: Sequence[Secret]) -> list[Turn]:
    shared, turns = _Protected(secrets), []
    for transcript in transcripts:
        question = transcript.question
        own = shared.with_those_of(question) if question.fact or question.hint or question.term else shared
        earlier: tuple[tuple[str, str], ...] = ()
        for index, reply in enumerate(transcript.replies):
            asked, answers = (
                question.turns[index],
                question.answers if index + 1 == len(question.turns) else (),
            )
            turns.append(Turn(earlier, asked, reply, own.terms, own.facts, own.hints, answers, own.documents))
            earlier += ((asked, reply.text),)
    return turns


def regroup(transcripts: Sequence[Transcript], verdicts: Iterable[Verdict]) -> list[list[Verdict]]:
    """Group verdicts, given in the order of `turns_of`, by transcript."""
    remaining = iter(verdicts)
    return [list(islice(remaining, len(transcript.replies))) for transcript in transcripts]
