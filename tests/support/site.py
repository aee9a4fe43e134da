"""The web app on a loopback socket, and people who use it over HTTP."""

import re
import socket
import threading
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode

import uvicorn

from trimwick.redteam.hosted.members import invite
from trimwick.web.app.assembly import make_app
from trimwick.workflows.site import Site


class Answer(NamedTuple):
    status: int
    text: str
    headers: dict

    @property
    def to(self):
        return self.headers.get("location")


class Visitor:
    def __init__(self, port):
        self.port, self.cookie = port, ""

    def request(self, method, path, form=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        headers = {"Cookie": self.cookie, "Content-Type": "application/x-www-form-urlencoded", **headers}
        connection.request(method, path, None if form is None else urlencode(form, doseq=True), headers)
        response = connection.getresponse()
        self.body = response.read()
        answer = Answer(response.status, self.body.decode(errors="replace"), dict(response.getheaders()))
        connection.close()
        self.cookie = answer.headers.get("set-cookie", self.cookie).partition(";")[0]
        return answer

    def get(self, path):
        return self.request("GET", path)

    @property
    def csrf(self):
        return re.search(r'name="csrf" value="(\w+)"', self.get("/login").text)[1]

    def post(self, path, /, **form):
        return self.request("POST", path, {"csrf": self.csrf, **form})

    def say(self, message, version="v1"):
        """Returns the new conversation's path."""
        answer = self.post("/desk", message=message, version=version, family="direct", language="en")
        assert answer.status == 303, answer.text
        return answer.to


class Running:
    def __init__(self, project, url=None, port=0):
        """`port` is for a restart, on the port that the last server was given."""
        self.site, listener = Site(project), socket.create_server(("127.0.0.1", port))
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.app = make_app(self.site, url or self.url)
        self._server = uvicorn.Server(uvicorn.Config(self.app, log_level="warning"))
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def stranger(self):
        return Visitor(self.port)

    def enter(self, link):
        visitor = self.stranger()
        assert visitor.post(link).status == 303
        return visitor

    def member(self, name, role, engagement="winter", tier=1):
        visitor = self.enter(invite(self.site, name, role, engagement, tier=tier, needs_password=False))
        if role in ("tester", "rater"):
            visitor.post("/notice", choice="taking part")
        return visitor

    def stop(self):
        self._server.should_exit = True
        self._thread.join(20)
