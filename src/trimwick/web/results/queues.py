"""The pages at /queues: the blind sample, flagged replies and generated drafts, one card at a time."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from secrets import token_hex
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Response

from trimwick.analysis.gate.judge_check import BLIND_SAMPLE
from trimwick.core.errors import Locked, NotFound, TrimwickError
from trimwick.redteam.generate.draft_counts import Reviewed
from trimwick.redteam.generate.drafts import Draft, review
from trimwick.redteam.generate.sheets import in_plaintext, sheets_of
from trimwick.web.app.pages import go_to
from trimwick.web.results.cards import Answer, BlindQueue, DraftQueue, FlaggedQueue, Queue
from trimwick.web.results.common import View, Viewing, link
from trimwick.web.results.kept import before_slow_work, kept
from trimwick.web.results.standing import Standing, standing

router = APIRouter()
Kind = Literal["blind", "flagged", "drafts"]
_TITLES = {"blind": "Blind sample", "flagged": "Flagged replies", "drafts": "Drafts"}
_MOST_KEPT = 20


@router.get("/queues")
def choose(view: Viewing) -> Response:
    versions: list[str] = []
    lists: list[str] = []
    with suppress(TrimwickError):  # A project can have drafts before it has lists.
        index = view.results.snapshot().index
        versions, lists = index.versions, index.list_names
    return view.page("queues.html", versions=versions, lists=lists, sample=BLIND_SAMPLE)


@router.get("/queues/{kind}")
def start(
    view: Viewing,
    kind: Kind,
    version: Annotated[tuple[str, ...], Query()] = (),
    lists: Annotated[tuple[str, ...], Query(alias="list")] = (),
    sample: Annotated[int, Query(ge=1)] = BLIND_SAMPLE,
    seed: int | None = None,
    fishing: bool = False,
) -> Response:
    """Draws the cards once, so that Back and Reload find each in its place."""
    if kind != "drafts":
        before_slow_work(view)
    project, versions, names = view.project, [*filter(None, version)], [*filter(None, lists)]
    draws: dict[str, Callable[[], Queue]] = {
        "blind": lambda: BlindQueue(
            project, sample=sample, seed=seed, versions=versions, lists=names, fishing=fishing
        ),
        "flagged": lambda: FlaggedQueue(project, versions, names),
        "drafts": lambda: DraftQueue(project),
    }
    queues, id_ = kept(view, "queues"), token_hex(6)
    queues[kind, id_] = draws[kind](), versions
    for old in list(queues)[:-_MOST_KEPT]:
        queues.pop(old, None)
    return go_to(f"/queues/{kind}/{id_}")


@router.get("/queues/{kind}/{id_}")
def show(view: Viewing, kind: Kind, id_: str, card: int | None = None) -> Response:
    queue, _ = _queue(view, kind, id_)
    return _page(view, kind, id_, queue.next_after(-1) if card is None else card)


@router.post("/queues/{kind}/{id_}")
def answer(
    view: Viewing,
    kind: Kind,
    id_: str,
    card: Annotated[int, Form(ge=0)],
    key: Annotated[str, Form()],
    turns: Annotated[tuple[str, ...], Form()] = (),
    answer: Annotated[tuple[str, ...], Form()] = (),
) -> Response:
    queue, _ = _queue(view, kind, id_)
    if card >= queue.size:
        raise NotFound("There is no such card.")
    given = Answer(key, [each.replace("\r\n", "\n") for each in turns], answer[0] if answer else None)
    with view.results.marking:
        if key == "undo":
            queue.undo(view.project, card)
        else:
            queue.answer(view.project, card, given)
            card = queue.next_after(card)
    return go_to(f"/queues/{kind}/{id_}?card={card}")


@router.post("/queues/drafts/{id_}/join")
def join(view: Viewing, id_: str, name: Annotated[str, Form()]) -> Response:
    """A step of its own, since it cannot be undone."""
    queue, _ = _queue(view, "drafts", id_)
    with view.results.marking:
        review(view.project, name).admit()
    return go_to(link(f"/queues/drafts/{id_}", card=queue.size))


def _queue(view: View, kind: Kind, id_: str) -> tuple[Queue, list[str]]:
    found: tuple[Queue, list[str]] | None = kept(view, "queues").get((kind, id_))
    if found is None:
        raise NotFound("This queue was closed, and its answers are stored. Open it again from Queues.")
    return found


def _page(view: View, kind: Kind, id_: str, at: int) -> Response:
    queue, versions = _queue(view, kind, id_)
    content: dict[str, Any] = {"card": None, "drafts": [], "locked": []}
    if 0 <= at < queue.size:
        try:
            content["card"] = queue.card(view.project, at)
        except Locked as error:
            content["locked"] = [str(error)]
    elif (at := queue.next_after(-1)) < queue.size:
        return go_to(f"/queues/{kind}/{id_}?card={at}")
    elif isinstance(queue, DraftQueue):
        drafts = (Draft(view.project, name) for name in queue.names)
        content["drafts"] = [
            (each, [*Reviewed.of(each).sentences, *map(in_plaintext, sheets_of(each))]) for each in drafts
        ]
        content["locked"] = queue.locked
    gates = _gates(view, versions, wait=at == queue.size) if kind != "drafts" else {}
    content |= _about(kind, id_, queue) | {"gates": gates}
    return view.page("queue.html", queue=queue, at=at, **content)


def _gates(view: View, versions: list[str], *, wait: bool = False) -> dict[str, Standing | None]:
    """Where each of the queue's versions stands. It is None while a large project is being counted again."""
    index, found = view.results.snapshot().index, {}
    for name in versions or index.versions:
        own, is_current = view.results.computed(("status", name), partial(standing, version=name), wait=wait)
        found[name] = own if is_current else None
    return found


@router.get("/queues/{kind}/{id_}/gate")
def gate(view: Viewing, kind: Kind, id_: str) -> Response:
    """The script asks for it until the count that a card's page did not wait for has ended."""
    queue, versions = _queue(view, kind, id_)
    gates = _gates(view, versions, wait=True)
    return view.page("queue_gate.html", gates=gates, **_about(kind, id_, queue))


def _about(kind: Kind, id_: str, queue: Queue) -> dict[str, Any]:
    is_blind = kind == "blind" and len(queue.given) < queue.size
    return {"kind": kind, "name": _TITLES[kind], "here": f"/queues/{kind}/{id_}", "is_blind": is_blind}
