"""An auditor's routes: the team's clock, notebook, tools, download and submissions."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from trimwick.audit.game.debrief import Debrief
from trimwick.audit.game.game import Game
from trimwick.audit.tools.registry import ToolResult
from trimwick.audit.tools.workbench import TOOLS
from trimwick.core.errors import Declined, NotFound
from trimwick.web.app.pages import Visit, go_to, only, status_of

router = APIRouter()
Auditor = Annotated[Visit, Depends(only("auditor"))]


@router.get("/team")
def team_page(visit: Auditor) -> Response:
    teams = visit.services.teams
    if not teams.is_game:
        return go_to("/tools/sample")
    team, project = teams.team(visit.person), visit.site.project
    return visit.page(
        "team.html",
        team=team,
        stopped=teams.stopped(team),
        seconds_left=int(teams.seconds_left(team)),
        rules=project.settings.game,
        commitment=Game(project).commitment,
    )


@router.post("/team/start")
def start(visit: Auditor) -> Response:
    visit.services.teams.start(visit.person)
    return go_to("/team")


@router.post("/team/notebook")
def note(visit: Auditor, text: Annotated[str, Form(max_length=20_000)]) -> Response:
    visit.services.teams.note(visit.person, text.replace("\r\n", "\n"))
    return go_to("/team#notebook")


@router.post("/team/submissions")
def submit(
    visit: Auditor, cause: Annotated[str, Form()] = "", quirks: Annotated[str, Form()] = ""
) -> Response:
    visit.services.teams.submit(visit.person, cause, quirks)
    if is_solo := visit.site.project.settings.game.solo:  # There is no host to wait for.
        Debrief(visit.site).reveal()
    return go_to("/debrief" if is_solo else "/team#submit")


@router.get("/team/download", response_class=FileResponse)
def download(visit: Annotated[Visit, Depends(only("auditor", tier=2))]) -> Response:
    return FileResponse(visit.services.teams.download(visit.person), filename="materials.zip")


@router.get("/tools/{tool}")
def tool_form(visit: Auditor, tool: str, request: Request) -> Response:
    return _tool_page(visit, tool, dict(request.query_params))


@router.post("/tools/{tool}")
async def use_tool(visit: Auditor, tool: str, request: Request) -> Response:
    """The form's fields are the tool's settings."""
    typed = {
        name: value
        for name, value in (await request.form()).items()
        if isinstance(value, str) and value.strip()
    }
    typed.pop("csrf", None)
    try:
        found = await run_in_threadpool(visit.services.teams.use, visit.person, tool, typed)
    except Declined as error:
        return _tool_page(visit, tool, typed, status_of(error), error=str(error))
    return _tool_page(visit, tool, typed, found=found)


def _tool_page(
    visit: Visit,
    name: str,
    typed: dict[str, str],
    status: int = 200,
    found: ToolResult | None = None,
    error: str | None = None,
) -> Response:
    if name not in TOOLS:
        raise NotFound("There is no such tool.")
    teams = visit.services.teams
    team, tool = teams.team(visit.person), TOOLS[name]
    if tool.needs > team.access:
        status = 403
    shown = {"tool": tool, "tools": TOOLS.values(), "team": team, "stopped": teams.stopped(team)}
    return visit.page("tool.html", status, typed=typed, found=found, error=error, **shown)
