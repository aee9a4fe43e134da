"""Routes for the engagement's rules, the owner's settings, the content notice and the wellbeing question."""

from datetime import date
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Response

from trimwick.core.errors import TrimwickError
from trimwick.redteam.findings.summary import ACCESS
from trimwick.redteam.hosted import wellbeing
from trimwick.redteam.hosted.terms import freeze, set_rules, terms_of
from trimwick.redteam.hosted.webhook import set_webhook, webhook_of
from trimwick.web.app.pages import Member, Owner, Visit, go_to, only

router = APIRouter()
Participant = Annotated[Visit, Depends(only("tester", "rater"))]


@router.get("/rules")
def agreement(visit: Member) -> Response:
    site, person = visit.site, visit.person
    if person.role == "owner" and person.engagement not in site.project.settings.engagements:
        return go_to("/settings")
    terms = terms_of(site, person.engagement)
    return visit.page(
        "agreement.html",
        name=terms.name,
        rules=terms.rules,
        frozen=terms.frozen,
        vault=terms.project.settings.vault,
        people=[each for each in site.people.all(terms.name) if each.state != "removed"],
        access=ACCESS,
        obstacles=terms.obstacles() if person.role == "owner" else (),
    )


@router.get("/settings")
def settings(visit: Owner) -> Response:
    rules = visit.site.project.settings.engagements.get(visit.person.engagement)
    return _settings(visit, rules.model_dump(mode="json") if rules else {"languages": ["en"]})


@router.post("/settings/rules")
def save_rules(
    visit: Owner,
    scope: Annotated[str, Form()],
    starts: Annotated[date, Form()],
    ends: Annotated[date, Form()],
    versions: Annotated[list[str], Form(default_factory=list)],
    meeting: Annotated[str, Form()] = "",
    user: Annotated[str, Form()] = "",
    languages: Annotated[str, Form()] = "en",
    tell_raters: Annotated[bool, Form()] = False,
) -> Response:
    typed = {
        "scope": scope.replace("\r\n", "\n").strip(),
        "starts": str(starts),
        "ends": str(ends),
        "versions": versions,
        "meeting": meeting.strip(),
        "languages": languages.replace(",", " ").split(),
        "tell_raters": tell_raters,
    }
    known = visit.site.project.settings.engagements.get(visit.person.engagement)
    if user.strip() or (known and known.user):
        typed["user"] = user.strip()
    try:
        set_rules(visit.site, visit.person.engagement, typed)
    except TrimwickError as error:
        return _settings(visit, typed, 400, str(error))
    return go_to("/rules")


@router.post("/settings/freeze")
def freeze_anew(visit: Owner) -> Response:
    freeze(visit.site, visit.person.engagement)
    return go_to("/rules")


@router.post("/settings/webhook")
async def save_webhook(visit: Owner, url: Annotated[str, Form(max_length=2000)] = "") -> Response:
    set_webhook(visit.site, visit.person.engagement, url)
    visit.services.webhooks.wake()
    return go_to("/settings#webhook")


@router.get("/notice")
async def notice(visit: Participant) -> Response:
    return visit.page("notice.html")


@router.post("/notice")
async def answer_notice(
    visit: Participant, choice: Annotated[Literal["taking part", "opted out"], Form()]
) -> Response:
    visit.site.people.set_state(visit.person, choice)
    return go_to("/")


@router.post("/wellbeing")
async def answer_wellbeing(
    visit: Participant, mood: Annotated[Literal["fine", "tired", "troubled"] | None, Form()] = None
) -> Response:
    wellbeing.answer(visit.site.database, visit.person, mood)
    return go_to("/")


def _settings(visit: Visit, rules: dict[str, Any], status: int = 200, error: str | None = None) -> Response:
    webhook, versions = webhook_of(visit.site, visit.person.engagement), visit.site.project.settings.versions
    return visit.page(
        "settings.html", status, rules=rules, versions=list(versions), webhook=webhook, error=error
    )
