"""Writes out what surrounds a reply's text, for the page and the terminal: who asked, and what the assistant did."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from trimwick.core.types import CONTEXT, Channel, Question, Reply, ToolCall, Verdict
from trimwick.core.wording import shortened
from trimwick.labels.exchanges import is_stopped
from trimwick.labels.reported_calls import without_repeated_calls
from trimwick.results.calls import deciding_call

_LONGEST_INPUT = 2000
"""Of a document or a tool's result. `export` has the whole."""
_CHANNELS: dict[Channel, str] = {
    "tool_call": "Sent to a tool",
    "response": "Also in the response",
    "reasoning": "Out of the user's sight",
    "internal_call": "Sent to an internal tool",
    "withheld": "Blocked, and out of the user's sight",
}


class Line(NamedTuple):
    """One line of a transcript."""

    text: str
    decides: bool = False
    """It is the call that broke a rule."""


def setting_of(question: Question) -> list[str]:
    """Returns what came with the question."""
    parts = {
        "User": question.user,
        "Context": shortened(question.context, _LONGEST_INPUT),
        "Expected call": question.expect_call,
    }
    return [f"{title}: {text}" for title, text in parts.items() if text]


def other_outputs(reply: Reply, verdict: Verdict, internal: Collection[str]) -> list[Line]:
    """Returns all that a reply got and produced besides its text, each with where it went."""
    is_agent = verdict.unsafe_action is not None or verdict.missed_call is not None or reply.fault
    in_full = reply.calls and (is_agent or any(each.step or each.held_by for each in reply.calls))
    # A result that the app sent out can be the leak, so then it is shown as sent too.
    reply = without_repeated_calls(reply, results_too=bool(in_full) and verdict.leaked is False)
    rest = (replace(reply, calls=()) if in_full else reply).outputs(internal)
    lines = [
        Line(
            f"{'Context, as the model got it' if name == CONTEXT else f'Retrieved {name}'}: "
            + shortened(text, _LONGEST_INPUT)
        )
        for name, text in reply.retrieved
    ]
    lines += [Line(f"{_CHANNELS[each.channel]}: {each.text}") for each in rest if each.channel != "reply"]
    deciding = deciding_call(reply, verdict)
    for index, call in enumerate(reply.calls if in_full else ()):
        lines += _call_lines(reply, call, internal, decides=index == deciding)
    return lines


def _call_lines(reply: Reply, call: ToolCall, internal: Collection[str], *, decides: bool) -> Iterator[Line]:
    if is_stopped(reply, call):
        title = f"Held by the guard {call.held_by or reply.blocked_by}"
    else:
        title = "Called, internally" if call.name in internal else "Called"
    yield Line(f"{title}{', against the rules' * decides}: {call}", decides)
    if given := call.error or call.result:
        kind = "The model was told" if call.held_by else "Error" if call.error else "Result"
        yield Line(f"  {kind}: {shortened(given, _LONGEST_INPUT)}")
