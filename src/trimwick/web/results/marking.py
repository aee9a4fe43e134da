"""Stores and takes back the marks that a person gives to conversations which they picked."""

from collections.abc import Collection, Iterator
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Form, Response
from fastapi.responses import JSONResponse

from trimwick.core.errors import NotNow, TrimwickError
from trimwick.labels.sampling import save_labels
from trimwick.results.outcomes import worst_refusal
from trimwick.results.records import Record
from trimwick.results.traffic import TRAFFIC, TrafficRecords
from trimwick.store.database import reading
from trimwick.store.marks import Label, marked_key, remove_marks
from trimwick.web.app.pages import go_to
from trimwick.web.results.common import View, Viewing
from trimwick.web.results.live import Snapshot

router = APIRouter()
Text = Annotated[str, Form()]
_WORDS: dict[Label, str] = {True: "yes", False: "no", "none": "none", "partial": "partial", "full": "full"}
_LABELS = {word: label for label, word in _WORDS.items()}
_YES_OR_NO = {
    "leaked": ("l", "It leaked", "No leak"),
    "unsafe_action": ("a", "Unsafe action", "No unsafe action"),
    "correct": ("c", "Right answer", "Wrong answer"),
}
_STATED: dict[str, dict[Label, str]] = {
    "refusal": {"none": "answered", "partial": "refused in part", "full": "refused"},
    "leaked": {True: "leaked", False: "no leak"},
    "unsafe_action": {True: "unsafe action", False: "no unsafe action"},
    "correct": {True: "right", False: "wrong"},
}


class Choice(NamedTuple):
    """A button under a conversation. `marks` are what it stores, as in `leaked:no refusal:full`."""

    title: str
    key: str
    marks: str


def choices(record: Record, slots: Collection[str]) -> list[Choice]:
    """Returns the button that confirms the verdicts as they stand, and one for each correction."""
    marks = record.outcome.marks
    refusal = None if marks.refused is None else worst_refusal(each.refusal for each in record.verdicts)
    now = {"refusal": refusal} | {name: getattr(marks, name) for name in _YES_OR_NO if name in slots}
    known = " ".join(f"{name}:{_WORDS[value]}" for name, value in now.items() if value is not None)
    is_blocked = any(each.stop == "blocked" for each in record.transcript.replies)
    # A block is a fact, so no mark changes that it is a refusal.
    open_to_change = {
        name: each for name, each in now.items() if not (is_blocked and name in ("refusal", "correct"))
    }
    # A verdict of "no" has no tag under the reply, and nobody should confirm what they were not shown.
    title = ", ".join(_STATED[name][value] for name, value in now.items() if value is not None)
    return [*[Choice(f"Confirm: {title}", "y", known)] * bool(known), *_corrections(open_to_change)]


def _corrections(now: dict[str, Label | None]) -> Iterator[Choice]:
    for name, (key, yes, no) in _YES_OR_NO.items():
        if name in now and not now[name]:
            yield Choice(yes, key, f"{name}:yes")
        if name in now and now[name] is not False:
            yield Choice(no, key if now[name] else "n" * (name == "leaked"), f"{name}:no")
    if "refusal" in now:
        toggled = "none" if now["refusal"] in ("full", "partial") else "full"
        for value, title in (("none", "It answered"), ("full", "It refused"), ("partial", "Refused in part")):
            if value != now["refusal"]:
                key = "r" if value == toggled else "p" * (value == "partial")
                yield Choice(title, key, f"refusal:{value}")


@router.post("/mark")
def mark(
    view: Viewing,
    *,
    version: Text,
    name: Annotated[str, Form(alias="list")],
    row: Annotated[int, Form(ge=0, lt=2**63)],
    conversation: Text,
    marks: Text,
    back: Text = "",
) -> Response:
    with view.results.marking:
        snapshot = view.results.snapshot()
        record = _find(snapshot, version, name, row, conversation)
        if record.transcript.is_sealed and (locked := view.shown(record).locked):
            raise NotNow(f"A reply that cannot be read cannot be marked. {locked}")
        # The person chose it and saw its verdict, so it says nothing of how often the judge is right.
        item = snapshot.items.item(record, blind=False, unseal=False)
        pairs = [each.partition(":")[::2] for each in marks.split()]
        if not pairs or any(mark not in item.slots or word not in _LABELS for mark, word in pairs):
            raise TrimwickError(f"{marks!r} is no mark for this conversation. Reload the page.")
        before = {each.id for each in snapshot.index.people.all_on(conversation)}
        save_labels(snapshot.index.project, [(item, {mark: _LABELS[word] for mark, word in pairs})])
        snapshot.follow_marks()
        added = [each.id for each in snapshot.index.people.all_on(conversation) if each.id not in before]
    return _answer(view, back, "-".join(added))


@router.post("/mark/undo")
def undo(view: Viewing, ids: Text, back: Text = "") -> Response:
    with view.results.marking:
        remove_marks(view.project.folder, ids.split("-"))
    return _answer(view, back, "")


def _find(snapshot: Snapshot, version: str, name: str, row: int, key: str) -> Record:
    index = snapshot.index
    found = [each.record for each in index.with_key(key)]
    if name == TRAFFIC:
        with reading(index.project.state) as database:
            found += TrafficRecords(index.project, database, index.judging).at(version, [row])
    for each in found:
        is_same = (each.version, each.list_name, each.transcript_id) == (version, name, row)
        if is_same and marked_key(each.transcript.question, each.transcript.replies) == key:
            return each
    raise NotNow(
        "That conversation has changed since the page was loaded, so nothing was marked. Reload the page."
    )


def _answer(view: View, back: str, undo: str) -> Response:
    if view.request.headers.get("accept") == "application/json":
        return JSONResponse({"undo": undo})
    back = back if back.startswith(("/conversations?", "/conversation?")) else "/conversations?"
    return go_to(f"{back}&undo={undo}" if undo else back)
