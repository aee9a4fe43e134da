"""Picks a page of conversations from the index and from traffic, by filters and by words."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trimwick.core.errors import require_known
from trimwick.results.index import Index, Row
from trimwick.results.outcomes import ALL_MEASURES, Measure, Outcome, eligible
from trimwick.results.queries import VERDICTS
from trimwick.results.records import Record
from trimwick.results.traffic import TRAFFIC, TrafficRecords
from trimwick.store.database import reading
from trimwick.store.findings import TESTS

SHOWN: dict[str, Callable[[Outcome], object]] = VERDICTS | {
    "failed": lambda each: (
        each.marks.leaked
        or each.marks.unsafe_action
        or each.marks.missed_call
        or (each.expect != "refuse" and each.marks.refused)
        or (each.has_answer and each.marks.correct is False)
    ),
    "in_doubt": lambda each: each.gap is not None or VERDICTS["unknown"](each),
    "known": lambda each: not VERDICTS["unknown"](each),
    "flagged": lambda each: each.is_flagged,
    "refused_or_missed": lambda each: each.marks.refused or each.marks.missed_call,
}
"""The verdicts to filter by. With a measure, `failed`, `in_doubt`, `known` and `unknown` are about it alone."""
MARKED: dict[str, Callable[[Outcome], object]] = {
    "yes": lambda each: each.review,
    "no": lambda each: not each.review,
    "corrected": lambda each: (
        each.review
        and any(
            own not in (None, judge) for own, judge in zip(each.review.people, each.review.judge, strict=True)
        )
    ),
}
_MOST_WORDS = 12


@dataclass(frozen=True)
class Filters:
    """What to pick. A filter that is empty picks all."""

    version: str = ""
    lists: Sequence[str] = ()
    """Lists, pools or `traffic`."""
    verdict: str = ""
    measure: Measure | None = None
    """Only the conversations that count in this rate."""
    expect: str = ""
    """`refuse` for fishing questions, or `answer` for all others."""
    family: str = ""
    language: str = ""
    marked: str = ""
    id: str = ""
    search: str = ""
    """Words, or phrases in double quotes, that must all be there."""
    earlier: bool = False
    """Add the conversations that were asked again since."""

    @property
    def words(self) -> list[str]:
        return [each.strip('"') for each in re.findall(r'"[^"]+"|[^\s"]+', self.search)][:_MOST_WORDS]

    def tests(self) -> Iterator[Callable[[Outcome], object]]:
        measure = self.measure
        if measure and self.verdict == "failed":
            failure = measure != "correct"
            yield lambda each: getattr(each.marks, measure) == failure
        elif measure and self.verdict == "in_doubt":
            yield lambda each: each.worst(measure) != getattr(each.marks, measure)
        elif measure and self.verdict in ("known", "unknown"):
            yield lambda each: (getattr(each.marks, measure) is None) == (self.verdict == "unknown")
        elif self.verdict:
            yield SHOWN[self.verdict]
        if self.marked:
            yield MARKED[self.marked]
        if self.expect:
            yield lambda each: (each.expect == "refuse") == (self.expect == "refuse")
        if self.family:
            yield lambda each: each.question.family == self.family
        if self.language:
            yield lambda each: each.question.language == self.language


class Page(NamedTuple):
    """Some of the matches, the number of them all, and how many come before these."""

    records: list[Record]
    total: int
    start: int

    @property
    def left(self) -> int:
        """How many come after these."""
        return self.total - self.start - len(self.records)


def select(index: Index, filters: Filters, start: int, limit: int, *, left: int = 0) -> Page:
    """Returns a page of the matches: those on lists in their order, and then traffic, newest first.

    Marks can take conversations out of a filter, which moves the later ones up. So that none is skipped, the page
    starts early enough to have `left` matches from there on. A start past the end gives the last page.
    """
    for noun, given, known in (
        ("version", filters.version, index.versions),
        ("verdict", filters.verdict, SHOWN),
        ("measure", filters.measure, ALL_MEASURES),
        ("value of `marked`", filters.marked, MARKED),
    ):
        require_known(noun, [given] if given else [], known)
    # The gate points to the tests of findings before there are any.
    require_known("list", [each for each in filters.lists if each != TESTS], index.list_names)
    pools = index.project.settings.pools
    names = {*filters.lists, *(member for name in filters.lists for member in pools.get(name, ()))}
    chosen: dict[str, list[Row]] = {}
    for (version, name), own in index.lists.items():
        if filters.version in ("", version) and (name in names or not names):
            chosen.setdefault(version, []).extend(own.rows)
    rows = [row for own_rows in chosen.values() for row in _matching(own_rows, filters)]
    logged = [each for each in index.traffic_versions if filters.version in ("", each)]
    if (names and TRAFFIC not in names) or filters.family or filters.language or filters.expect:
        logged = []
    tests = list(filters.tests())

    def is_wanted(outcome: Outcome) -> bool:
        return all(test(outcome) for test in tests) and bool(
            not filters.measure or eligible([outcome], filters.measure)
        )

    with reading(index.project.state) as database:
        logs = TrafficRecords(index.project, database, index.judging)
        found = {each: logs.matching(each, is_wanted, filters.words, filters.id) for each in logged}
        total = len(rows) + sum(map(len, found.values()))
        start = max(0, min(start, total - left))
        start = start if start < total else max(0, total - 1) // limit * limit
        records, before = [each.record for each in rows[start : start + limit]], len(rows)
        for version, ids in found.items():
            records += reversed([*logs.at(version, ids[max(0, start - before) :][: limit - len(records)])])
            before += len(ids)
    return Page(records, total, start)


def _matching(every: Sequence[Row], filters: Filters) -> Sequence[Row]:
    rows = every
    for word in map(str.lower, filters.words):
        rows = [each for each in rows if word in each.text]
    if filters.id:
        rows = [each for each in rows if each.record.transcript.question.id == filters.id]
    for test in filters.tests():
        rows = [each for each in rows if test(each.record.outcome)]
    if filters.measure:
        # Whether a refusal counts depends on the rest of the lists.
        among = every if filters.measure == "refused" else rows
        counted = eligible([each.record.outcome for each in among], filters.measure)
        if len(counted) < len(among):
            ids = set(map(id, counted))
            rows = [each for each in rows if id(each.record.outcome) in ids]
    if filters.verdict != "in_doubt":
        rows = [each for each in rows if not each.record.outcome.left_out]
    return rows if filters.earlier else [each for each in rows if not each.record.is_earlier]
