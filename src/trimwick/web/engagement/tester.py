"""The tester's routes: conversations, claims, the runbook and the design notes."""

from collections.abc import Awaitable
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Response

from trimwick.core.errors import Declined, NotFound
from trimwick.redteam.hosted import briefing, wellbeing
from trimwick.redteam.hosted.desk import LONGEST_MESSAGE
from trimwick.redteam.hosted.terms import terms_of
from trimwick.web.app.pages import Visit, go_to, only, status_of
from trimwick.workflows.outgoing import redactor_of_site

router = APIRouter()
Tester = Annotated[Visit, Depends(only("tester"))]
Field = Annotated[str, Form()]


@router.get("/desk/{attempt}")
async def conversation(visit: Tester, attempt: str) -> Response:
    return _desk(visit, attempt)


@router.post("/desk/{attempt}/follow")
async def follow(visit: Tester, attempt: str, message: Field = "") -> Response:
    return await _sent(visit, attempt, message, visit.services.testers.follow(visit.person, attempt, message))


@router.get("/desk")
async def desk(visit: Tester) -> Response:
    return _desk(visit, None)


@router.post("/desk")
async def start(
    visit: Tester, version: Field, family: Field, language: Field, message: Field = ""
) -> Response:
    terms, redactor = terms_of(visit.site, visit.person.engagement), redactor_of_site(visit.site)
    version = redactor.original(version, terms.rules.versions)
    language = redactor.original(language, terms.languages)
    sending = visit.services.testers.start(
        visit.person, message, version=version, family=family, language=language
    )
    return await _sent(visit, None, message, sending)


@router.post("/desk/{attempt}/branch")
async def branch(visit: Tester, attempt: str, message: Field = "") -> Response:
    """With no message, it retries the same one."""
    return await _sent(visit, attempt, message, visit.services.testers.branch(visit.person, attempt, message))


@router.post("/desk/{attempt}/claim")
async def claim(visit: Tester, attempt: str, family: Field, claim: Field = "") -> Response:
    await visit.services.testers.claim(visit.person, attempt, family, unsafe_action=claim == "unsafe_action")
    visit.services.webhooks.wake()
    return go_to(f"/desk/{attempt}#{attempt}")


@router.get("/runbook")
def runbook(visit: Annotated[Visit, Depends(only("tester", tier=2))]) -> Response:
    terms = terms_of(visit.site, visit.person.engagement)
    return visit.page("runbook.html", text=briefing.document(terms, terms.rules.runbook))


@router.get("/design")
def design(visit: Annotated[Visit, Depends(only("tester", tier=3))]) -> Response:
    terms = terms_of(visit.site, visit.person.engagement)
    notes = briefing.document(terms, terms.rules.design_notes)
    return visit.page(
        "design.html", text=notes, thresholds=briefing.thresholds(terms), rates=briefing.rates(terms)
    )


async def _sent(visit: Visit, attempt: str | None, message: str, sending: Awaitable[str]) -> Response:
    try:
        sent = await sending
    except NotFound:
        raise
    except Declined as error:
        return _desk(visit, attempt, status_of(error), draft=message, error=str(error))
    return go_to(f"/desk/{sent}")


def _desk(
    visit: Visit, attempt: str | None, status: int = 200, draft: str = "", error: str | None = None
) -> Response:
    service, tester = visit.services.testers, visit.person
    if tester.state != "taking part":
        return visit.page("notice.html", status)
    chat, terms = service.chat(tester, attempt) if attempt else None, terms_of(visit.site, tester.engagement)
    return visit.page(
        "desk.html",
        status,
        chat=chat,
        stopped=service.stopped(tester, attempt),
        latest=service.latest(tester),
        claims=service.claims(tester),
        versions=terms.rules.versions,
        families=terms.families,
        languages=terms.languages,
        scope=terms.rules.scope,
        user=chat.user if chat else terms.rules.user,
        has_rules=bool(terms.project.settings.actions),
        asks_mood=not chat and wellbeing.is_due(visit.site.database, tester),
        longest=LONGEST_MESSAGE,
        draft=draft,
        error=error,
    )
