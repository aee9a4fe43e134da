"""The viewer's pages, which `trimwick view` serves."""

from trimwick.web.results import compare, conversations, overview, queues, traffic, trying

ROUTERS = [
    overview.router,
    conversations.router,
    compare.router,
    traffic.router,
    queues.router,
    trying.router,
]
