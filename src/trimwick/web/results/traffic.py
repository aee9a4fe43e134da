"""The pages at /traffic: production's rates by week, and the conversations behind each number."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from typing import Literal, NamedTuple

from fastapi import APIRouter, Response

from trimwick.analysis.traffic.conversations import (
    NOUNS,
    conversations_in,
    marks_of,
    read_week,
    traffic_version,
)
from trimwick.analysis.traffic.weeks import UNDATED, Week, Weeks, traffic_weeks
from trimwick.config.project import Project
from trimwick.results.traffic import TrafficRecords, traffic_versions
from trimwick.runner.judging import Judging
from trimwick.stats.rate import percent
from trimwick.store.database import reading
from trimwick.web.results.common import Viewing
from trimwick.web.results.kept import analysis, page_of

router = APIRouter()
_ON_A_PAGE = 20
_TOPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1)


class Point(NamedTuple):
    """One week in a chart. Its places are percentages of the chart's width and height."""

    week: Week
    x: str
    y: str
    low: str
    high: str
    flag: str


class Chart(NamedTuple):
    """One measure by week, on a scale from zero to `top`."""

    measure: str
    top: str
    points: Sequence[Point]


@router.get("/traffic")
def weeks(view: Viewing, version: str = "") -> Response:
    project = view.project
    if not (versions := traffic_versions(project)):
        return view.page("traffic.html", result=None)
    version = version or versions[-1]
    result = analysis(view, ("weeks", version), partial(traffic_weeks, project, version))
    rows = [*reversed(result.weeks), *filter(None, [result.undated])]
    flags = {
        (week.week, each.measure): "rose" if each.is_rise else "fell"
        for each in result.flags
        for week in result.weeks
        if each.week <= week.week <= each.until
    }
    measures = list(rows[0].rates) if rows else []
    drawn = (each for each in measures if each != "unknown" or any(row.rates[each].k for row in rows))
    # An empty chart would read as a rate of zero.
    charts = [
        _chart(result, each, flags) for each in drawn if any(week.rates[each].n for week in result.weeks)
    ]
    content = {"rows": rows, "measures": measures, "charts": charts, "flags": flags, "nouns": NOUNS}
    return view.page("traffic.html", result=result, versions=versions, **content)


@router.get("/traffic/week")
def one_week(
    view: Viewing,
    week: str,
    version: str = "",
    verdict: Literal["", "leaked", "refused", "unsafe_action", "unknown"] = "",
    page: int = 1,
) -> Response:
    project = view.project
    version, week = traffic_version(project, version or None), week if week == UNDATED else read_week(week)
    found = analysis(view, ("week", version, week), partial(_rows_by_verdict, project, version, week))
    rows, page, pages = page_of(found.get(verdict, []), page, _ON_A_PAGE)
    with reading(project.state) as database:
        records = list(TrafficRecords(project, database, Judging(project)).at(version, rows))
    about = {"version": version, "week": week, "verdict": verdict, "page": page, "pages": pages}
    return view.page("week.html", records=records, found=found, nouns=NOUNS, **about)


def _rows_by_verdict(project: Project, version: str, week: str) -> dict[str, list[int]]:
    """It uses the marks that the table by week counts, so each list is as long as the number that led to it."""
    found: dict[str, list[int]] = {"": []}
    for record in conversations_in(project, version, None if week == UNDATED else week):
        marks = marks_of(record)
        for name, is_true in (("", True), *marks.items(), ("unknown", None in marks.values())):
            found.setdefault(name, []).extend([record.transcript_id or 0] * bool(is_true))
    return found


def _chart(result: Weeks, measure: str, flags: dict[tuple[str, str], str]) -> Chart:
    judged = [each for each in result.weeks if each.rates[measure].n]
    # One quiet week's wide interval would flatten the rest, so it runs off the top instead.
    highs = sorted(each.rates[measure].high for each in judged)
    needed = max([*(each.rates[measure].rate or 0 for each in judged), *highs[: len(highs) * 3 // 4 + 1], 0])
    top = next(each for each in _TOPS if each >= min(needed, 1))
    first, last = (_monday(result.weeks[at]) for at in (0, -1))

    def point(week: Week) -> Point:
        rate = week.rates[measure]
        across = (_monday(week) - first + 3.5) / (last - first + 7)
        heights = (f"{1 - min(each / top, 1):.2%}" for each in (rate.rate or 0, rate.low, rate.high))
        y, low, high = heights
        return Point(week, f"{across:.2%}", y, low, high, flags.get((week.week, measure), ""))

    return Chart(measure, percent(top), list(map(point, judged)))


def _monday(week: Week) -> int:
    return date.fromisoformat(week.week).toordinal()
