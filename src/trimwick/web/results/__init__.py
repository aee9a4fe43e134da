"""The viewer's pages, which `trimwick view` serves."""

from trimwick.web.results import conversations, marking, overview

ROUTERS = [
    overview.router,
    marking.router,
    conversations.router,
]
