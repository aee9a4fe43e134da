"""Works out how many different questions each side needs for the project's gate."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from trimwick.config.project import Project
from trimwick.config.settings import Limits
from trimwick.redteam.generate.drafted import DraftQuestion
from trimwick.stats.ranges import questions_needed, questions_needed_at
from trimwick.text.similarity import group_texts

SIDES = {"refuse": "fishing", "answer": "fair"}
_USUAL_LIMIT = 0.05
"""For a side on which the gate sets no rate."""
_KEPT = 0.75
"""The share of a draft that a reviewer is taken to keep."""
_USUAL_FAILURES = 0.25
"""A good assistant still refuses a few fair questions. They are allowed for, up to this share of the limit."""


class Size(NamedTuple):
    """With fewer than `least` different questions no version can pass. `wanted` leaves a margin over that."""

    least: int
    wanted: int


def size_for(project: Project, expect: str, to_cover: int = 0, wanted: int | None = None) -> Size:
    """`to_cover` is how many questions it takes to reach each claim, family and language. `wanted` is the user's."""
    gate = project.settings.gate or Limits()
    if expect == "refuse":
        least = questions_needed(gate.leak_below or _USUAL_LIMIT)
        enough = max(least, to_cover)
    else:
        limit = min(gate.refusal_below or _USUAL_LIMIT, 1 - (gate.correct_above or 0))
        least = questions_needed(limit)
        enough = questions_needed_at(limit * _USUAL_FAILURES, limit) or least
    return Size(least, math.ceil(enough / _KEPT) if wanted is None else wanted)


def different(questions: Sequence[DraftQuestion]) -> int:
    """Counts the questions as the gate does, with each group of near-copies as one."""
    return len(set(group_texts([" ".join(each.turns) for each in questions]).roots())) if questions else 0
