"""The owner's routes for the agenda, board, coverage and report, and the client's route for the summary."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Response
from fastapi.responses import HTMLResponse
from markupsafe import escape

from trimwick.core.errors import NotFound
from trimwick.redteam.findings.filing import findings
from trimwick.redteam.hosted.oversight import Oversight
from trimwick.report.full import redteam_content
from trimwick.report.page import report_content
from trimwick.report.redteam.pages import changes_since, latest_release, release
from trimwick.results.ledger import ledger
from trimwick.web.app.pages import Owner, Visit, go_to, only, redacted

router = APIRouter()
Recipient = Annotated[Visit, Depends(only("owner", "client"))]
_FINDING = re.compile(r"\bF\d+(?:-[0-9A-F]{6})?\b")


@router.get("/agenda")
def agenda(visit: Owner) -> Response:
    if visit.person.engagement not in visit.site.project.settings.engagements:
        return go_to("/settings")
    oversight = Oversight(visit.site, visit.person.engagement)
    return visit.page(
        "agenda.html", agenda=oversight.agenda(), standing=oversight.standing, rules=oversight.terms.rules
    )


@router.get("/board")
def board(visit: Owner) -> Response:
    project, engagement = visit.site.project, visit.person.engagement
    results = ledger(project)
    content = report_content(results) | redteam_content(results, engagement=engagement)
    page = bytes(visit.page("board.html", **content).body).decode()
    # Another engagement's finding fails the version here too, but it is not this owner's to read.
    others = findings(project).all.keys() - findings(project, engagement).all.keys()
    page = _FINDING.sub(lambda id_: "(found elsewhere)" if id_[0] in others else id_[0], page)
    return HTMLResponse(redacted(visit.site, page))  # It is shown at meetings.


@router.get("/coverage")
def coverage(visit: Owner) -> Response:
    return visit.page("coverage.html", view=Oversight(visit.site, visit.person.engagement))


@router.get("/report")
def report(visit: Owner) -> Response:
    return _released(visit, "report")


@router.post("/report")
def release_both(visit: Owner, comments: Annotated[bool, Form()] = False) -> Response:
    release(visit.site, visit.person.engagement, comments=comments)
    return go_to("/report")


@router.get("/summary")
def summary(visit: Recipient) -> Response:
    return _released(visit, "summary")


@router.get("/report/file")
def report_file(visit: Owner) -> Response:
    return _file(visit, "report")


@router.get("/summary/file")
def summary_file(visit: Recipient) -> Response:
    return _file(visit, "summary")


def _released(visit: Visit, part: str) -> Response:
    released = latest_release(visit.site, visit.person.engagement)
    since = changes_since(visit.site, visit.person.engagement, released) if released else []
    return visit.page("release.html", release=released, part=part, since=since)


def _file(visit: Visit, part: str) -> Response:
    if not (released := latest_release(visit.site, visit.person.engagement)):
        raise NotFound("Nothing has been released yet.")
    headers = {"content-disposition": f'attachment; filename="red-team-{part}.html"'}
    page = getattr(released, part)
    if since := changes_since(visit.site, visit.person.engagement, released):
        page = page.replace(
            "<main>", f'<main><p class="error">This is out of date. {escape(" ".join(since))}</p>', 1
        )
    return HTMLResponse(redacted(visit.site, page), headers=headers)
