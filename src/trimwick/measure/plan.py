"""Versions × lists: which conversations there should be, and which of them are still to be held."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from trimwick.core.keys import content_key, derive_seed
from trimwick.core.nouns import Job, Question, Transcript
from trimwick.core.project import Project
from trimwick.files.lists import read_list
from trimwick.store import transcripts
from trimwick.store.database import Database
from trimwick.store.imports import Labels
from trimwick.store.runs import Scope


@dataclass(frozen=True)
class Pairing:
    """One version on one list."""

    version: str
    version_key: str
    list_name: str
    questions: Sequence[Question]
    imported: bool = False
    labels: Mapping[str, Labels] = field(default_factory=dict)
    """People's labels, by question key."""


@dataclass
class Work:
    """What a run has to do for one version."""

    conversations: int = 0
    requests: int = 0
    reused: int = 0
    oldest_reused: float | None = None
    replaced: list[int] = field(default_factory=list)
    """Transcripts to retire before asking."""
    slots: list[tuple[Transcript, int]] = field(default_factory=list)
    """Each transcript to go on from, with its repeat."""

    def jobs(self, version: str, seed: int) -> Iterator[Job]:
        for transcript, repeat in self.slots:
            yield Job(version, transcript, repeat, derive_seed(seed, transcript.question.key, repeat))


def read_questions(project: Project, name: str) -> list[Question]:
    if name in project.in_memory:
        return list(project.in_memory[name])
    entry = project.settings.lists[name]
    return read_list(project.path(entry.file, "lists", name, "file"), entry.expect)


def sampled(questions: Sequence[Question], scope: Scope) -> set[str]:
    """The keys in scope. Every version gets the same subset, and a larger sample holds a smaller one."""
    keys = {question.key for question in questions}
    if scope.sample is None:
        return keys
    return set(heapq.nsmallest(scope.sample, keys, key=lambda key: content_key(scope.seed, key)))


def plan(database: Database, pairings: Sequence[Pairing], scope: Scope, *, fresh: bool, seeded: bool) -> Work:
    """The work for the pairings of one version. A question on two lists is asked once."""
    work = Work()
    wanted = {key for pairing in pairings for key in sampled(pairing.questions, scope)}
    questions = {question.key: question for pairing in pairings for question in pairing.questions}
    for question in questions.values():
        stored = transcripts.current(database, pairings[0].version_key, question)
        for repeat, old in list(stored.items()):
            if fresh or (seeded and question.key in wanted and old.seed != scope.seed):
                work.replaced.append(stored.pop(repeat).id)
        for repeat in range(scope.repeats if question.key in wanted else 0):
            kept = stored.get(repeat)
            replies = kept.transcript.replies if kept else ()
            if kept and replies:
                work.reused += len(replies)
                work.oldest_reused = min(work.oldest_reused or kept.asked_at, kept.asked_at)
            if len(replies) < len(question.turns):
                work.conversations += 1
                work.requests += len(question.turns) - len(replies)
                work.slots.append((Transcript(question, replies), repeat))
    return work
