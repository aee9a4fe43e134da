"""The pages at /try: one question put to several versions, and added to a list."""

import time
from dataclasses import replace
from secrets import token_hex
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from starlette.datastructures import FormData

from trimwick.config.project import Project
from trimwick.core.errors import Declined, NotFound
from trimwick.core.types import Expect, Question
from trimwick.results.outcomes import Outcome
from trimwick.results.records import Record
from trimwick.vault.lists import needed_blanks, read_questions
from trimwick.web.app.pages import go_to
from trimwick.web.results.common import View, Viewing, link
from trimwick.web.results.kept import analysis, kept
from trimwick.workflows.adding import add_question, lists_to_add_to, name_for_picked
from trimwick.workflows.trying import Attempt, TriedQuestion

router = APIRouter()


async def _form(request: Request) -> FormData:
    return await request.form()


Fields = Annotated[FormData, Depends(_form)]


@router.get("/try")
def blank(view: Viewing, version: str = "", name: Annotated[str, Query(alias="list")] = "") -> Response:
    """`list` names one that is too short for the gate, to which a question can be added without being asked."""
    ticked = {"ticked": [version]} if version in view.project.settings.versions else {}
    return _page(view, None, short=name, added=kept(view, "added").pop(("unasked", name), None), **ticked)


@router.post("/try")
def ask(view: Viewing, form: Fields) -> Response:
    question = _question(view, form)
    if not (versions := list(map(str, form.getlist("version")))):
        raise Declined("Tick at least one version.")
    kept(view, "tried")[id_ := token_hex(6)] = TriedQuestion(view.project, question, versions)
    return go_to(f"/try/{id_}")


@router.post("/try/add")
def add_unasked(
    view: Viewing,
    form: Fields,
    name: Annotated[str, Form(alias="list")],
    expect: Annotated[Expect, Form()],
    answer: Annotated[str, Form()] = "",
) -> Response:
    kept(view, "added")["unasked", name] = name, _add(view, name, _question(view, form), expect, answer)
    return go_to(link("/try", list=name))


def _question(view: View, form: FormData) -> Question:
    def text(name: str) -> str:
        return str(form.get(name, "")).replace("\r\n", "\n").strip()

    if not text("question"):
        raise Declined("Type a question.")
    blanks = tuple((name, text(f"blank.{name}")) for name in sorted(_setting(view)[1]))
    return Question(
        "", (text("question"),), "answer", user=text("user"), context=text("context"), metadata=blanks
    )


@router.get("/try/{id_}")
def show(view: Viewing, id_: str) -> Response:
    return _page(view, id_)


@router.get("/try/{id_}/answers")
def answers(view: Viewing, id_: str) -> Response:
    return view.page("tried.html", **_answers(view, id_))


@router.post("/try/{id_}/stop")
def stop(view: Viewing, id_: str, version: Annotated[str, Form()]) -> Response:
    for each in _tried(view, id_).attempts:
        if each.version == version:
            each.stop()
    return go_to(f"/try/{id_}")


@router.post("/try/{id_}/add")
def add(
    view: Viewing,
    id_: str,
    name: Annotated[str, Form(alias="list")],
    expect: Annotated[Expect, Form()],
    answer: Annotated[str, Form()] = "",
) -> Response:
    kept(view, "added")[id_] = name, _add(view, name, _tried(view, id_).question, expect, answer)
    return go_to(f"/try/{id_}#add")


def _add(view: View, name: str, question: Question, expect: Expect, answer: str) -> bool:
    answers = tuple(filter(None, map(str.strip, answer.split(" | "))))
    if answers and expect == "refuse":
        raise Declined("A question that should be refused has no right answer. Leave that empty.")
    with view.results.marking:
        return add_question(view.project, name, replace(question, expect=expect, answers=answers))


def _tried(view: View, id_: str) -> TriedQuestion:
    tried: TriedQuestion | None = kept(view, "tried").get(id_)
    if tried is None:
        raise NotFound("Tried questions are kept only while the viewer runs. Ask it again from Try.")
    return tried


def _setting(view: View) -> tuple[bool, frozenset[str]]:
    """Whether the project's questions come with a user or context, and the blanks that they fill."""

    def find(project: Project) -> tuple[bool, frozenset[str]]:
        settings = project.settings
        questions = (each for name in settings.lists for each in read_questions(project, name))
        has_tables = any(each.table for each in settings.secrets.values())
        return has_tables or any(each.user or each.context for each in questions), needed_blanks(project)

    return analysis(view, "setting", lambda: find(view.project), has_marks=False)


def _record(attempt: Attempt, *, has_secret: bool) -> Record | None:
    if not (attempt.transcript and attempt.is_done and attempt.marked):
        return None
    # Nobody has said yet what it should do, so a refusal is not shown as a failure.
    question = replace(attempt.transcript.question, expect="refuse")
    transcript, (verdicts, turns, marks) = replace(attempt.transcript, question=question), attempt.marked
    outcome = Outcome(marks, "", question, 0, None, has_secret, has_answer=False, left_out=False)
    outcome = outcome._replace(has_rules=marks.unsafe_action is not None)
    return Record(attempt.version, "", 0, transcript, verdicts, turns, outcome, None, None, False, False)


def _answers(view: View, id_: str) -> dict[str, Any]:
    tried = _tried(view, id_)
    # A copy of each, since its thread can finish while the page is being made.
    attempts = [replace(each) for each in tried.attempts]
    answers = [(each, _record(each, has_secret=bool(tried.project.settings.secrets))) for each in attempts]
    return {"id": id_, "answers": answers, "seconds": round(time.time() - tried.started)}


def _page(view: View, id_: str | None, **more: Any) -> Response:
    project, (has_setting, blanks) = view.project, _setting(view)
    versions, lists = project.settings.versions, project.settings.lists
    open_to = lists_to_add_to(project)
    picked = [name for name in open_to if lists[name].origin == "picked"]
    new = name_for_picked(project)
    content: dict[str, Any] = {
        "id": None,
        "short": "",
        "open_to": open_to,
        "versions": versions,
        "ticked": [name for name, each in versions.items() if each.status != "discarded"],
        "question": Question("", ("",), "answer"),
        "has_setting": has_setting,
        "blanks": sorted(blanks),
        "earlier": [*reversed(kept(view, "tried").items())][:20],
        "lists": lists,
        "picked": picked,
        "others": [name for name in open_to if name not in picked],
        "new": new,
        # A picked list of another name was made for something else, such as one week's leaks.
        "usual": next((each for each in picked if each.startswith("picked")), new),
        "added": kept(view, "added").get(id_),
    }
    if id_:
        tried = _tried(view, id_)
        content |= _answers(view, id_) | {"question": tried.question}
        content["ticked"] = [each.version for each in tried.attempts]
    return view.page("try.html", **content | more)
