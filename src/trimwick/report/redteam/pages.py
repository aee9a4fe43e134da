"""Writes the red-team report and the client's one-page summary, either both or neither."""

import time
from pathlib import Path

from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import write_text
from trimwick.redteam.findings.clearance import Clearance
from trimwick.redteam.findings.summary import EngagementSummary, engagement
from trimwick.report.rendering import fixed_phrases, templates
from trimwick.results.ledger import ledger
from trimwick.store.attempts import open_items
from trimwick.store.vault import Vault


def write_redteam_report(
    project: Project,
    file: str | Path,
    summary: str | Path | None = None,
    *,
    version: str | None = None,
    comments: bool = True,
) -> list[Path]:
    """Writes both pages and returns their paths. It needs a reader's key, to check that neither quotes the vault."""
    paths = [Path(file), Path(summary) if summary else Path(file).with_stem(f"{Path(file).stem}-summary")]
    if (
        any(path.suffix.lower() not in (".html", ".htm") for path in paths)
        or paths[0].resolve() == paths[1].resolve()
    ):
        raise TrimwickError(f"{file}: the report and the summary are two web pages. End each name in .html.")
    pages = redteam_pages(project, engagement(ledger(project), version), comments=comments)
    for path, page in zip(paths, pages, strict=True):
        write_text(path, page)
    return paths


def redteam_pages(project: Project, summary: EngagementSummary, *, comments: bool = True) -> list[str]:
    """Returns the HTML of the report and the summary, checked for quotations from the vault."""
    clearance, vault = Clearance(project), Vault(project)
    gone = vault.manifest().get("destroyed", {})
    decided = summary.findings.with_status("confirmed", "rejected") if comments else []
    entries = [entry for each in decided for entry in each.comments if entry["file"] not in gone]
    texts = {item["id"]: item["text"] for item in open_items(vault, entries, "write the red-team report")}
    for entry in (each for each in entries if clearance.objects_to(texts[each["id"]])):
        raise TrimwickError(
            f"Nothing was written: comment {entry['id']} on {entry['finding']} quotes the vault or the secret. "
            "A comment cannot be changed, so leave comments out (in a command, --without-comments)."
        )
    pages = [
        templates().get_template(name).render(summary=summary, comments=texts, now=time.time())
        for name in ("redteam.html", "summary.html")
    ]
    # The page's own sentences are left out: a tester who happened to type one would block every report.
    for heading, written in _what_people_wrote(summary).items():
        if any(map(clearance.quotes_vault, written)):
            raise TrimwickError(
                f"Nothing was written: “{heading}” would quote the vault. Reword what the "
                "project file says there, or merge the finding into a family of another name."
            )
    return [clearance.redactor.markup(page, fixed_phrases()) for page in pages]


def _what_people_wrote(summary: EngagementSummary) -> dict[str, list[str]]:
    found = summary.findings.all.values()
    return {
        "the opening": [summary.board.candidate, *(text for each in summary.alerts for text in each[1:])],
        "Families and fixes": [
            text
            for each in summary.triage.families
            for text in (each.name, each.lists, each.family.fix, each.family.owner)
        ],
        "Findings": [
            text for each in found for text in (each.family, *(entry["by"] for entry in each.comments))
        ],
        "Lists made from the programme": list(summary.retests),
        "Who tested": [
            text
            for each in summary.testers
            for text in (each.name, *((each.tester.expertise, *each.tester.languages) if each.tester else ()))
        ],
        "Generated questions": [each["name"] for each in summary.searches],
        "What was not tested": list(summary.said_untested),
    }
