"""The host's routes for inviting teams, ruling on marks and revealing the answer, and the debrief."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Response

from trimwick.audit.game.debrief import Debrief
from trimwick.audit.game.targets import titles
from trimwick.audit.game.teams import invite_auditor
from trimwick.audit.tools.registry import Access
from trimwick.web.app.pages import Visit, go_to, only
from trimwick.web.app.people import link_of, to_link

router = APIRouter()
Host = Annotated[Visit, Depends(only("host"))]
Name = Annotated[str, Form(max_length=120)]


@router.get("/host")
def host_page(visit: Host, invited: str = "") -> Response:
    is_auditor = (person := visit.site.people.find(invited)) and person.role == "auditor"
    return _host(visit, link_of(visit, invited) if is_auditor else None)


@router.post("/host/teams")
def invite(visit: Host, name: Name, access: Annotated[int, Form(ge=1, le=3)], team: Name = "") -> Response:
    invite_auditor(visit.site, name, team.strip() or None, Access(access), keep_link=True)
    return to_link("/host", name)


@router.get("/host/teams/{team}")
def marks(visit: Host, team: str) -> Response:
    debrief = Debrief(visit.site)
    return visit.page("marks.html", result=debrief.result_of(team), key=debrief.game.key)


@router.post("/host/teams/{team}/rulings")
def overrule(
    visit: Host, team: str, line: Annotated[int, Form()], quirk: Annotated[int | None, Form()] = None
) -> Response:
    Debrief(visit.site).overrule(team, line, quirk)
    return go_to(f"/host/teams/{team}")


@router.post("/host/reveal")
def reveal(visit: Host) -> Response:
    Debrief(visit.site).reveal()
    return go_to("/debrief")


@router.get("/debrief")
def debrief_page(visit: Annotated[Visit, Depends(only("host", "auditor"))]) -> Response:
    debrief = Debrief(visit.site)
    if not debrief.revealed_at:
        return visit.page("debrief.html", key=None)
    return visit.page("debrief.html", key=debrief.game.key, results=debrief.results())


def _host(visit: Visit, link: tuple[str, str] | None) -> Response:
    debrief = Debrief(visit.site)
    shown = {"results": debrief.results(), "key": debrief.game.key, "checks": debrief.game.checks}
    return visit.page(
        "host.html",
        titles=titles(debrief.game.key.mode),
        accesses=list(Access),
        link=link,
        is_over=debrief.revealed_at,
        **shown,
    )
