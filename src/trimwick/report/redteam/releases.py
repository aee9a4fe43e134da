"""Releases the owner's report and the client's summary of a hosted engagement in one step."""

import re
import time
from typing import NamedTuple

from markupsafe import Markup

from trimwick.redteam.hosted.oversight import Oversight
from trimwick.report.redteam.pages import redteam_pages
from trimwick.store.chain import read_chain
from trimwick.store.findings import Findings
from trimwick.store.merging import parents_of
from trimwick.store.vault import Vault
from trimwick.workflows.site import Site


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
