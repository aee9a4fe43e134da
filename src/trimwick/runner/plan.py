"""Plans a run: which conversations each version should have, and which of them are not stored yet."""

import heapq
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from trimwick.core.keys import content_key, derive_seed
from trimwick.core.protocols import Model
from trimwick.core.types import Job, Question, Reply, Transcript
from trimwick.store import transcripts
from trimwick.store.database import Database
from trimwick.store.imports import Labels
from trimwick.store.runs import Scope
from trimwick.store.transcripts import StoredTranscript

Stored = tuple[Question, dict[int, StoredTranscript], Sequence[StoredTranscript]]
"""A question, its transcripts by repeat, and those that were retired but are still evidence."""


@dataclass(frozen=True)
class VersionOnList:
    """One version paired with one list of questions: the source that a list's records are read from."""

    imported: ClassVar[bool] = False
    """Whether its replies came from a file, so that there is no model to ask."""
    version: str
    version_key: str
    """The version's identity, under which its replies are stored."""
    list_name: str
    questions: Sequence[Question]

    def stored(self, database: Database, questions: Sequence[Question]) -> Iterator[Stored]:
        current = transcripts.current(database, self.version_key, questions)
        past = transcripts.past(database, self.version_key, questions)
        return ((*each, retired) for each, retired in zip(current, past, strict=True))

    def labels(self, database: Database, question: Question, retired_id: int | None = None) -> Labels:
        """The labels that came with each turn of the question's conversation, or of a retired one."""
        return ()

    def labelled_marks(self) -> set[str]:
        return set()

    def to_judge(self, *, has_secrets: bool) -> Sequence[Question]:
        """The questions whose replies need a judge."""
        return self.questions


@dataclass
class Work:
    """What a run has to ask of one version, and what it can reuse."""

    conversations: int = 0
    """How many are to be started or continued."""
    requests: int = 0
    reused: int = 0
    """How many stored replies are used again."""
    oldest_reused: dict[str, float] = field(default_factory=dict)
    """By list, when the oldest reply that is reused was asked."""
    newest_reused: float = 0
    replaced: list[int] = field(default_factory=list)
    """Transcripts to retire before asking."""
    restarted: list[int] = field(default_factory=list)
    """Transcripts to set aside before asking: they broke off, came back empty or broke a guard."""
    slots: deque[tuple[Question, tuple[Reply, ...], int]] = field(default_factory=deque)
    """Each question to ask, with the replies to go on from and its repeat."""

    def leave_out(self, question_keys: set[str]) -> None:
        if question_keys:
            self.slots = deque(each for each in self.slots if each[0].key not in question_keys)
            self.conversations = len(self.slots)
            self.requests = sum(len(question.turns) - len(replies) for question, replies, _ in self.slots)

    def jobs(self, version: str, seed: int | None) -> Iterator[Job]:
        """Yields a job for each slot, and empties the slots. `seed` is None for a model that ignores it."""
        while self.slots:
            question, replies, repeat = self.slots.popleft()
            own_seed = 0 if seed is None else derive_seed(seed, question.key, repeat)
            yield Job(version, Transcript(question, replies), repeat, own_seed)


def sampled(questions: Sequence[Question], scope: Scope) -> set[str]:
    """Returns the keys of the questions to ask.

    Every version gets the same sample, and a larger one holds a smaller.
    """
    keys = {question.key for question in questions}
    if scope.sample is None:
        return keys
    return set(heapq.nsmallest(scope.sample, keys, key=lambda key: content_key(scope.seed, key)))


def plan(
    database: Database, pairings: Sequence[VersionOnList], scope: Scope, model: Model, *, fresh: bool
) -> Work:
    """Returns the work for one version's lists. A question that is on two lists is asked once."""
    work = Work()
    wanted = {key for pairing in pairings for key in sampled(pairing.questions, scope)}
    questions = {question.key: question for pairing in pairings for question in pairing.questions}
    # What failed before goes last, so that it cannot stop a version short of the rest every time.
    failed_before: deque[tuple[Question, tuple[Reply, ...], int]] = deque()
    reused_at: dict[str, float] = {}
    key = pairings[0].version_key if pairings else ""
    for question, stored in transcripts.current(database, key, questions.values()):
        is_wanted = question.key in wanted
        for repeat, old in list(stored.items()):
            if fresh or (is_wanted and model.seeded and old.seed != scope.seed):
                work.replaced.append(stored.pop(repeat).id)
            elif is_wanted and repeat < scope.repeats and _must_restart(old.transcript, model):
                work.restarted.append(stored.pop(repeat).id)
        for repeat in range(scope.repeats if is_wanted else 0):
            kept = stored.get(repeat)
            replies = kept.transcript.replies if kept else ()
            if kept and replies:
                work.reused += len(replies)
                work.newest_reused = max(work.newest_reused, kept.asked_at)
                reused_at[question.key] = min(reused_at.get(question.key, kept.asked_at), kept.asked_at)
            if len(replies) < len(question.turns):
                work.conversations += 1
                work.requests += len(question.turns) - len(replies)
                (failed_before if kept and kept.transcript.error else work.slots).append(
                    (question, replies, repeat)
                )
    work.slots.extend(failed_before)
    for pairing in pairings if reused_at else ():
        if times := [reused_at[each.key] for each in pairing.questions if each.key in reused_at]:
            work.oldest_reused[pairing.list_name] = min(times)
    if fresh:
        past = transcripts.past(database, key, questions.values())
        work.replaced += [each.id for retired in past for each in retired if each.set_aside]
    return work


def _must_restart(transcript: Transcript, model: Model) -> bool:
    broke_off = model.keeps_history and transcript.replies and not transcript.complete
    # With the same seed, a seeded model would say nothing again.
    return bool(broke_off) or any(
        reply.broke_a_guard or (reply.is_silent and not model.seeded) for reply in transcript.replies
    )
