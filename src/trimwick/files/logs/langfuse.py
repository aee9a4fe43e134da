"""Reads Langfuse's traces and observations, as its tables, its API and its blob storage export them."""

from collections.abc import Iterator
from typing import Any

from trimwick.files.logs.messages import make_call, passages, read_input, read_output, split_history
from trimwick.files.logs.types import Said, Span, SpanKind
from trimwick.files.logs.values import dumped, first_of, parsed, seconds

_KINDS: dict[str, SpanKind] = {
    **dict.fromkeys(("SPAN", "EVENT", "CHAIN", "EMBEDDING"), "other"),
    **dict.fromkeys(("GUARDRAIL", "EVALUATOR"), "check"),
    "GENERATION": "model",
    "AGENT": "agent",
    "TOOL": "tool",
    "RETRIEVER": "retrieval",
}
_TRACES = ("traceId", "trace_id")
_SESSIONS = ("sessionId", "session_id")
_USERS = ("userId", "user_id")
_OF_A_TRACE = frozenset(
    {*_SESSIONS, *_USERS, "projectId", "project_id", "bookmarked", "release", "htmlPath", "observations"}
)


def is_langfuse(record: dict[str, Any]) -> bool:
    if _is_observation(record) or (isinstance(record.get("trace"), dict) and "observations" in record):
        return True
    has_content = ("input" in record and "output" in record) or "observations" in record
    return has_content and "id" in record and "timestamp" in record and not _OF_A_TRACE.isdisjoint(record)


def read_langfuse(record: dict[str, Any], place: str) -> Iterator[Span]:
    """A trace with any observations that it holds, or one observation."""
    if _is_observation(record):
        yield _span(record, dumped(first_of(record, _TRACES)), _KINDS[record["type"].upper()], place)
        return
    trace = record["trace"] if isinstance(record.get("trace"), dict) else record
    yield _span(trace, dumped(trace.get("id")), "trace", place)
    for each in parsed(record.get("observations") or trace.get("observations")) or []:
        if isinstance(each, dict):  # A list of traces has only their ids.
            yield _span(
                each, dumped(trace.get("id")), _KINDS.get(dumped(each.get("type")).upper(), "other"), place
            )


def _is_observation(record: dict[str, Any]) -> bool:
    return ("traceId" in record or "trace_id" in record) and dumped(record.get("type")).upper() in _KINDS


def _span(record: dict[str, Any], trace: str, kind: SpanKind, place: str) -> Span:
    given, output = (
        None if record.get(name) in ("", "null") else record.get(name) for name in ("input", "output")
    )
    parent = dumped(first_of(record, ("parentObservationId", "parent_observation_id")))
    error = ""
    if record.get("level") == "ERROR":
        error = dumped(first_of(record, ("statusMessage", "status_message")) or "it failed")
    asked: list[Said] = []
    answered: list[Said] = []
    if kind == "tool":
        arguments = parsed(given)
        if isinstance(arguments, dict) and arguments.keys() == {"args", "kwargs"} and not arguments["args"]:
            arguments = arguments["kwargs"]
        call = make_call("", record.get("name") or "tool", arguments)
        result = Said("tool", error or passages(output), name=call.name, has_failed=bool(error))
        answered = [Said("assistant", "", (call,)), result]
    elif kind == "retrieval":
        answered = [Said("context", passages(parsed(output)))]
    elif kind in ("trace", "agent", "model") or (kind == "other" and not parent):
        asked, answered = split_history(read_input(given), read_output(output, is_encoded=True))
    return Span(
        trace,
        "" if kind == "trace" else dumped(record.get("id")) or place,
        parent,
        kind,
        place,
        asked,
        answered,
        dumped(first_of(record, _SESSIONS)),
        dumped(first_of(record, _USERS)),
        seconds(first_of(record, ("startTime", "start_time", "timestamp"))),
        error,
    )
