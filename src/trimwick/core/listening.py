"""Lets the caller of a model hear its text as it is streamed, with no change to the `Model` protocol."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str], Awaitable[None]] | None] = ContextVar("listener", default=None)
"""A model that streams awaits it now and then with the visible text so far. One that does not can ignore it."""
