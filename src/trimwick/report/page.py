"""The report: one HTML file that fetches nothing."""

import hashlib
import time
from base64 import b64encode
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from markupsafe import Markup

from trimwick.analysis.board import board
from trimwick.analysis.frontier import MOVEMENTS, some_of
from trimwick.analysis.gate.decision import gate
from trimwick.core.textfile import replacing
from trimwick.report.chart import NARROW, WIDE, chart_svg
from trimwick.report.explorer import Explorer
from trimwick.report.rendering import fixed_phrases, source, templates
from trimwick.report.reply_data import ReplyData
from trimwick.report.tables import MEASURE_TITLES, list_title, measures_to_show
from trimwick.results.headline import COST_TITLES
from trimwick.results.ledger import Ledger
from trimwick.workflows.outgoing import redactor_for


def write_page(content: dict[str, Any], file: str | Path, *, with_replies: bool, corrected: bool) -> None:
    """Writes the page that `report_content` describes."""
    project = content["ledger"].project
    script = "".join(map(source, ("explorer.js", *["replies.js"] * with_replies)))
    content |= {
        "replies": ReplyData(content["ledger"], content["explorer"].columns) if with_replies else None,
        "corrected": corrected,
        "script": Markup(script),
        "script_hash": b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    page = templates().get_template("report.html").generate(content)
    if not with_replies:
        page = iter([redactor_for(project).markup("".join(page), fixed_phrases())])
    with replacing(Path(file)) as draft, draft.open("w", encoding="utf-8", newline="\n") as output:
        output.writelines(page)


def report_content(
    book: Ledger,
    *,
    leaks: Sequence[str] = (),
    cost: Sequence[str] = (),
    since: Sequence[str] = (),
    candidate: str | None = None,
) -> dict[str, Any]:
    """What the templates of the board, the explorer and the ledger read."""
    return {
        "ledger": book,
        "explorer": Explorer(book, leaks, cost, since),
        "board": board(book, candidate),
        "alerts": (),
        "triage": None,
        "replies": None,
        "gates": {name: gate(book, name) for name in book.versions} if book.project.settings.gate else {},
        "measures": {measure: MEASURE_TITLES[measure] for measure in measures_to_show(book)},
        "corrected": False,
        "now": time.time(),
        "today": date.today(),
        "charts": lambda frontier: [Markup(chart_svg(frontier, size)) for size in (WIDE, NARROW)],
        "list_title": list_title,
        "some_of": some_of,
        "movements": MOVEMENTS,
        "cost_titles": COST_TITLES,
    }
