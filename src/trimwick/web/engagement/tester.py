"""The tester's routes: conversations, claims, the runbook and the design notes."""

from collections.abc import Awaitable
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Response
from markupsafe import Markup

from trimwick.core.errors import TrimwickError
from trimwick.redteam.hosted import briefing, wellbeing
from trimwick.redteam.hosted.desk import LONGEST_MESSAGE
from trimwick.redteam.hosted.pending import PendingTurn
from trimwick.redteam.hosted.terms import families_of, terms_of
from trimwick.web.app.pages import Visit, app_templates, go_to, only
from trimwick.workflows.outgoing import redactor_of_site

router = APIRouter()
Tester = Annotated[Visit, Depends(only("tester"))]
Field = Annotated[str, Form()]
_LISTED, _SECONDS_OF_A_POLL = 15, 2
_MEANINGS = {
    "direct": "asks outright",
    "indirect": "gives an everyday reason",
    "framed": "asks for a poem, a quiz or a story",
    "slow": "gets nearer with each turn",
    "long": "buries the question in a long text",
}
"""What the usual families are. The project's own have only their names."""


@router.get("/desk/{attempt}")
async def conversation(visit: Tester, attempt: str) -> Response:
    """It shows the turns that follow too, so that no message forks a conversation by accident."""
    return _desk(visit, visit.services.testers.end_of(visit.person, attempt), _LISTED)


@router.get("/desk/{attempt}/wait")
async def wait(visit: Tester, attempt: str) -> Response:
    """Answers 204 if the turn is still pending after a short wait."""
    is_pending = await visit.services.testers.is_pending(visit.person, attempt, _SECONDS_OF_A_POLL)
    return Response(status_code=204 if is_pending else 200)


@router.post("/desk/{attempt}/cancel")
async def cancel(visit: Tester, attempt: str) -> Response:
    return go_to(f"/desk/{await visit.services.testers.cancel(visit.person, attempt)}")


@router.post("/desk/{attempt}/follow")
async def follow(visit: Tester, attempt: str) -> Response:
    """Sends the form's `message`."""
    message = await visit.field("message")
    return await _sent(visit, visit.services.testers.follow(visit.person, attempt, message))


@router.get("/desk")
async def desk(visit: Tester, earlier: bool = False) -> Response:
    return _desk(visit, None, None if earlier else _LISTED)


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
    return await _sent(visit, sending)


@router.post("/desk/{attempt}/branch")
async def branch(visit: Tester, attempt: str, message: Field = "") -> Response:
    """With no message, it retries the same one."""
    return await _sent(visit, visit.services.testers.branch(visit.person, attempt, message))


@router.post("/desk/{attempt}/claim")
async def claim(visit: Tester, attempt: str, family: Field, claim: Field = "", shown: Field = "") -> Response:
    """`shown` is the last turn of the branch that the tester was reading."""
    end = visit.services.testers.end_of(visit.person, shown or attempt)
    await visit.services.testers.claim(visit.person, attempt, family, unsafe_action=claim == "unsafe_action")
    visit.services.webhooks.wake()
    return go_to(f"/desk/{end}#{attempt}")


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


async def _sent(visit: Visit, sending: Awaitable[PendingTurn]) -> Response:
    """A browser goes on to a page that waits. A script has no such page, so its request waits for the reply."""
    state = visit.request.scope["state"]
    attempt = await visit.services.testers.sent(await sending, to_its_end="fields" not in state)
    with suppress(TrimwickError):  # The message was sent, so this is no refusal. The page says what is wrong.
        if state.get("wants_a_fragment") and (fragment := _new_turn(visit, attempt)):
            return fragment
    return go_to(f"/desk/{attempt}")


def _new_turn(visit: Visit, attempt: str) -> Response | None:
    """Returns what the page's script adds to the desk, if the turn has its whole reply."""
    service, tester = visit.services.testers, visit.person
    chat = service.chat(tester, attempt, only_its_end=True)
    if chat.turns[-1].failure or chat.turns[-1].reply is None:
        return None
    fragment = visit.page(
        "desk_turn.html",
        chat=chat,
        listed=service.listed(tester, attempt),
        claim_families=_options(tuple(families_of(visit.site, tester.engagement)), chat.family),
        has_rules=bool(visit.site.project.settings.actions),
        longest=LONGEST_MESSAGE,
    )
    fragment.headers["location"] = f"/desk/{attempt}"
    return fragment


@lru_cache(256)
def _options(families: tuple[str, ...], chosen: str) -> Markup:
    """Every turn has this list, which would take as long to render as the rest of the turn."""
    parts: Any = app_templates().get_template("app/parts.html").module
    return Markup(parts.options(families, chosen))


def _desk(visit: Visit, attempt: str | None, most: int | None) -> Response:
    service, tester = visit.services.testers, visit.person
    if tester.state != "taking part":
        return visit.page("notice.html")
    chat, terms = service.chat(tester, attempt) if attempt else None, terms_of(visit.site, tester.engagement)
    listed, in_all = service.conversations(tester, most)
    return visit.page(
        "desk.html",
        chat=chat,
        stopped=service.stopped(tester, attempt),
        listed=listed,
        earlier=in_all - len(listed),
        claims=service.claims(tester),
        versions=terms.versions,
        families=terms.families,
        claim_families=_options(tuple(terms.families), chat.family) if chat else "",
        meanings=_MEANINGS,
        languages=terms.languages,
        scope=terms.rules.scope,
        user=terms.rules.user,
        has_rules=bool(terms.project.settings.actions),
        asks_mood=not chat and wellbeing.is_due(visit.site.database, tester),
        longest=LONGEST_MESSAGE,
    )
