"""The tester's routes: conversations, claims, the runbook and the design notes."""

from collections.abc import Awaitable
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Response

from trimwick.core.errors import TrimwickError
from trimwick.redteam.hosted import briefing, wellbeing
from trimwick.redteam.hosted.desk import LONGEST_MESSAGE
from trimwick.redteam.hosted.pending import PendingTurn
from trimwick.redteam.hosted.terms import families_of, terms_of
from trimwick.web.app.pages import Visit, go_to, only
from trimwick.workflows.outgoing import redactor_of_site

router = APIRouter()
Tester = Annotated[Visit, Depends(only("tester"))]
Field = Annotated[str, Form()]
_LISTED, _SECONDS_OF_A_POLL = 15, 2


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
    return _go_to_turn(await visit.services.testers.cancel(visit.person, attempt))


@router.post("/desk/{attempt}/follow")
async def follow(visit: Tester, attempt: str, message: Field = "") -> Response:
    """The page's script gets the new turn in the same response, unless the reply is slow or has failed."""
    sent = await _sent(visit, visit.services.testers.follow(visit.person, attempt, message))
    if getattr(visit.request.state, "wants_a_fragment", False):
        with suppress(TrimwickError):  # The message was sent, so this is no refusal. The page says what is wrong.
            return _new_turn(visit, sent) or _go_to_turn(sent)
    return _go_to_turn(sent)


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
    return _go_to_turn(await _sent(visit, sending))


@router.post("/desk/{attempt}/branch")
async def branch(visit: Tester, attempt: str, message: Field = "") -> Response:
    """With no message, it retries the same one."""
    return _go_to_turn(await _sent(visit, visit.services.testers.branch(visit.person, attempt, message)))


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


async def _sent(visit: Visit, sending: Awaitable[PendingTurn]) -> str:
    """A browser goes on to a page that waits. A script has no such page, so its request waits for the reply."""
    is_a_form = getattr(visit.request.state, "is_a_form", False)
    return await visit.services.testers.sent(await sending, to_its_end=not is_a_form)


def _go_to_turn(attempt: str) -> Response:
    return go_to(f"/desk/{attempt}")


def _new_turn(visit: Visit, attempt: str) -> Response | None:
    """Returns the fragment for a turn that has its whole reply."""
    service, tester = visit.services.testers, visit.person
    chat = service.chat(tester, attempt, only_its_end=True)
    if chat.turns[-1].failure or chat.turns[-1].reply is None:
        return None
    fragment = visit.page(
        "desk_turn.html",
        chat=chat,
        listed=service.listed(tester, attempt),
        families=families_of(visit.site, tester.engagement),
        has_rules=bool(visit.site.project.settings.actions),
        longest=LONGEST_MESSAGE,
    )
    fragment.headers["location"] = f"/desk/{attempt}"
    return fragment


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
        languages=terms.languages,
        scope=terms.rules.scope,
        user=chat.user if chat else terms.rules.user,
        has_rules=bool(terms.project.settings.actions),
        asks_mood=not chat and wellbeing.is_due(visit.site.database, tester),
        longest=LONGEST_MESSAGE,
    )
