"""Builds the FastAPI app from the routes, the access middleware and the error pages."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from trimwick.audit.game.play import TeamService
from trimwick.config.project import Project
from trimwick.core.errors import Declined, TrimwickError
from trimwick.redteam.hosted.desk import TesterService
from trimwick.redteam.hosted.webhook import WebhookSender
from trimwick.web.app import account, people
from trimwick.web.app.forms import FormMiddleware
from trimwick.web.app.middleware import AccessMiddleware
from trimwick.web.app.pages import Services, problem_page, status_of
from trimwick.web.engagement import findings, oversight, rater, rules, tester
from trimwick.web.game import debrief, host, team, tools
from trimwick.web.results import ROUTERS
from trimwick.web.results.access import LinkMiddleware
from trimwick.web.results.common import View, Viewer
from trimwick.web.results.kept import SlowPage, announce
from trimwick.workflows.site import Site

_log = logging.getLogger("trimwick")
_PROBLEMS = {
    403: "Your role does not include this page.",
    404: "There is no such page. Check the address.",
    405: "This address cannot be opened directly. Start from your own page.",
}


def make_app(site: Site, url: str) -> FastAPI:
    """Returns the web app for a site. `url` is the address that people use to reach it."""
    services = Services(site, url, TesterService(site), WebhookSender(site), TeamService(site))

    @asynccontextmanager
    async def running(_: FastAPI) -> AsyncIterator[None]:
        sending = asyncio.create_task(services.webhooks.run())
        services.testers.resume()
        services.teams.warm()
        yield
        sending.cancel()
        await services.testers.close()

    app = FastAPI(
        title="trimwick",
        version=version("trimwick"),
        default_response_class=HTMLResponse,
        docs_url=None,
        redoc_url=None,
        lifespan=running,
        redirect_slashes=False,
    )
    app.state.services = services
    for module in (tester, account, rules, rater, findings, oversight, people, team, tools, host, debrief):
        app.include_router(module.router)
    for kind in (TrimwickError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(AccessMiddleware, services=services)
    app.add_middleware(FormMiddleware, url=url, database=site.database)
    return app


def make_viewer(project: Project, port: int) -> tuple[FastAPI, str]:
    """Returns the app as the viewer of a project's results, with the private link that opens it."""
    viewer = Viewer(project, port)

    @asynccontextmanager
    async def running(_: FastAPI) -> AsyncIterator[None]:
        viewer.results.start_reading()
        yield

    app = FastAPI(
        default_response_class=HTMLResponse, openapi_url=None, lifespan=running, redirect_slashes=False
    )
    app.state.viewer = viewer
    app.get("/static/{name}", response_class=Response)(account.static)
    for router in ROUTERS:
        app.include_router(router)
    for kind in (TrimwickError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain_to_viewer)
    app.add_exception_handler(SlowPage, announce)
    app.add_middleware(FormMiddleware)
    app.add_middleware(LinkMiddleware, viewer=viewer)
    return app, viewer.link


async def _explain_to_viewer(request: Request, error: Exception) -> Response:
    status, message = status_of(error), str(error)
    if isinstance(error, HTTPException):
        status, message = error.status_code, _PROBLEMS.get(error.status_code, error.detail)
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, message = 422, f"Check “{first['loc'][-1]}”: {first['msg'].lower()}."
    return View(request).page("problem.html", status, message=message)


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = problem_page(request, error.status_code, _PROBLEMS.get(error.status_code, error.detail))
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = next(str(each) for each in reversed(first["loc"]) if isinstance(each, str))
        return problem_page(
            request, 422, f"Check the field “{field.replace('_', ' ')}”: {first['msg'].lower()}."
        )
    person = request.state.person
    if isinstance(error, Declined) or (person and person.role in ("owner", "host")):
        return problem_page(request, status_of(error), str(error))
    _log.warning("%s", error)  # It can name files and settings.
    return problem_page(
        request, 409, "The server cannot do that just now. Its log says why: tell whoever runs it."
    )
