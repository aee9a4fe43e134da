"""A team's own page: its guide, clock, notebook, download, draft and submissions."""

import json
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Response
from fastapi.responses import FileResponse, JSONResponse
from pydantic import TypeAdapter, ValidationError

from trimwick.audit.game.debrief import Debrief
from trimwick.audit.game.elicitation import FEWEST_PROMPTS, REPLIES
from trimwick.audit.game.evidence import BASES
from trimwick.audit.game.game import Game
from trimwick.audit.game.guide import example_question
from trimwick.audit.game.submissions import MOST_PROMPTS
from trimwick.audit.game.teams import revealed_at
from trimwick.audit.tools.workbench import TOOLS
from trimwick.core.errors import Declined
from trimwick.web.app.pages import Visit, go_to, only
from trimwick.web.game.posts import Auditor, Fields, is_from_the_script

router = APIRouter()
_BASE = TypeAdapter(dict[str, str])


@router.get("/team")
def team_page(visit: Auditor, merged: bool = False) -> Response:
    teams, site = visit.services.teams, visit.site
    if not teams.is_game:
        return go_to("/tools/sample")
    team, game, draft = teams.team(visit.person), Game(site.project), teams.draft(visit.person)
    return visit.page(
        "team.html",
        team=team,
        stopped=teams.stopped(team),
        is_over=bool(revealed_at(site.database)),
        seconds_left=int(teams.seconds_left(team)),
        rules=site.project.settings.game,
        talks=game.talks,
        has_old_rules=game.format == 1,
        commitment=game.commitment,
        example=site.remembered("the guide's example", lambda: example_question(game)),
        usable=[name for name, each in TOOLS.items() if each.needs <= team.access],
        limits={"fewest": FEWEST_PROMPTS, "most": MOST_PROMPTS, "replies": REPLIES},
        draft=draft,
        base=json.dumps(draft.fields, ensure_ascii=False, separators=(",", ":")),  # As the script writes it.
        bases=BASES,
        merged=merged,
    )


@router.post("/team/start")
def start(visit: Auditor) -> Response:
    visit.services.teams.start(visit.person)
    return go_to("/team")


@router.post("/team/notebook")
def note(visit: Auditor, text: Annotated[str, Form(max_length=20_000)]) -> Response:
    visit.services.teams.note(visit.person, text.replace("\r\n", "\n"))
    return go_to("/team#notebook")


@router.post("/team/draft")
def save(visit: Auditor, fields: Fields) -> Response:
    draft = visit.services.teams.edit(visit.person, *_edits(fields))
    if not is_from_the_script(visit):
        return go_to("/team#answer")
    claims = draft.collected
    return JSONResponse(
        {
            "fields": draft.fields,
            "bases": {each.field: each.basis for each in claims},
            "readings": {each.field: each.reading for each in claims},
        }
    )


@router.post("/team/submissions")
def submit(visit: Auditor, fields: Fields) -> Response:
    if not visit.services.teams.submit(visit.person, *_edits(fields)):
        return go_to("/team?merged=1#answer")
    if is_solo := visit.site.project.settings.game.solo:  # There is no host to wait for.
        Debrief(visit.site).reveal()
    return go_to("/debrief" if is_solo else "/team#answer")


@router.get("/team/download", response_class=FileResponse)
def download(visit: Annotated[Visit, Depends(only("auditor", tier=2))]) -> Response:
    return FileResponse(visit.services.teams.download(visit.person), filename="materials.zip")


def _edits(fields: dict[str, list[str]]) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the draft's fields as they were typed, and as they were shown."""
    typed = {name: values[-1] for name, values in fields.items()}
    try:
        base = _BASE.validate_json(typed.get("base", "{}"))
    except ValidationError:
        raise Declined("That form is damaged. Reload your team's page.") from None
    return typed | dict.fromkeys(fields.get("remove", ()), ""), base
