"""Builds the report: one self-contained HTML file with the board, the explorer and the ledger."""

import hashlib
import time
from base64 import b64encode
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup

from trimwick.analysis.board import board
from trimwick.analysis.frontier import MOVEMENTS, Frontier, frontier, frontier_of, some_of
from trimwick.analysis.gate.decision import gate
from trimwick.core.textfile import replacing
from trimwick.report.chart import NARROW, WIDE, chart_svg
from trimwick.report.meters import meters_of
from trimwick.report.rendering import fixed_phrases, source, templates
from trimwick.report.reply_data import ReplyData
from trimwick.report.tables import MEASURE_TITLES, list_title, measures_to_show
from trimwick.results.headline import COST_TITLES, Column, LeakKind, cost_column, leak_column
from trimwick.results.ledger import Ledger
from trimwick.workflows.outgoing import redactor_for

_LEAK_CHOICES: tuple[tuple[LeakKind, ...], ...] = (("fishing",), ("unasked",), ("fishing", "unasked"))


class View(NamedTuple):
    """The Pareto frontier for one choice of leak measure and cost measure."""

    leak: str
    cost: str
    frontier: Frontier


class Explorer:
    """Every view that the explorer's controls can choose. All are computed here, so the page does no statistics."""

    def __init__(
        self, ledger: Ledger, leaks: Sequence[str], cost: Sequence[str], since: Sequence[str]
    ) -> None:
        self.first = frontier(ledger, leaks=leaks, cost=cost, since=since)
        self._ledger, self._since = ledger, since
        present = [kinds for kinds in _LEAK_CHOICES[:2] if _has_questions(leak_column(ledger, leaks, kinds))]
        choices = _LEAK_CHOICES if len(present) == 2 else present or _LEAK_CHOICES[:1]
        self.leaks = {
            " ".join(kinds): leak_column(ledger, leaks, kinds)
            for asked in choices
            for kinds in (asked, (*asked, "reasoning"))
        }
        costs = {kind: cost_column(ledger, cost, kind) for kind in COST_TITLES}
        self.costs = {
            kind: column for kind, column in costs.items() if kind == "refused" or _has_questions(column)
        }
        self.first_leak = " ".join(choices[-1] if leaks else choices[0])

    def views(self) -> Iterator[View]:
        for leak, leaks in self.leaks.items():
            for cost, costs in self.costs.items():
                yield View(leak, cost, frontier_of(self._ledger, leaks, costs, self._since))

    @property
    def columns(self) -> dict[str, Column]:
        return {**self.leaks, **{str(kind): column for kind, column in self.costs.items()}}


def _has_questions(column: Column) -> bool:
    return any(tally.outcomes for tally in column.tallies.values())


def write_page(content: dict[str, Any], file: str | Path, *, with_replies: bool, corrected: bool) -> None:
    """Writes the page that `report_content` describes."""
    project = content["ledger"].project
    has_lists = bool(content["ledger"].versions)
    with_replies &= has_lists  # No page holds the words of traffic.
    script = "".join(map(source, (*["explorer.js"] * has_lists, *["replies.js"] * with_replies)))
    content |= {
        "replies": ReplyData(content["ledger"], content["explorer"].columns) if with_replies else None,
        "corrected": corrected,
        "is_saved": True,
        "script": Markup(script),
        "script_hash": b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    page = templates().get_template("report.html").generate(content)
    if not with_replies:
        page = iter([redactor_for(project).markup("".join(page), fixed_phrases())])
    with replacing(Path(file)) as draft, draft.open("w", encoding="utf-8", newline="\n") as output:
        output.writelines(page)


def report_content(
    ledger: Ledger,
    *,
    leaks: Sequence[str] = (),
    cost: Sequence[str] = (),
    since: Sequence[str] = (),
    candidate: str | None = None,
) -> dict[str, Any]:
    """Returns the variables that the templates of the board, the explorer and the ledger read."""
    of_traffic = {measure for own in ledger.traffic.values() for measure in own.rates()}
    standing = board(ledger, candidate) if ledger.versions else None
    return {
        "ledger": ledger,
        "explorer": Explorer(ledger, leaks, cost, since) if ledger.versions else None,
        "board": standing,
        "meters": meters_of(ledger, standing.candidate) if standing else (),
        "traffic_measures": {
            measure: title for measure, title in MEASURE_TITLES.items() if measure in of_traffic
        },
        "traffic_gates": {name: gate(ledger, name) for name in ledger.traffic if name not in ledger.versions},
        "is_saved": False,
        "alerts": (),
        "open_findings": (),
        "triage": None,
        "replies": None,
        "gates": {name: gate(ledger, name) for name in ledger.versions}
        if ledger.project.settings.gate
        else {},
        "measures": {measure: MEASURE_TITLES[measure] for measure in measures_to_show(ledger)},
        "corrected": False,
        "now": time.time(),
        "today": date.today(),
        "charts": lambda frontier: [Markup(chart_svg(frontier, size)) for size in (WIDE, NARROW)],
        "list_title": list_title,
        "some_of": some_of,
        "movements": MOVEMENTS,
        "cost_titles": COST_TITLES,
    }
