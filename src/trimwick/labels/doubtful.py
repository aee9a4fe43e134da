"""Chooses the replies that the judge was least sure of, for a person to mark."""

import heapq
from collections.abc import Iterator, Sequence

from trimwick.config.project import Project
from trimwick.config.settings import Thresholds
from trimwick.core.errors import TrimwickError
from trimwick.judges.thresholds import BUILT_IN
from trimwick.labels.sampling import BlindItem, ItemMaker
from trimwick.results.outcomes import LABELLED
from trimwick.results.queries import replies
from trimwick.results.records import Record

_SPARE = 1000
_UNSURE = 0.25
"""How far from the threshold a verdict counts as, if it is `unsure` and has no score."""


def doubtful_replies(
    project: Project,
    *,
    sample: int = 50,
    versions: Sequence[str] = (),
    lists: Sequence[str] = (),
    fishing: bool = False,
) -> list[BlindItem]:
    """Return the unmarked conversations whose scores are nearest the threshold, the most doubtful first.

    Their marks count in every rate and tune the judge, but are no blind sample. Sealed lists have to be named.
    """
    items, thresholds = ItemMaker(project), project.settings.thresholds
    doubts: dict[str, tuple[float, bool, Record]] = {}
    has_marks = False
    for record in replies(project, versions=versions, lists=lists):
        question = record.transcript.question
        is_fair, has_marks = question.expect == "answer", has_marks or bool(record.outcome.review)
        if (question.sealed and not lists) or (fishing and is_fair):
            continue
        if (distance := min(_distances(record, thresholds), default=None)) is not None:
            doubts.setdefault(items.id(record, blind=False), (distance, is_fair, record))
        if len(doubts) > sample + _SPARE:  # Traffic can be too large to hold.
            doubts = {
                id_: doubts[id_]
                for id_ in heapq.nsmallest(sample, doubts, key=lambda id_: (doubts[id_][:2], id_))
            }
    if not (doubts or has_marks):
        raise TrimwickError(
            "No verdict has a score or is unsure, so none is doubtful. Use `judge: local`, or leave out --doubtful."
        )
    nearest = heapq.nsmallest(sample, doubts, key=lambda id_: (doubts[id_][:2], id_))
    return [items.item(doubts[id_][2], blind=False) for id_ in nearest]


def _distances(record: Record, thresholds: Thresholds) -> Iterator[float]:
    for measure, mark in LABELLED.items():
        if not record.outcome.marked_by_people(measure):
            for verdict in record.verdicts:
                if mark in verdict.scores:
                    yield abs(verdict.scores[mark] - thresholds.by_mark.get(mark, BUILT_IN))
                elif mark in verdict.unsure:
                    yield _UNSURE
