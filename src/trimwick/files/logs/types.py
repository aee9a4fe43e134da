"""Holds `Logged`, the one form in which every reader of chat logs gives a conversation."""

from typing import NamedTuple

from trimwick.core.types import Reply


class Logged(NamedTuple):
    """One conversation from a chat log. A record that could not be read has an `error` and no turns."""

    id: str = ""
    """The log's own id for it, if it has one. Two conversations can share one, as the branches of a chat do."""
    turns: tuple[str, ...] = ()
    replies: tuple[Reply, ...] = ()
    """One for each turn, or one fewer if the last was not answered."""
    user: str = ""
    at: float | None = None
    """When it began, in seconds since the epoch."""
    context: str = ""
    """Text that was retrieved for it."""
    error: str = ""
    """Why its last request failed, or why the record could not be read."""
    place: str = ""
    """Where in the file it is, such as "line 7"."""
