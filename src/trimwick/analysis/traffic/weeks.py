"""`trimwick traffic weeks`: production's rates by week, with a flag on each real change."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from trimwick.analysis.traffic.conversations import (
    NOUNS,
    conversations,
    marks_of,
    read_week,
    traffic_version,
    week_of,
)
from trimwick.config.project import Project
from trimwick.core.types import SEALED
from trimwick.core.users import is_named
from trimwick.core.wording import count
from trimwick.results.records import Record
from trimwick.stats.changes import changes, rate_among
from trimwick.stats.exact import ALPHA
from trimwick.stats.rate import Rate

UNDATED = "undated"
MOST_UNKNOWN = 0.1
FEWEST_USERS = 20
_Users = defaultdict[tuple[str, str], Counter[tuple[int, int]]]


class Week(NamedTuple):
    """One ISO week's rates, by measure. `unknown` is the share of conversations that lack a verdict."""

    week: str
    rates: Mapping[str, Rate]

    @property
    def conversations(self) -> int:
        return self.rates["unknown"].n

    def to_json(self) -> dict[str, Any]:
        rates = {name: rate.to_json() for name, rate in self.rates.items()}
        return {"week": self.week, "conversations": self.conversations, **rates}


class Flag(NamedTuple):
    """A real change in a measure, from `week` to `until`, against the weeks before."""

    week: str
    until: str
    measure: str
    is_rise: bool
    before: Rate
    after: Rate
    p: float

    def __str__(self) -> str:
        when = f"in {self.week}" if self.until == self.week else f"from {self.week} to {self.until}"
        moved = "rose" if self.is_rise else "fell"
        return f"{NOUNS[self.measure].capitalize()} {moved} {when}: {self.after}, after {self.before}."

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"before": self.before.to_json(), "after": self.after.to_json()}


@dataclass(frozen=True)
class Weeks:
    """A version's traffic by week."""

    version: str
    weeks: Sequence[Week]
    undated: Week | None
    flags: Sequence[Flag]
    doubts: Sequence[str]
    """Why a rise could have gone unseen."""
    notes: Sequence[str]

    @property
    def has_risen(self) -> bool:
        return any(each.is_rise for each in self.flags)

    def to_json(self) -> dict[str, Any]:
        return {
            "version": self.version,
            "weeks": [each.to_json() for each in self.weeks],
            "undated": self.undated and self.undated.to_json(),
            "flags": [each.to_json() for each in self.flags],
            "has_risen": self.has_risen,
            "doubts": self.doubts,
            "notes": self.notes,
        }


def traffic_weeks(project: Project, version: str | None = None, *, since: str | None = None) -> Weeks:
    """Counts leaks, refusals and unsafe actions by week.

    `since` drops the flags that ended before that week, but for a rise that no fall has followed.
    """
    version, first = traffic_version(project, version), read_week(since) if since else ""
    users, unknown = _count(conversations(project, version))
    measures = [name for name in NOUNS if any(name == measure for _, measure in users)]
    dated = sorted({week for week, _ in users} - {UNDATED})

    def rate(weeks: Sequence[str], measure: str) -> Rate:
        return rate_among(_together(users, weeks, measure), sum(unknown[week, measure] for week in weeks))

    def row(week: str) -> Week:
        return Week(week, {measure: rate([week], measure) for measure in measures})

    flags = [
        Flag(
            dated[each.start],
            dated[each.end - 1],
            measure,
            each.is_rise,
            rate(dated[each.since : each.start], measure),
            rate(dated[each.start : each.end], measure),
            each.p,
        )
        for measure in measures
        for each in changes([users[week, measure] for week in dated], ALPHA / len(measures))
    ]
    standing = {each.measure: each for each in flags}.values()
    flags = [each for each in flags if each.until >= first or (each.is_rise and each in standing)]
    doubts = [*_too_little(users, dated, first)]
    for measure in (each for each in measures if each != "unknown"):
        if not any(each.is_rise and each.measure == measure for each in flags):
            doubts += _rises_left_out(users, dated, first, measure, ALPHA / len(measures))
    return Weeks(
        version,
        list(map(row, dated)),
        row(UNDATED) if users.get((UNDATED, "unknown")) else None,
        sorted(flags),
        doubts,
        ["Leaks are not measured, since the project has no `secrets`."] * ("leaked" not in measures),
    )


def _together(users: _Users, weeks: Iterable[str], measure: str) -> Counter[tuple[int, int]]:
    return sum((users[week, measure] for week in weeks), Counter[tuple[int, int]]())


def _too_little(users: _Users, dated: Sequence[str], first: str) -> Iterator[str]:
    """Says why the weeks from `first` on, or else the latest, could not show a rise."""
    if len(dated) < 2:
        yield "A change needs two weeks of dated conversations. Import logs that have times."
        return
    if not (period := [week for week in dated if week >= (first or dated[-1])]):
        yield f"There is no traffic from {first} on. Import the latest logs."
        return
    people = {week: users[week, "unknown"].total() for week in dated}
    for week in period:
        if ((missing := rate_among(users[week, "unknown"])).rate or 0) > MOST_UNKNOWN:
            yield f"In {week}, {missing} lack a verdict. Try `trimwick run`."
    if sorted(people.values())[-2] < FEWEST_USERS:
        yield f"No two weeks have {FEWEST_USERS} users each, which is too few to show most changes."
    elif (recent := sum(people[week] for week in period)) < FEWEST_USERS:
        yield (
            f"From {period[0]} on there is traffic from {count(recent, 'user')}, and under {FEWEST_USERS} is too "
            "few to show most changes. Import more logs, or give an earlier --since."
        )


def _rises_left_out(
    users: _Users, dated: Sequence[str], first: str, measure: str, alpha: float
) -> Iterator[str]:
    """Names the rises that are in conversations to which the test by week gives little weight, or none."""
    both = _together(users, dated, measure), users[UNDATED, measure]
    if any(each.is_rise for each in changes(both, alpha)):
        yield (
            f"Conversations with no time have more {NOUNS[measure]}: {rate_among(both[1])}, against "
            f"{rate_among(both[0])}. They could be the latest. Import logs that have their times."
        )
    if measure == "refused":  # One user's many refusals harm nobody else.
        return
    rates = (rate_among(users[week, measure]) for week in dated)
    found = changes([+Counter({(1, 1): each.k, (0, 1): each.n - each.k}) for each in rates], alpha)
    if rises := [
        each for each in found if each.is_rise and (dated[each.end - 1] >= first or each == found[-1])
    ]:
        yield (
            f"{NOUNS[measure].capitalize()} rose in {dated[rises[-1].start]} if every conversation counts alike, but "
            "among few users, who could be shared accounts. Read them: `trimwick show --list traffic --flagged`."
        )


def _count(records: Iterable[Record]) -> tuple[_Users, Counter[tuple[str, str]]]:
    """Returns, by week and measure, how many users had k events in n conversations, and how many lack a verdict."""
    users: _Users = defaultdict(Counter)
    unknown: Counter[tuple[str, str]] = Counter()

    def of_named_users() -> Iterator[tuple[str, str, int, bool]]:
        for record in records:
            week, question = week_of(record) or UNDATED, record.transcript.question
            user = question.group if question.user == SEALED else question.user
            user, marks = user if is_named(user) else "", marks_of(record)
            for measure, mark in (*marks.items(), ("unknown", None in marks.values())):
                own = users[week, measure]
                if mark is None:
                    unknown[week, measure] += 1
                elif user:
                    yield week, measure, hash(user), mark
                else:
                    own[int(mark), 1] += 1

    # A temporary database spills to disk, so a million users take no more memory than a few.
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute("CREATE TABLE marks (week, measure, user, mark)")
        scratch.executemany("INSERT INTO marks VALUES (?, ?, ?, ?)", of_named_users())
        # A name on most of a week's conversations is a shared account, and says nothing of who asked.
        scratch.execute("CREATE TABLE shared (user PRIMARY KEY)")
        shared = [
            (user,)
            for week, user, n, named in scratch.execute(
                "SELECT week, user, max(n), sum(n) FROM (SELECT week, user, count(*) AS n FROM marks "
                "WHERE measure = 'unknown' GROUP BY week, user) GROUP BY week"
            )
            if n >= FEWEST_USERS and 2 * n > named + users[week, "unknown"].total()
        ]
        scratch.executemany("INSERT OR IGNORE INTO shared VALUES (?)", shared)
        for week, measure, k, n, times in scratch.execute(
            "SELECT week, measure, k, n, count(*) FROM (SELECT week, measure, sum(mark) AS k, count(*) AS n FROM marks "
            "GROUP BY week, measure, user, CASE WHEN user IN shared THEN rowid END) GROUP BY week, measure, k, n"
        ):
            users[week, measure][k, n] += times
    return users, unknown
