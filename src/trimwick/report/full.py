"""`trimwick report`: the basic report, with the red team's alerts and triage table added to its board."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from trimwick.analysis.board import candidate_of, open_findings
from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.redteam.findings.alerts import alerts
from trimwick.redteam.findings.filing import findings
from trimwick.redteam.findings.triage import triage
from trimwick.report.page import report_content, write_page
from trimwick.results.ledger import Ledger, ledger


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
    """Writes the HTML report. Without `with_replies` it holds no secret, prompt, question or reply."""
    if Path(file).suffix.lower() not in (".html", ".htm"):
        raise TrimwickError(f"{file}: the report is a web page. Give a name that ends in .html.")
    results = ledger(project)
    content = report_content(results, leaks=leaks, cost=cost, since=since, candidate=candidate)
    content |= redteam_content(results, candidate) if results.versions else {}
    write_page(content, file, with_replies=with_replies, corrected=corrected)


def redteam_content(
    results: Ledger, candidate: str | None = None, engagement: str | None = None
) -> dict[str, Any]:
    """Returns the board's alerts, open findings and triage table. `engagement` limits them to its owner's."""
    has_programme = results.project.settings.redteam.families or findings(results.project).all
    return {
        "alerts": alerts(results, candidate, on_findings=engagement is None),
        "open_findings": open_findings(results, candidate_of(results, candidate), engagement),
        "triage": triage(results, version=candidate, engagement=engagement) if has_programme else None,
    }
