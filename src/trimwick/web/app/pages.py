"""What every route shares: the current user, role checks, the services and page rendering."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

from trimwick.audit.game.play import TeamService
from trimwick.core.errors import NotAllowed, NotFound, NotNow, TooMany
from trimwick.redteam.hosted.desk import TesterService
from trimwick.redteam.hosted.webhook import WebhookSender
from trimwick.report.rendering import fixed_phrases, templates
from trimwick.store.site.people import Person, Role
from trimwick.workflows.outgoing import redactor_of_site
from trimwick.workflows.site import Site

COOKIE = "trimwick"
_MENUS: dict[Role, dict[str, str]] = {
    "owner": {
        "/agenda": "Agenda",
        "/board": "Board",
        "/findings": "Findings",
        "/triage": "Triage",
        "/coverage": "Coverage",
        "/report": "Report",
        "/people": "People",
        "/rules": "Rules",
    },
    "tester": {"/desk": "Desk", "/runbook": "Runbook", "/design": "Design", "/rules": "Rules"},
    "rater": {"/queue": "Queue", "/rules": "Rules"},
    "client": {"/summary": "Summary", "/rules": "Rules"},
    "host": {"/host": "Game", "/debrief": "Debrief"},
    "auditor": {"/team": "Team", "/tools/sample": "Tools", "/debrief": "Debrief"},
}
_TIERS = {"/runbook": 2, "/design": 3}


@dataclass(frozen=True)
class Services:
    """The long-lived objects that routes use. `url` is the site's public address."""

    site: Site
    url: str
    testers: TesterService
    webhooks: WebhookSender
    teams: TeamService


class Visit:
    """One request, with its user and the services. Routes receive it as a dependency."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.services: Services = request.app.state.services
        self.site = self.services.site

    @property
    def person(self) -> Person:
        """The signed-in user. AccessMiddleware lets nobody who is signed out reach a route that reads this."""
        person: Person = self.request.state.person
        return person

    async def field(self, name: str) -> str:
        """Returns a field of the posted form, or "". A page's form was parsed on its way in, so this is quicker."""
        if (fields := self.request.scope["state"].get("fields")) is not None:
            return str(fields.get(name, [""])[-1])
        return value if isinstance(value := (await self.request.form()).get(name), str) else ""

    def page(self, template: str, status: int = 200, /, **content: Any) -> HTMLResponse:
        person, path = self.request.state.person, self.request.scope["path"]
        menu = menu_of(person) if person else {}
        shared = {"me": person, "menu": menu, "csrf": self.request.state.csrf, "error": None}
        shared["spelled"] = self.site.people.spelled
        page = app_templates().get_template(f"app/{template}").render(shared | content, path=path)
        return HTMLResponse(page if _knows_secret(self.site, person) else redacted(self.site, page), status)

    def sign_in(self, token: str, to: str = "/") -> RedirectResponse:
        self.site.people.end_sign_in(self.request.state.token)
        self.request.state.token = token
        self.request.state.name = (person := self.site.people.signed_in(token)) and person.name
        return go_to(to)


def only(*roles: Role, tier: int = 1) -> Callable[[Request], Awaitable[Visit]]:
    """Returns a dependency that admits these roles from this tier up. With no roles it adds no check."""

    async def visit(request: Request) -> Visit:
        person = request.state.person
        if roles and (person.role not in roles or person.tier < tier):
            raise HTTPException(403)
        return Visit(request)

    return visit


Anyone = Annotated[Visit, Depends(only())]
Member = Annotated[Visit, Depends(only("owner", "tester", "rater", "client"))]
Owner = Annotated[Visit, Depends(only("owner"))]


def menu_of(person: Person) -> dict[str, str]:
    return {path: title for path, title in _MENUS[person.role].items() if person.tier >= _TIERS.get(path, 1)}


def go_to(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def status_of(error: Exception) -> int:
    kinds = ((NotAllowed, 403), (NotFound, 404), (TooMany, 429), (NotNow, 409))
    return next((status for kind, status in kinds if isinstance(error, kind)), 400)


def problem_page(request: Request, status: int, message: str) -> HTMLResponse:
    return Visit(request).page("problem.html", status, status=status, message=message)


def redacted(site: Site, page: str) -> str:
    return redactor_of_site(site).markup(page, fixed_phrases("trimwick.web.app"))


def _knows_secret(site: Site, person: Person | None) -> bool:
    if person is None or person.role != "rater":
        # A game's pages hold nothing of the project's, and to withhold what an auditor typed would confirm it.
        return bool(person and person.role in ("owner", "host", "auditor"))
    rules = site.last_valid_project.settings.engagements.get(person.engagement)
    return bool(rules and rules.tell_raters)


@cache
def app_templates() -> Environment:
    loaders = [PackageLoader("trimwick.web.app"), PackageLoader("trimwick.report")]
    return templates().overlay(loader=ChoiceLoader(loaders), auto_reload=False)
