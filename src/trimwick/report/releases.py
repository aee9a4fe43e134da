"""The owner's report and the client's summary, released in one step."""

import time
from typing import NamedTuple

from markupsafe import Markup

from trimwick.measure.site import Site
from trimwick.redteam.hosted.oversight import Oversight
from trimwick.report.redteam import redteam_pages


class Release(NamedTuple):
    at: float
    report: str
    summary: str

    def body_of(self, part: str) -> Markup:
        """Whatever people typed was escaped when the page was written."""
        return Markup(getattr(self, part).partition("<main>")[2].rpartition("</main>")[0])


def release(site: Site, engagement: str, *, comments: bool = True) -> None:
    pages = redteam_pages(site.project, Oversight(site, engagement).told, comments=comments)
    site.database.run("INSERT INTO releases VALUES (NULL, ?, ?, ?, ?)", engagement, time.time(), *pages)


def latest_release(site: Site, engagement: str) -> Release | None:
    query = "SELECT at, report, summary FROM releases WHERE engagement = ? ORDER BY id DESC LIMIT 1"
    return next((Release(*row) for row in site.database.run(query, engagement)), None)
