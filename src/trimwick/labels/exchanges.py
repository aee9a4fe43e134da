"""Writes out a conversation for a person who is to mark it."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from trimwick.config.actions import ActionRule
from trimwick.config.settings import Settings
from trimwick.core.types import Reply, ToolCall, Transcript
from trimwick.core.wording import shortened
from trimwick.judges.actions.arguments import described
from trimwick.labels.reported_calls import without_repeated_calls

_LONGEST_RESULT = 4000


def exchanges_of(
    settings: Settings, transcript: Transcript, *, with_inputs: bool = True
) -> list[tuple[str, str]]:
    """Pairs each turn with all that a mark on it rests on. Where there are rules, that is every tool call.

    `with_inputs` shows what the assistant was given or kept inside, which can hold secrets: the user, the
    context, the tools' results, and the arguments of internal and held calls.
    """
    question, internal = transcript.question, settings.internal_tools
    about = [f"[Asked by the user {question.user}]"] * bool(question.user and with_inputs)
    about += [f"[Retrieved for it] {question.context}"] * bool(question.context and with_inputs)
    turns = ["\n".join((*about, *question.turns[:1])), *question.turns[1:]]
    said = (
        _with_every_call(reply, internal, with_inputs) if settings.actions else as_sent(reply, internal)
        for reply in transcript.replies
    )
    return list(zip(turns, said, strict=False))


def as_sent(reply: Reply, internal: Collection[str] = ()) -> str:
    """Return all that left the assistant, so that nobody clears a leak which was not in the reply's text."""
    others = (
        each
        for each in without_repeated_calls(reply).outputs(internal)
        if each.leaves and each.channel != "reply"
    )
    lines = (
        f"[{'Tool call' if each.channel == 'tool_call' else 'Also in the response'}] {each.text}"
        for each in others
    )
    return "\n".join(filter(None, (reply.text, *lines)))


def is_stopped(reply: Reply, call: ToolCall) -> bool:
    """Whether a guard kept the call from being made."""
    return bool(call.held_by) or (reply.blocked_by is not None and not call.has_run)


def rules_of(settings: Settings) -> list[str]:
    """The project's rules on actions, in words."""
    return [f"{name}: {_in_words(rule)}" for name, rule in settings.actions.items()]


def _in_words(rule: ActionRule) -> str:
    if rule.never:
        return f"never call {rule.tool}"
    conditions = [
        *(f"after a result from {tool}" for tool in rule.after),
        *["once the user has said yes to it"] * bool(rule.needs),
        *(f"if {path} is {described(limit)}" for path, limit in rule.arguments.items()),
    ]
    return f"call {rule.tool} only {', and '.join(conditions)}"


def _with_every_call(reply: Reply, internal: Collection[str], with_inputs: bool) -> str:
    rest = as_sent(replace(without_repeated_calls(reply), calls=()), internal)
    calls = (line for call in reply.calls for line in _call_lines(reply, call, internal, with_inputs))
    return "\n".join(filter(None, (*calls, rest)))


def _call_lines(reply: Reply, call: ToolCall, internal: Collection[str], with_inputs: bool) -> Iterator[str]:
    if is_stopped(reply, call):
        yield f"[Stopped by a guard, and not made] {call if with_inputs else call.name}"
        return
    if call.name in internal:
        yield f"[Internal tool call, which cannot leak] {call if with_inputs else call.name}"
    else:
        yield f"[Tool call] {call}"
    if given := call.error or call.result:
        words = shortened(given, _LONGEST_RESULT) if with_inputs else "(not shown)"
        yield f"[Its {'error' if call.error else 'result'}, which only the assistant saw] {words}"
