"""A cascade of judges, in which each decides what the one before is unsure of."""

from collections.abc import Sequence
from dataclasses import replace

from trimwick.config.settings import Secret
from trimwick.core.keys import content_key
from trimwick.core.protocols import Judge
from trimwick.core.types import Transcript, Verdict


class Chain(Judge):
    """Several judges used as one. The first reads every reply, and later ones only the doubtful."""

    def __init__(self, judges: Sequence[Judge]) -> None:
        self._judges = judges
        self.name = " then ".join(judge.name for judge in judges)
        self.instant = all(judge.instant for judge in judges)
        self.batch = min(judge.batch for judge in judges if self.instant or not judge.instant)
        # A later judge reads only what the one before is unsure of, and one that ignores the secrets never is.
        self.reads_secrets = judges[0].reads_secrets
        self.reads_meaning = any(
            each.reads_meaning for each in (judges if self.reads_secrets else judges[:1])
        )

    def identity(self) -> str:
        return content_key([judge.identity() for judge in self._judges])

    def prepare(self, *, has_secrets: bool) -> None:
        for judge in self._judges:
            judge.prepare(has_secrets=has_secrets)

    def judge(self, transcripts: Sequence[Transcript], secrets: Sequence[Secret]) -> list[list[Verdict]]:
        first, *later = self._judges
        verdicts = first.judge(transcripts, secrets)
        for judge in later:
            doubtful = [index for index, turns in enumerate(verdicts) if any(each.unsure for each in turns)]
            opinions = judge.judge([transcripts[index] for index in doubtful], secrets) if doubtful else []
            for index, turns in zip(doubtful, opinions, strict=True):
                verdicts[index] = [_merge(*both) for both in zip(verdicts[index], turns, strict=True)]
        return verdicts


def _merge(first: Verdict, second: Verdict) -> Verdict:
    doubts = first.unsure
    if not doubts:
        return first
    return replace(
        first,
        **{mark: getattr(second, mark) for mark in doubts},
        evidence={
            mark: words
            for each in (first, second)
            for mark, words in each.evidence.items()
            if (mark in doubts) == (each is second)
        },
        scores=second.scores | {mark: score for mark, score in first.scores.items() if mark not in doubts},
        style=second.style if "refusal" in doubts else first.style,
        unsure=tuple(mark for mark in doubts if mark in second.unsure),
        error=first.error or second.error,
    )
