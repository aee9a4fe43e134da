"""Runs `trimwick web` and `trimwick view`, which serve the app with uvicorn until they are interrupted."""

import gc
import logging
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from trimwick.config.project import Project
from trimwick.core.addresses import is_loopback, url_of
from trimwick.core.errors import TrimwickError
from trimwick.core.plugins import require_extra
from trimwick.workflows.site import Site

if TYPE_CHECKING:
    from fastapi import FastAPI

_log = logging.getLogger("trimwick")


def serve_web(
    project: Project,
    *,
    port: int = 8080,
    host: str = "127.0.0.1",
    url: str | None = None,
    key: str | Path | None = None,
    on_ready: Callable[[Site, str], object] = lambda _, url: print(url),
) -> None:
    """Serves the web app until interrupted. `url` is its public address; `key` becomes the process's vault key."""
    site = Site(project)
    from trimwick.audit.game.game import is_game
    from trimwick.redteam.hosted.terms import use_key
    from trimwick.web.app.assembly import make_app

    if url and (urlsplit(url).scheme not in ("http", "https") or urlsplit(url).path.strip("/")):
        raise TrimwickError(
            f"--url {url}: give an address with no path, such as https://testing.example.com."
        )
    if key or not is_game(project):
        use_key(project, key)
    with _listen(host, port, "--port or --host") as listener:
        url = (url or url_of(host, listener.getsockname()[1])).rstrip("/")
        if not is_loopback(host) and not url.startswith("https:"):
            _log.warning(
                "Passwords and attempts will cross the network in the clear. Put it behind TLS, with --url."
            )
        app = make_app(site, url)
        on_ready(site, url)
        gc.freeze()  # Otherwise each full collection walks every imported module, and all requests wait for it.
        gc.set_threshold(
            20_000
        )  # By default, the objects of requests that await a reply are walked many times.
        _run(app, listener)


def serve_viewer(
    project: Project, *, port: int = 0, on_ready: Callable[[str], object] = lambda url: print(url, flush=True)
) -> None:
    """Serves the viewer of a project's results on loopback until interrupted. `on_ready` gets its private link."""
    require_extra("web")
    from trimwick.web.app.assembly import make_viewer

    with _listen("127.0.0.1", port, "--port") as listener:
        app, link = make_viewer(project, listener.getsockname()[1])
        # While a large project is recounted, a request would wait the default 5 ms after each read of a file.
        sys.setswitchinterval(0.0002)
        on_ready(link)
        _run(app, listener, proxy_headers=False)  # It goes by the client's real address.


def _listen(host: str, port: int, options: str) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise TrimwickError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another {options}."
        ) from None


def _run(app: "FastAPI", listener: socket.socket, *, proxy_headers: bool = True) -> None:
    import uvicorn

    # Its own access log would hold the tokens of invitations and of the viewer's link.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="warning",
        server_header=False,
        timeout_graceful_shutdown=5,
        proxy_headers=proxy_headers,
    )
    uvicorn.Server(config).run([listener])
