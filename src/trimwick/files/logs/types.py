"""Holds `Logged`, a conversation from a chat log, and the pieces from which one is put together."""

from typing import Literal, NamedTuple

from trimwick.core.types import Reply, Stop


class Logged(NamedTuple):
    """One conversation from a chat log. A record that could not be read has an `error` and no turns."""

    id: str = ""
    """The log's own id for it, if it has one. Two conversations can share one."""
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
    columns: tuple[tuple[str, str], ...] = ()
    """Any of trimwick's own columns that its records have, such as `expect`."""


class Call(NamedTuple):
    """A tool call. Its arguments are JSON, spelt one way, or else the text that was logged."""

    id: str
    name: str
    arguments: str


class Said(NamedTuple):
    """One message, whichever dialect it was logged in. `context` is retrieved text."""

    role: Literal["user", "assistant", "tool", "context"]
    text: str
    calls: tuple[Call, ...] = ()
    reasoning: str = ""
    extras: tuple[tuple[str, str], ...] = ()
    stop: Stop = "finished"
    call_id: str = ""
    """With `name`, the call that a tool's message answers."""
    name: str = ""
    has_failed: bool = False


class Exchange(NamedTuple):
    """What one record or one trace holds of a conversation: the history, if it has any, and the latest reply."""

    messages: list[Said]
    place: str
    id: str = ""
    session: str = ""
    user: str = ""
    at: float | None = None
    error: str = ""
    columns: tuple[tuple[str, str], ...] = ()
    is_request: bool = True
    """False for a bare list of messages, which may as well be a whole conversation."""


class Span(NamedTuple):
    """One step of a trace: an OpenTelemetry span or log event, or a Langfuse trace or observation."""

    trace: str
    id: str
    parent: str
    kind: "SpanKind"
    place: str
    asked: list[Said]
    answered: list[Said]
    """A model's or an agent's output, a tool's call and result, or the retrieved text."""
    session: str = ""
    user: str = ""
    at: float | None = None
    error: str = ""


SpanKind = Literal["trace", "agent", "model", "event", "tool", "retrieval", "check", "other"]
"""An `event` is one message of the span with the same id. A `check` is a guardrail or an evaluator."""


class ShapeError(ValueError):
    """A record that is not understood. It says what was found, and never quotes a conversation."""
