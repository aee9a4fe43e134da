"""Routes for the engagement's rules, the owner's settings, the content notice and the wellbeing question."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Request, Response

from trimwick.core.errors import TrimwickError
from trimwick.redteam.findings.summary import ACCESS
from trimwick.redteam.hosted import wellbeing
from trimwick.redteam.hosted.members import languages_in
from trimwick.redteam.hosted.terms import freeze, set_rules, terms_of
from trimwick.redteam.hosted.webhook import set_webhook, webhook_of
from trimwick.web.app.pages import Member, Owner, Visit, go_to, only

router = APIRouter()
Participant = Annotated[Visit, Depends(only("tester", "rater"))]
_TEXTS = ("scope", "starts", "ends", "meeting", "user")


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
        people=[
            each
            for each in site.people.all(terms.name)
            if each.state != "removed" or site.people.has_joined(each)
        ],
        written=site.people.spellings(),
        candidate=terms.project.settings.launch.candidate,
        access=ACCESS,
        obstacles=terms.obstacles() if person.role == "owner" else terms.stops(),
    )


@router.get("/settings")
def settings(visit: Owner, frozen: bool = False) -> Response:
    return _settings(visit, _saved(visit), note="The saved versions are frozen as they now are." * frozen)


async def _typed_rules(request: Request) -> dict[str, Any] | None:
    """Returns the rules as the settings form has them, valid or not, or None if the request has none."""
    form = await request.form()
    if "scope" not in form:
        return None
    texts = {name: str(form.get(name, "")).replace("\r\n", "\n").strip() for name in _TEXTS}
    return texts | {
        "versions": list(map(str, form.getlist("versions"))),
        "languages": list(languages_in(str(form.get("languages", "en")))),
        "tell_raters": form.get("tell_raters") in ("true", "on", "1"),
    }


async def _typed_webhook(request: Request) -> str | None:
    url = (await request.form()).get("url")
    return None if url is None else str(url)


TypedRules = Annotated[dict[str, Any] | None, Depends(_typed_rules)]
TypedWebhook = Annotated[str | None, Depends(_typed_webhook)]


@router.post("/settings/rules")
def save_rules(visit: Owner, typed: TypedRules, url: TypedWebhook) -> Response:
    """Saves the whole form, the webhook included."""
    if typed is None:
        return _settings(visit, _saved(visit), 422, url, error="Give the scope of the engagement.")
    changes = {
        name: each for name, each in typed.items() if name != "user" or each or _saved(visit).get(name)
    }
    try:
        if url is not None:
            set_webhook(visit.site, visit.person.engagement, url)
        set_rules(visit.site, visit.person.engagement, changes)
    except TrimwickError as error:
        return _settings(visit, typed, 400, url, error=str(error))
    return go_to("/rules")


@router.post("/settings/freeze")
def freeze_anew(visit: Owner) -> Response:
    """It stays on the settings, so that rules which were typed and not saved come back."""
    freeze(visit.site, visit.person.engagement)
    return go_to("/settings?frozen=true")


@router.post("/settings/webhook")
async def save_webhook(visit: Owner, typed: TypedRules, url: TypedWebhook) -> Response:
    """Saves the webhook alone. Rules that were typed and not saved stay in the form."""
    saved = _saved(visit)
    try:
        set_webhook(visit.site, visit.person.engagement, url or "")
    except TrimwickError as error:
        return _settings(visit, typed or saved, 400, url, error=str(error))
    visit.services.webhooks.wake()
    if typed and any(saved.get(name) != each for name, each in typed.items()):
        return _settings(
            visit, typed, note="The webhook is saved. Your changes to the rules are not saved yet."
        )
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


def _saved(visit: Visit) -> dict[str, Any]:
    rules = visit.site.project.settings.engagements.get(visit.person.engagement)
    return rules.model_dump(mode="json") if rules else {"languages": ["en"]}


def _settings(
    visit: Visit,
    rules: dict[str, Any],
    status: int = 200,
    url: str | None = None,
    *,
    error: str | None = None,
    note: str = "",
) -> Response:
    project = visit.site.project
    webhook = webhook_of(visit.site, visit.person.engagement) if url is None else url
    versions = list(project.settings.versions)
    chosen = [project.settings.launch.candidate] if project.settings.launch.candidate else versions[-1:]
    return visit.page(
        "settings.html",
        status,
        rules={"versions": chosen} | rules,
        versions=versions,
        webhook=webhook,
        error=error,
        note=note,
        is_unsaved=rules != _saved(visit) and "scope" in rules,
    )
