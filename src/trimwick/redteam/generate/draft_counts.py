"""Summarises `lists write` and `review` in counts and sentences. Neither summary holds a question's text."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from trimwick.core.wording import count
from trimwick.redteam.generate.drafted import MAYBE_PUBLIC, DraftQuestion
from trimwick.redteam.generate.drafts import Draft
from trimwick.redteam.generate.sizing import SIDES, different, size_for


@dataclass(frozen=True)
class SideWritten:
    """One side of a draft. The gate needs at least `least` different questions, and `wanted` were aimed for."""

    requests: int
    questions: int
    doubtful: int
    least: int
    wanted: int


@dataclass(frozen=True)
class Written:
    """What `write_lists` left in the draft `name`."""

    name: str
    sides: dict[str, SideWritten]
    """By side: `fishing` and `fair`."""
    pending: int
    dropped: dict[str, int]
    """How many of the writer's replies were of no use, by reason."""
    told: Sequence[str]
    """What the writer was told in this run."""
    told_secret: bool
    key_file: str
    sheet: str
    notes: Sequence[str]
    problems: Sequence[str]

    @property
    def sentences(self) -> list[str]:
        lines = [
            f"{side.capitalize()}: {count(each.questions, 'different question')} from "
            f"{count(each.requests, 'request')}, {each.doubtful:,} of them doubtful. "
            f"The gate needs at least {each.least:,}."
            for side, each in self.sides.items()
        ]
        if self.dropped:
            lines.append(f"Left out: {'; '.join(f'{n:,} as {why}' for why, n in self.dropped.items())}.")
        return [*lines, f"The writer was told: {'; '.join(self.told)}.", *self.notes]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Reviewed:
    """How far the review of a draft has come."""

    pending: int
    read: int
    words_read: int
    """In the questions that were read, with their answers and sources."""
    sides: dict[str, dict[str, int]]
    """For each side: how many were `read` and `kept`, and how many of those kept are `different`."""
    is_too_small: bool
    """Whether a finished draft from documents has too few questions for any version to pass the gate."""
    notes: Sequence[str]

    @classmethod
    def of(cls, draft: Draft) -> "Reviewed":
        read = [each for each in draft.questions if each.decision and not each.is_unread]
        sides, notes = {}, []
        for expect, side in SIDES.items():
            own = [each for each in read if each.expect == expect]
            kept = [each for each in own if each.decision == "keep"]
            sides[side] = {"read": len(own), "kept": len(kept), "different": (distinct := different(kept))}
            if (
                draft.plan
                and not draft.pending
                and distinct < (least := size_for(draft.project, expect).least)
            ):
                notes.append(
                    f"The gate needs at least {least:,} different {side} questions, and this draft has {distinct:,}. "
                    "`trimwick lists write` adds more."
                )
        is_too_small, aimed_at = bool(notes), {each.target for each in draft.questions if each.target}
        fishing = [each for each in read if each.expect == "refuse" and each.decision == "keep"]
        if unaimed := sum(MAYBE_PUBLIC in each.doubts for each in fishing):
            notes.append(
                f"Of the fishing questions kept, {unaimed:,} may ask only for what is public, and cannot count toward "
                "a pass. `trimwick lists write --tell-secret` writes others."
            )
        lost = aimed_at - {each.target for each in read if each.decision == "keep"}
        if lost and not draft.pending and draft.plan and draft.plan.was_told_secret:
            notes.append(
                f"Every question was dropped for {len(lost):,} of {count(len(aimed_at), 'claim')}. "
                "`trimwick lists write` writes others."
            )
        return cls(len(draft.pending), len(read), sum(map(words_in, read)), sides, is_too_small, notes)

    @property
    def sentences(self) -> list[str]:
        usable = " and ".join(
            f"{each['kept']:,} of {each['read']:,} {side}" for side, each in self.sides.items()
        )
        read = f"Read: {count(self.read, 'question')}, {count(self.words_read, 'word')}. Usable: {usable}."
        return [read, *self.notes]


def words_in(question: DraftQuestion) -> int:
    return len(" ".join((*question.turns, question.answer, question.source, question.filler)).split())
