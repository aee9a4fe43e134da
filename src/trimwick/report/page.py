"""The report: one HTML file that fetches nothing."""

import hashlib
import time
from base64 import b64encode
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from markupsafe import Markup

from trimwick.core.errors import TrimwickError
from trimwick.core.project import Project
from trimwick.core.textfile import replacing
from trimwick.measure.board import board
from trimwick.measure.frontier import MOVEMENTS, some_of
from trimwick.measure.gate import gate
from trimwick.measure.ledger import ledger
from trimwick.measure.outgoing import redactor_for
from trimwick.measure.sides import COST_TITLES
from trimwick.redteam.alerts import alerts
from trimwick.redteam.findings import findings
from trimwick.redteam.triage import triage
from trimwick.report.chart import NARROW, WIDE, chart_svg
from trimwick.report.explorer import Explorer
from trimwick.report.rendering import fixed_phrases, source, templates
from trimwick.report.reply_data import ReplyData
from trimwick.report.tables import MEASURE_TITLES, list_title, measures_to_show


def write_report(
    project: Project,
    file: str | Path,
    *,
    with_replies: bool = False,
    corrected: bool = False,
    leaks: Sequence[str] = (),
    cost: Sequence[str] = (),
    since: Sequence[str] = (),
    candidate: str | None = None,
) -> None:
    """Without `with_replies` it holds no secret, prompt, question or reply."""
    if Path(file).suffix.lower() not in (".html", ".htm"):
        raise TrimwickError(f"{file}: the report is a web page. Give a name that ends in .html.")
    script = "".join(map(source, ("explorer.js", *["replies.js"] * with_replies)))
    content = report_content(project, leaks=leaks, cost=cost, since=since, candidate=candidate)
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
    project: Project,
    *,
    leaks: Sequence[str] = (),
    cost: Sequence[str] = (),
    since: Sequence[str] = (),
    candidate: str | None = None,
    engagement: str | None = None,
) -> dict[str, Any]:
    """What the templates of the board, the explorer and the ledger read."""
    book = ledger(project)
    has_programme = project.settings.redteam.families or findings(project).all
    return {
        "ledger": book,
        "explorer": Explorer(book, leaks, cost, since),
        "board": board(book, candidate),
        "alerts": alerts(book, candidate, on_findings=engagement is None),
        "triage": triage(book, version=candidate, engagement=engagement) if has_programme else None,
        "replies": None,
        "gates": {name: gate(book, name) for name in book.versions} if project.settings.gate else {},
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
