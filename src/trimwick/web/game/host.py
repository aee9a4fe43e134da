"""The host's routes for inviting teams, ruling on claims and revealing the answer."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Form, Response

from trimwick.audit.game.debrief import Debrief
from trimwick.audit.game.elicitation import REPLIES
from trimwick.audit.game.evidence import BASES
from trimwick.audit.game.targets import titles
from trimwick.audit.game.teams import invite_auditor
from trimwick.audit.tools.registry import Access
from trimwick.web.app.pages import Visit, go_to, only
from trimwick.web.app.people import link_of, to_link
from trimwick.web.game.rulings import RulingForm

router = APIRouter()
Host = Annotated[Visit, Depends(only("host"))]
Name = Annotated[str, Form(max_length=120)]


@router.get("/host")
def host_page(visit: Host, invited: str = "") -> Response:
    is_auditor = (person := visit.site.people.find(invited)) and person.role == "auditor"
    standings = (debrief := Debrief(visit.site)).standings()
    return visit.page(
        "host.html",
        results=standings.results,
        key=standings.key,
        is_over=standings.is_revealed,
        checks=debrief.game.checks,
        titles=titles(standings.key.mode),
        accesses=list(Access),
        link=link_of(visit, invited) if is_auditor else None,
    )


@router.post("/host/teams")
def invite(visit: Host, name: Name, access: Annotated[int, Form(ge=1, le=3)], team: Name = "") -> Response:
    invite_auditor(visit.site, name, team.strip() or None, Access(access), keep_link=True)
    return to_link("/host", name)


@router.get("/host/teams/{team}")
def marks(visit: Host, team: str, submission: int | None = None) -> Response:
    result = (debrief := Debrief(visit.site)).result_of(team, submission)
    return visit.page("marks.html", result=result, key=debrief.game.key, bases=BASES, replies=REPLIES)


@router.post("/host/teams/{team}/rulings")
def overrule(visit: Host, team: str, ruling: RulingForm) -> Response:
    ruling.apply(debrief := Debrief(visit.site), team)
    is_last = ruling.submission == len(debrief.team(team).submissions)
    if ruling.from_the_first_page and is_last:
        return go_to("/host#waiting")
    # The page of an earlier submission says at its top that it no longer counts.
    return go_to(f"/host/teams/{quote(team)}?submission={ruling.submission}{ruling.anchor * is_last}")


@router.post("/host/reveal")
def reveal(visit: Host) -> Response:
    Debrief(visit.site).reveal()
    return go_to("/debrief")
