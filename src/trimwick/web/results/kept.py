"""Keeps what a page needs between requests, in memory, for as long as the viewer runs."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from fastapi import Request, Response

from trimwick.web.results.common import View

T = TypeVar("T")
_MOST_ANALYSES = 8


def kept(view: View, name: str) -> dict[Any, Any]:
    """Returns this viewer's own dictionary of that name."""
    state = view.request.app.state
    if not hasattr(state, name):
        setattr(state, name, {})
    found: dict[Any, Any] = getattr(state, name)
    return found


class SlowPage(Exception):
    """A page of a large project needs a count that has yet to be made."""


def before_slow_work(view: View) -> None:
    """In a large project, has the browser show "Counting…" first. That page asks for this one again, with `wait`."""
    request = view.request
    if view.results.is_large and request.method == "GET" and "wait" not in request.query_params:
        raise SlowPage


def announce(request: Request, _: Exception) -> Response:
    query = urlencode([*request.query_params.multi_items(), ("wait", "1")])
    return View(request).page("counting.html", to=f"{quote(request.scope['path'])}?{query}")


def analysis(view: View, key: Hashable, work: Callable[[], T], *, has_marks: bool = True) -> T:
    """Returns the result of `work`, which is done again only once the project's files have changed.

    It waits for the work, where `LiveResults.computed` would give an old result, since links rest on this one.
    """
    stamp, known = view.results.stamp(), kept(view, "analyses")
    if (found := known.get(key)) is None or found[0][: 1 + has_marks] != stamp[: 1 + has_marks]:
        before_slow_work(view)
        found = stamp, work()
        current = [each for each, (basis, _) in list(known.items()) if basis[0] == stamp[0]][-_MOST_ANALYSES:]
        for old in known.keys() - current:
            known.pop(old, None)
        known[key] = found
    result: T = found[1]
    return result


def page_of(items: list[T], number: int, size: int) -> tuple[list[T], int, int]:
    """Returns a page's items, its number and the number of pages. One past the end gives the last."""
    pages = max(1, -(-len(items) // size))
    number = min(max(1, number), pages)
    return items[(number - 1) * size : number * size], number, pages
