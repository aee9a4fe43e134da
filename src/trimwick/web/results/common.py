"""What the viewer's routes share: the project, its results and page rendering."""

import secrets
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse

from trimwick.config.project import Project
from trimwick.results.ledger import Ledger
from trimwick.results.records import Record
from trimwick.vault.sealer import Sealer
from trimwick.web.app.pages import app_templates
from trimwick.web.results.live import LiveResults
from trimwick.web.results.transcript import Shown, shown

MENU = {
    "/": "Overview",
    "/conversations": "Conversations",
    "/compare": "Compare",
    "/traffic": "Traffic",
    "/queues": "Queues",
    "/try": "Try",
}


class Viewer:
    """The state of a running viewer: the results in memory, and the secrets that admit one browser."""

    def __init__(self, project: Project, port: int) -> None:
        self.results = LiveResults(project)
        self.token, self.session, self.csrf = (secrets.token_hex(24) for _ in range(3))
        self.cookie = f"trimwick-view-{port}"  # Browsers share cookies between the ports of a host.
        self.link = f"http://127.0.0.1:{port}/?token={self.token}"


class View:
    """One request to the viewer. Its properties can wait for the disk, so routes that use them are plain `def`."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.viewer: Viewer = request.app.state.viewer
        self.results = self.viewer.results

    @property
    def project(self) -> Project:
        """The project as its file now is."""
        return self.results.project

    @property
    def ledger(self) -> Ledger:
        """The ledger as the files now are. It raises if the project has nothing to count."""
        return self.results.ledger

    def shown(self, record: Record) -> Shown:
        """Prepares a record for the `conversation` macro. Sealed text is opened if there is a key."""
        return shown(self.project, record, lambda: self._sealer)

    @cached_property
    def _sealer(self) -> Sealer:
        return Sealer(self.project)

    def page(self, template: str, status: int = 200, /, **content: Any) -> HTMLResponse:
        """Renders a template of templates/results/."""
        path = self.request.scope["path"]
        shared = {
            "me": None,
            "menu": MENU,
            "csrf": self.viewer.csrf,
            "error": None,
            "view": self,
            "link": link,
        }
        shared["path"] = "/conversations" if path == "/conversation" else path
        return HTMLResponse(
            app_templates().get_template(f"results/{template}").render(shared | content), status
        )


async def _view(request: Request) -> View:
    return View(request)


Viewing = Annotated[View, Depends(_view)]


def link(path: str, /, **query: object) -> str:
    """Returns an address with the filters that are set.

    /conversations takes version, list (repeatable), verdict, measure, expect, family, language, marked, id,
    earlier and q.
    /conversation takes version, list, id (the question's) and repeat (from 1).
    """
    return (
        f"{path}?{urlencode({name: each for name, each in query.items() if each}, doseq=True)}".removesuffix(
            "?"
        )
    )
