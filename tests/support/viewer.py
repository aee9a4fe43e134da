"""The viewer on a loopback socket, and a visitor who has opened its link."""

import socket
import threading

import uvicorn

from support.site import Visitor
from trimwick.web.app.assembly import make_viewer


class RunningViewer(Visitor):
    def __init__(self, project):
        listener = socket.create_server(("127.0.0.1", 0))
        super().__init__(listener.getsockname()[1])
        self.url = f"http://127.0.0.1:{self.port}"
        self.app, self.link = make_viewer(project, self.port)
        self._server = uvicorn.Server(uvicorn.Config(self.app, log_level="warning"))
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        assert self.get(self.link.removeprefix(self.url)).status == 303

    @property
    def csrf(self):
        return self.app.state.viewer.csrf

    def stop(self):
        self._server.should_exit = True
        self._thread.join(20)
