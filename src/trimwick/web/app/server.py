"""Runs `trimwick web`, which serves the app with uvicorn until it is interrupted."""

import gc
import logging
import socket
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from trimwick.config.project import Project
from trimwick.core.addresses import is_loopback, url_of
from trimwick.core.errors import TrimwickError
from trimwick.workflows.site import Site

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
    import uvicorn

    from trimwick.audit.game.game import is_game
    from trimwick.redteam.hosted.terms import use_key
    from trimwick.web.app.assembly import make_app

    if url and (urlsplit(url).scheme not in ("http", "https") or urlsplit(url).path.strip("/")):
        raise TrimwickError(
            f"--url {url}: give an address with no path, such as https://testing.example.com."
        )
    if key or not is_game(project):
        use_key(project, key)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise TrimwickError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port or --host."
        ) from None
    with listener:
        url = (url or url_of(host, listener.getsockname()[1])).rstrip("/")
        if not is_loopback(host) and not url.startswith("https:"):
            _log.warning(
                "Passwords and attempts will cross the network in the clear. Put it behind TLS, with --url."
            )
        # Its own access log would hold the invitations' tokens.
        config = uvicorn.Config(
            make_app(site, url),
            access_log=False,
            log_level="warning",
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        on_ready(site, url)
        gc.freeze()  # Otherwise each full collection walks every imported module, and all requests wait for it.
        uvicorn.Server(config).run([listener])
