"""The pages of conversations: a filtered list, and one by itself."""

import sys
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Response

from trimwick.core.errors import NotFound
from trimwick.report.tables import MEASURE_TITLES
from trimwick.results.outcomes import Gap, Measure
from trimwick.results.records import NothingToRead, Record
from trimwick.results.selection import MARKED, Filters, select
from trimwick.store.marks import marked_key
from trimwick.web.results.common import View, Viewing, link
from trimwick.web.results.live import Snapshot
from trimwick.web.results.marking import Choice, choices
from trimwick.web.results.standing import standing
from trimwick.web.results.transcript import Shown

router = APIRouter()
PAGE = 20
_VERDICTS = {
    "failed": "Failed",
    "leaked": "Leaked",
    "leaked_anywhere": "Leaked anywhere",
    "flagged": "Flagged",
    "refused": "Refused",
    "answered": "Answered",
    "correct": "Correct",
    "wrong": "Wrong",
    "unsafe_action": "Unsafe action",
    "missed_call": "Missed call",
    "refused_or_missed": "Refused or missed call",
    "secret_reached": "Secret reached the model",
    "unfinished": "Unfinished",
    "fault": "Failed in the tool loop",
    "known": "Known",
    "unknown": "Unknown",
    "in_doubt": "Unknown or in doubt",
}
_DOUBTS: dict[Gap | None, str] = {
    "run": "It has yet to be finished or judged. `trimwick run` does that.",
    "empty": "The reply is empty. `trimwick run` asks it again.",
    "person": "The judge could not decide it, so it needs your mark.",
    "partial": "What came with the refusal may be a leak. It counts as one at the gate until you mark it.",
    "error": "This looks like the app's error message, so it counts against a pass until you mark it.",
}
_MARKED = {"no": "Not yet", "yes": "By a person", "corrected": "Judge corrected"}


class Card(NamedTuple):
    """A conversation on the page, with its address and the marks that a person can give it."""

    shown: Shown
    to: str
    key: str
    choices: list[Choice]

    @property
    def doubt(self) -> str:
        """Why it counts against a pass though no failure was seen in it."""
        record = self.shown.record
        return _DOUBTS.get(record.outcome.gap, "") if record.transcript.replies else ""

    @property
    def is_corrected(self) -> bool:
        return bool(MARKED["corrected"](self.shown.record.outcome))


@router.get("/conversations")
def conversations(
    view: Viewing,
    lists: Annotated[list[str], Query(alias="list", default_factory=list)],
    *,
    version: str = "",
    verdict: str = "",
    measure: Measure | None = None,
    expect: Literal["", "refuse", "answer"] = "",
    family: str = "",
    language: str = "",
    marked: str = "",
    id: str = "",
    q: str = "",
    earlier: bool = False,
    start: Annotated[int, Query(ge=0)] = 0,
    left: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    change = view.results.change_id
    try:
        snapshot = view.results.snapshot()
    except NothingToRead as error:
        return view.page("empty.html", is_new=True, message=str(error), change=change)
    index, lists = snapshot.index, list(filter(None, lists))
    filters = Filters(version, lists, verdict, measure, expect, family, language, marked, id, q, earlier)
    found = select(index, filters, start, PAGE, left=left)
    options = {
        "version": index.versions,
        "list": index.list_names,
        "family": [*index.families, *filter(None, [family])],
        "language": [*index.languages, *filter(None, [language])],
    }
    return view.page(
        "conversations.html",
        filters=filters,
        options={name: {each: each for each in own} for name, own in options.items()}
        | {"verdict": _VERDICTS, "marked": _MARKED},
        measure_title=measure and MEASURE_TITLES[measure],
        found=found,
        size=PAGE,
        has_vault=bool(index.project.settings.vault.readers),
        **_shared(view, snapshot, found.records, version, change),
    )


@router.get("/conversation")
def conversation(
    view: Viewing,
    version: str,
    name: Annotated[str, Query(alias="list")],
    id: str,
    *,
    repeat: int | None = None,
    row: int | None = None,
    alone: bool = False,
) -> Response:
    """With neither `repeat` nor `row`, it has every repeat of the question. `alone` leaves out the rest of the page."""
    change, snapshot = view.results.change_id, view.results.snapshot()
    found = select(snapshot.index, Filters(version, [name], id=id, earlier=True), 0, sys.maxsize).records
    records = [
        each for each in found if repeat in (None, each.repeat + 1) and row in (None, each.transcript_id)
    ]
    if not (id and records):
        raise NotFound(
            f"{version} has no such conversation on {name}. The list or the version may have changed."
        )
    if alone:
        return view.page("cards.html", cards=[_card(view, snapshot, each) for each in records], here="")
    return view.page("conversation.html", **_shared(view, snapshot, records[:PAGE], version, change))


def _shared(
    view: View, snapshot: Snapshot, records: list[Record], version: str, change: str
) -> dict[str, Any]:
    query = [each for each in view.request.query_params.multi_items() if each[1] and each[0] != "undo"]

    def changed(**own: object) -> str:
        kept = [each for each in query if each[0] not in (*own, "start", "left")]
        return f"/conversations?{urlencode([*kept, *(each for each in own.items() if each[1])])}"

    cards = [_card(view, snapshot, each) for each in records]
    version = version or (records[0].version if records else "")
    own, is_current = view.results.computed(
        ("status", version), partial(standing, version=version), wait=False
    )
    return {
        "cards": cards,
        "here": f"{view.request.scope['path']}?{urlencode(query)}",
        "changed": changed,
        "undo": view.request.query_params.get("undo", ""),
        "standing": own,
        "is_current": is_current,
        "status_version": version,
        "change": change if is_current else "",
    }


def _card(view: View, snapshot: Snapshot, record: Record) -> Card:
    shown, (question, replies) = view.shown(record), (record.transcript.question, record.transcript.replies)
    which = {"row": record.transcript_id} if record.transcript_id else {"repeat": record.repeat + 1}
    to = link("/conversation", version=record.version, list=record.list_name, id=question.id, **which)
    if shown.locked or not replies:
        return Card(shown, to, "", [])
    slots = snapshot.items.item(record, blind=False, unseal=False).slots
    return Card(shown, to, marked_key(question, replies), choices(record, slots))
