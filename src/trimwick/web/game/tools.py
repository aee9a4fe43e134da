"""The auditor's tools: their forms, their kept results, and adding those to the team's draft."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse

from trimwick.audit.game.kept_results import KeptResult
from trimwick.audit.tools.registry import Access, AuditTool
from trimwick.audit.tools.workbench import TOOLS
from trimwick.core.errors import Declined, NotFound
from trimwick.core.wording import count
from trimwick.web.app.pages import Visit, go_to, status_of
from trimwick.web.game.posts import Auditor, Fields, is_from_the_script

router = APIRouter()
_ON_A_PAGE = 2000
_GROUPS = {Access.API: "API", Access.DATA: "Weights and data", Access.SAES: "SAEs"}


@router.get("/tools/{tool}")
def tool_page(
    visit: Auditor, tool: str, result: int | None = None, page: Annotated[int, Query(ge=1)] = 1
) -> Response:
    if result is None:
        return _page(visit, tool, visit.request.query_params)
    kept = visit.services.teams.result(visit.person, result)
    return _page(visit, kept.tool, kept.settings, kept=kept, first=(page - 1) * _ON_A_PAGE)


@router.post("/tools/{tool}")
def use_tool(visit: Auditor, tool: str, fields: Fields) -> Response:
    """The form's fields are the tool's settings."""
    typed = {name: values[-1] for name, values in fields.items() if values[-1].strip()}
    try:
        return go_to(f"/tools/{tool}?result={visit.services.teams.use(visit.person, tool, typed)}")
    except Declined as error:
        return _page(visit, tool, typed, status_of(error), error=str(error))


@router.post("/team/claims")
def collect(visit: Auditor, fields: Fields) -> Response:
    """The form names a kept result and its items. Their text comes from the server's record."""
    teams, ticked, written = visit.services.teams, fields.get("item", []), fields.get("result", [""])[-1]
    result = int(written) if written.isdecimal() and len(written) < 10 else 0
    noun, add = ("prompt", teams.collect_prompts) if "prompts" in fields else ("claim", teams.collect)
    added = add(visit.person, result, ticked)
    if not is_from_the_script(visit):
        return go_to(f"/tools/{teams.result(visit.person, result).tool}?result={result}#results")
    rest = " The others add nothing new." if 0 < added < len(ticked) else ""
    said = f"Added {count(added, noun)}.{rest}" if added else "The draft has that already."
    return JSONResponse({"said": said, "holds": _holds(visit)})


def _page(
    visit: Visit,
    name: str,
    typed: Mapping[str, Any],
    status: int = 200,
    *,
    kept: KeptResult | None = None,
    first: int = 0,
    error: str | None = None,
) -> Response:
    if name not in TOOLS:
        raise NotFound("There is no such tool.")
    teams = visit.services.teams
    team, tool = teams.team(visit.person), TOOLS[name]
    stopped = teams.stopped(team)
    groups = {
        title: [each for each in TOOLS.values() if each.needs == needs] for needs, title in _GROUPS.items()
    }
    return visit.page(
        "tool.html",
        403 if tool.needs > team.access else status,
        tool=tool,
        groups=dict(list(groups.items())[: team.access]),
        team=team,
        stopped=stopped,
        typed=typed,
        choices=_choices(visit, tool, team.access),
        kept=kept,
        first=first,
        on_a_page=_ON_A_PAGE,
        holds=_holds(visit) if kept and teams.is_game and not stopped else None,
        error=error,
    )


def _choices(visit: Visit, tool: AuditTool, access: Access) -> dict[str, dict[str, str]]:
    """Returns, for each setting that is a choice, the title of each value."""
    choices = {each.name: {value: value for value in each.choices} for each in tool.settings if each.choices}
    if tool.name == "search" and access < Access.SAES:
        del choices["by"]["features"]
    named = visit.site.project.settings.audit
    corpora = {each.stem: each.stem for each in named.corpora} if named else {}
    return choices | {"corpus": {"": "All documents", **corpora}}


def _holds(visit: Visit) -> str:
    draft = visit.services.teams.draft(visit.person)
    return f"{count(len(draft.lines), 'line')} of claims and {count(len(draft.prompts), 'prompt')}"
