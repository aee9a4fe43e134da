"""The report: one HTML file with no scripts, that fetches nothing."""

import time
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from trimwick.core.errors import TrimwickError
from trimwick.core.project import Project
from trimwick.core.textfile import replacing
from trimwick.core.wording import count, moment, printable
from trimwick.measure.frontier import frontier
from trimwick.measure.gate import gate
from trimwick.measure.ledger import ledger
from trimwick.measure.replies import replies
from trimwick.report import chart
from trimwick.report.tables import MEASURE_TITLES, list_title, measures_to_show, tags


def write_report(
    project: Project,
    file: str | Path,
    *,
    with_replies: bool = False,
    corrected: bool = False,
    leaks: Sequence[str] = (),
    cost: Sequence[str] = (),
) -> None:
    """Without `with_replies` it holds names and numbers only: no secret, prompt, question or reply."""
    if Path(file).suffix.lower() not in (".html", ".htm"):
        raise TrimwickError(f"{file}: the report is a web page. Give a name that ends in .html.")
    book = ledger(project)
    edge = frontier(book, leaks=leaks, cost=cost)
    environment = Environment(
        loader=PackageLoader("trimwick.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    page = environment.get_template("report.html").generate(
        ledger=book,
        frontier=edge,
        chart=Markup(chart.chart_svg(edge)) if edge.edge else None,
        colours=chart,
        gates={name: gate(book, name) for name in book.versions} if project.settings.gate else {},
        measures={measure: MEASURE_TITLES[measure] for measure in measures_to_show(book)},
        written=moment(time.time()),
        with_replies=with_replies,
        corrected=corrected,
        groups=groupby(replies(project), key=lambda record: (record.version, record.list_name)),
        list_title=list_title,
        tags=tags,
        count=count,
    )
    with replacing(Path(file)) as draft, draft.open("w", encoding="utf-8") as output:
        output.writelines(page)
