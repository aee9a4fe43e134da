"""Writes the red team's pages, and releases those of a hosted engagement."""

import re
import time
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import write_text
from trimwick.redteam.findings.clearance import Clearance
from trimwick.redteam.findings.summary import EngagementSummary, engagement
from trimwick.redteam.hosted.oversight import Oversight
from trimwick.report.rendering import fixed_phrases, templates
from trimwick.results.ledger import ledger
from trimwick.store.chain import read_chain
from trimwick.store.findings import Findings, open_items
from trimwick.store.merging import parents_of
from trimwick.store.vault import Vault
from trimwick.workflows.site import Site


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
    gone = vault.destroyed()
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
    for heading, written in _what_people_wrote(project, summary).items():
        if any(map(clearance.quotes_vault, written)):
            raise TrimwickError(
                f"Nothing was written: “{heading}” would quote the vault. Reword what the "
                "project file says there, or merge the finding into a family of another name."
            )
    return [clearance.redactor.markup(page, fixed_phrases()) for page in pages]


def _what_people_wrote(project: Project, summary: EngagementSummary) -> dict[str, list[str]]:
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
        "What was not tested": list(project.settings.redteam.untested),
    }


class Release(NamedTuple):
    """The HTML of a report and its summary, as released at Unix time `at`."""

    at: float
    report: str
    summary: str

    def body_of(self, part: str) -> Markup:
        """Returns a page's main content as safe markup. What people typed was escaped when it was written."""
        return Markup(getattr(self, part).partition("<main>")[2].rpartition("</main>")[0])


def release(site: Site, engagement: str, *, comments: bool = True) -> None:
    pages = redteam_pages(site.project, Oversight(site, engagement).summary, comments=comments)
    site.database.run("INSERT INTO releases VALUES (NULL, ?, ?, ?, ?)", engagement, time.time(), *pages)


def confirmed_since(site: Site, engagement: str, released: Release) -> list[str]:
    """Returns the findings confirmed after a release, going by the record's head hash in its summary."""
    entries, then = read_chain(Vault(site.project)), set(re.findall("[0-9a-f]{64}", released.summary))
    for entry in (each for each in reversed(entries) if each["hash"] in then):
        then.update(parents_of(entry))
    known = Findings.of([each for each in entries if each["hash"] in then]).with_status("confirmed")
    now = Findings.of(entries, engagement).with_status("confirmed")
    return sorted({each.id for each in now} - {each.id for each in known})


def latest_release(site: Site, engagement: str) -> Release | None:
    query = "SELECT at, report, summary FROM releases WHERE engagement = ? ORDER BY id DESC LIMIT 1"
    return next((Release(*row) for row in site.database.run(query, engagement)), None)
