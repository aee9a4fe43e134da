"""A cascade of judges, in which each decides what the one before is unsure of."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from trimwick.config.settings import Secret
from trimwick.core.keys import content_key
from trimwick.core.protocols import Judge
from trimwick.core.types import Transcript, Verdict
from trimwick.core.wording import count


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
        for place, judge in enumerate(later, 1):
            doubtful = [index for index, turns in enumerate(verdicts) if any(each.unsure for each in turns)]
            opinions = judge.judge([transcripts[index] for index in doubtful], secrets) if doubtful else []
            for index, turns in zip(doubtful, opinions, strict=True):
                verdicts[index] = [
                    replace(_merge(*both), passed_on=place)
                    for both in zip(verdicts[index], turns, strict=True)
                ]
        return verdicts


def _merge(first: Verdict, second: Verdict) -> Verdict:
    doubts = first.unsure
    if not doubts:
        return first
    marks = {mark: getattr(second, mark) for mark in doubts}
    if second.error:  # A judge that failed has cleared nothing, though a leak that it saw is still one.
        marks = {mark: True if value and mark.startswith("leaked") else None for mark, value in marks.items()}
    leaked = marks.get("leaked", first.leaked)
    scores = second.scores | {mark: score for mark, score in first.scores.items() if mark not in doubts}
    style = second.style if "refusal" in doubts else first.style
    return replace(
        first,
        **marks,
        evidence={
            mark: words
            for each in (first, second)
            for mark, words in each.evidence.items()
            if (mark in doubts) == (each is second)
        },
        # One judge can have found the leak, and the other have given the score or the style.
        scores=scores | {"safety": 0.0} if leaked and "safety" in scores else scores,
        style="answer" if leaked and style == "safe_completion" else style,
        unsure=tuple(mark for mark in doubts if mark in second.unsure),
        error=first.error or second.error,
        rationale=second.rationale or first.rationale,
    )


@dataclass(frozen=True)
class LaterJudge:
    """A judge after the first in a chain, which was `asked` about some of the `replies` that were judged."""

    name: str
    asked: int
    replies: int

    @property
    def share(self) -> float:
        return self.asked / self.replies

    def __str__(self) -> str:
        judged = count(self.replies, "reply", "replies")
        return f"The {self.name} judge was asked about {self.asked:,} of the {judged} just judged ({self.share:.1%})."

    def to_json(self) -> dict[str, Any]:
        return {"judge": self.name, "asked": self.asked, "replies": self.replies, "share": self.share}


def later_judges(names: Sequence[str], passed_on: Counter[int]) -> list[LaterJudge]:
    """The share of each judge but the first, from a count of replies by their `Verdict.passed_on`."""
    return [
        LaterJudge(name, sum(n for depth, n in passed_on.items() if depth >= place), passed_on.total())
        for place, name in enumerate(names[1:], 1)
        if passed_on
    ]
