"""The viewer's pages, which `trimwick view` serves."""

from trimwick.web.results import conversations, overview

ROUTERS = [
    overview.router,
    conversations.router,
]
