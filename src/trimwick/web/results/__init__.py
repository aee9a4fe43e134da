"""The viewer's pages, which `trimwick view` serves."""

from trimwick.web.results import compare, conversations, marking, overview, queues, traffic, trying

ROUTERS = [
    overview.router,
    marking.router,
    conversations.router,
    compare.router,
    traffic.router,
    queues.router,
    trying.router,
]
