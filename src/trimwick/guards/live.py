"""Turns the chat messages of a live conversation into what guards read. `serve` and `Guardrail` share it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from trimwick.core.types import Document, Question, Reply, ToolCall, Transcript
from trimwick.files.chat_messages import read_messages, system_texts
from trimwick.guards.review import NOT_RUN


def conversation_so_far(
    messages: Sequence[Any], *, user: str = "", context: str = "", may_wait: bool = False
) -> tuple[Transcript, Reply]:
    """Returns the finished turns, and what the assistant has done in the present one. Raises ValueError.

    The system messages are among the present turn's documents. `may_wait` allows calls that have no result yet.
    """
    plain = list(map(_as_dict, messages))
    turns, replies = read_messages(plain)
    if not turns:
        raise ValueError("`messages` has no message from the user")
    replies = tuple(replace(each, calls=tuple(map(_with_hold, each.calls))) for each in replies)
    begun = replies[-1] if len(replies) == len(turns) else Reply()
    if not may_wait and not all(each.result or each.error for each in begun.calls):
        raise ValueError(
            "a tool call in `messages` has no result. Give only what came before the model's output"
        )
    begun = replace(begun, retrieved=tuple(Document("system", each) for each in system_texts(plain)))
    question = Question("", turns, "answer", user=user, context=context)
    return Transcript(question, replies[: len(turns) - 1]), begun


def response_from(output: Any, *, step: int) -> Reply:
    """Reads a model's output: text, a ToolCall, a Reply, or an assistant's chat message. Raises ValueError."""
    if isinstance(output, str):
        return Reply(output)
    if isinstance(output, ToolCall):
        output = Reply(calls=(output,))
    if not isinstance(output, Reply):
        message = _as_dict(output)
        if not isinstance(message, dict) or message.get("role", "") not in ("assistant", None):
            raise ValueError(
                "the output should be text, a ToolCall, a Reply, or a message whose role is assistant"
            )
        (output,) = read_messages([message | {"role": "assistant"}])[1]
    # Each is checked as a call that has yet to run, whatever it says.
    calls = (replace(ToolCall.parse(each.id, each.name, each.arguments), step=step) for each in output.calls)
    return Reply(output.text, tool_calls=output.tool_calls, calls=tuple(calls), extras=output.extras)


def call_from(call: Any) -> ToolCall:
    """Reads a ToolCall, or one of the `tool_calls` of a chat message. Raises ValueError."""
    output = call if isinstance(call, ToolCall) else {"role": "assistant", "tool_calls": [_as_dict(call)]}
    return response_from(output, step=0).calls[0]


def _as_dict(message: Any) -> Any:
    return message.model_dump() if hasattr(message, "model_dump") else message


def _with_hold(call: ToolCall) -> ToolCall:
    """A call that a guard held comes back with our own words as its result. It must not count as having run."""
    return (
        replace(call, result="", error=call.result, held_by="guard")
        if call.result.startswith(NOT_RUN)
        else call
    )
