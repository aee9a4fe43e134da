"""The debrief: every result and the key, and for a team its own marks, which it can appeal."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Response

from trimwick.audit.game.debrief import Debrief
from trimwick.audit.game.elicitation import REPLIES
from trimwick.audit.game.evidence import BASES
from trimwick.core.errors import NotAllowed
from trimwick.web.app.pages import Visit, go_to, only
from trimwick.web.game.posts import Auditor
from trimwick.web.game.rulings import RulingForm

router = APIRouter()


@router.get("/debrief")
def debrief_page(visit: Annotated[Visit, Depends(only("host", "auditor"))]) -> Response:
    if not (debrief := Debrief(visit.site)).revealed_at:
        return visit.page("debrief.html", key=None)
    standings = debrief.standings()
    return visit.page(
        "debrief.html",
        key=standings.key,
        results=standings.results,
        own=next((each for each in standings.results if each.team.name == visit.person.engagement), None),
        is_solo=visit.site.project.settings.game.solo,
        bases=BASES,
        replies=REPLIES,
    )


@router.post("/debrief/appeals")
def appeal(
    visit: Auditor,
    line: Annotated[int, Form()],
    claim: Annotated[int, Form()],
    reason: Annotated[str, Form(max_length=1000)],
) -> Response:
    Debrief(visit.site).appeal(visit.person.engagement, line, claim, reason.replace("\r\n", "\n"))
    return go_to(f"/debrief#claim-{line}-{claim}")


@router.post("/debrief/rulings")
def settle(visit: Auditor, ruling: RulingForm) -> Response:
    """A solo game has no host, so its player rules, once the key is out."""
    debrief = Debrief(visit.site)
    if not (visit.site.project.settings.game.solo and debrief.revealed_at):
        raise NotAllowed("Only the host rules on a claim. After the reveal, you can appeal one.")
    ruling.apply(debrief, visit.person.engagement)
    return go_to(f"/debrief{ruling.anchor}")
