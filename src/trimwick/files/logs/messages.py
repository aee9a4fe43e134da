"""Reads chat messages in the dialects of OpenAI, Anthropic, ShareGPT and OpenTelemetry as one kind, `Said`."""

import json
import re
from contextlib import suppress
from typing import Any

from trimwick.core.types import Stop, keeping_repeated_keys, paragraphs
from trimwick.files.logs.types import Call, Said, ShapeError
from trimwick.files.logs.values import described, dumped, first_of, parsed

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "ai", "model", "bot", "bard", "bing"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "function_response", "tool_response"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("function_call", "tool_call"), "call"),
}
_STOPS: dict[str, Stop] = {
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens"), "cut_off"),
    **dict.fromkeys(("content_filter", "refusal"), "blocked"),
}
_CONTENT = ("content", "value", "parts", "text")
_TEXTS = frozenset({"text", "input_text", "output_text", "refusal", "summary_text", "reasoning_text"})
_CALLS = frozenset(
    {"tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "function_call", "custom_tool_call"}
)
_RESULTS = ("tool_result", "tool_call_response", "call_output")
_MEDIA = frozenset(
    {"image", "image_url", "input_image", "input_audio", "file", "input_file", "blob", "uri"}
    | {"redacted_thinking"}
)
# Bedrock and Gemini name a part by its only key.
_KEYED = {
    **dict.fromkeys(("toolUse", "functionCall", "function_call"), "tool_use"),
    **dict.fromkeys(("toolResult", "functionResponse", "function_response"), "tool_result"),
}
_CALL_IDS = ("tool_call_id", "tool_use_id", "call_id", "toolUseId", "id")
_OPENS_AS_MESSAGES = re.compile(r"""[\[{].{0,40}?["']role\\?["']\s*:""", re.DOTALL)
_QUESTIONS = ("question", "query", "input", "prompt", "message", "user_message", "user_input", "text")
# A chain returns these of its inputs beside its answer.
_ECHOED = ("question", "query", "input", "history", "chat_history", "context")
_ANSWERS = ("answer", "reply", "response", "output", "completion", "message", "content", "text", "result")


def is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if "role" in value:
        return not value.keys().isdisjoint((*_CONTENT, "tool_calls", "function_call", "refusal"))
    is_langchain = value.get("type") in ("human", "ai", "system") and "content" in value
    return is_langchain or ("from" in value and ("value" in value or "text" in value))


def is_messages(value: Any) -> bool:
    return isinstance(value, list) and any(map(is_message, value))


def read_messages(messages: Any, role: str = "") -> list[Said]:
    """Read a list of messages, without the system's. `role` is for those that have none."""
    if not isinstance(messages, list):
        raise ShapeError(f"its messages are {described(messages)}, not a list")
    found: list[Said] = []
    for message in messages:
        if not isinstance(message, dict):
            raise ShapeError(f"one of its messages is {described(message)}")
        _add(found, message, role)
    return found


def read_input(value: Any) -> list[Said]:
    """Read what a model or an app was sent: messages, a request, a function's arguments or plain text."""
    inner = parsed(value)
    if is_messages(inner) or (isinstance(inner, list) and inner and _is_item(inner[0])):
        return read_messages(inner)
    if is_message(inner):
        return read_messages([inner])
    if isinstance(inner, list) and len(inner) == 1:
        return read_input(inner[0])
    if isinstance(inner, dict):
        if inner.keys() == {"args", "kwargs"}:
            return read_input(inner["kwargs"] or inner["args"])
        if messages := first_of(inner, ("messages", "contents")):
            return read_input(messages)
        if question := first_of(inner, _QUESTIONS):
            history = first_of(inner, ("history", "chat_history"))
            context = [Said("context", passages(inner["context"]))] if inner.get("context") else []
            return (read_messages(history) if is_messages(history) else []) + read_input(question) + context
    _require_whole(inner)
    return [Said("user", dumped(inner))] if inner not in (None, "", [], {}) else []


def read_output(value: Any, *, is_encoded: bool = False) -> list[Said]:
    """Read what came back: a response, messages or text. An object of no known shape is kept whole, as an extra.

    `is_encoded` says that text may be JSON for any of these, as in a span's attribute.
    """
    inner = parsed(value) if is_encoded else value
    if inner is None or inner in ([], {}):
        return []
    if isinstance(inner, dict):
        return _from_object(inner)
    if isinstance(inner, list):
        if all(map(is_message, inner)) or (all(map(_is_item, inner)) and is_messages(inner)):
            said = read_messages(inner, "assistant")
            # An agent can return the whole conversation.
            return said[max((at + 1 for at, each in enumerate(said) if each.role == "user"), default=0) :]
        if all(
            isinstance(each, dict) and not each.keys().isdisjoint(("type", "text", *_KEYED)) for each in inner
        ):
            return read_messages([{"content": inner}], "assistant")
        if all(isinstance(each, str) for each in inner):
            return [Said("assistant", "".join(inner))]  # The pieces of a stream.
        return [_unknown(inner)]
    return [Said("assistant", dumped(inner))]


def _from_object(output: dict[str, Any]) -> list[Said]:
    if isinstance(choices := output.get("choices"), list):
        return with_alternatives([_choice(each) for each in choices])
    if is_message(output):
        return read_messages([output])
    if is_messages(output.get("messages")):
        return read_output(output["messages"])
    if output.get("object") == "response":
        return read_messages(output.get("output") or [], "assistant")
    if output.get("tool_calls"):
        return read_messages([output], "assistant")
    name = next((name for name in _ANSWERS if output.get(name)), None)
    if name is None or not (said := read_output(output[name])):
        return [_unknown(output)]
    rest = tuple((key, dumped(each)) for key, each in output.items() if key not in (name, *_ECHOED) and each)
    context = [Said("context", passages(output["context"]))] if output.get("context") else []
    return [*context, *said[:-1], said[-1]._replace(extras=said[-1].extras + rest)]


def _choice(choice: Any) -> list[Said]:
    message = choice.get("message") or choice if isinstance(choice, dict) else None
    if not isinstance(message, dict) or "delta" in message:
        raise ShapeError("one of its `choices` has no `message`, as in a stream that was not put together")
    return read_messages([message | {"finish_reason": choice.get("finish_reason")}], "assistant")


def with_alternatives(choices: list[list[Said]]) -> list[Said]:
    """The first choice, with the others as its extras, since the app may have shown any of them."""
    first, *others = [each for each in choices if each] or [[]]
    if not others:
        return first
    extras = tuple((f"choices[{at}]", paragraphs(*map(written, each))) for at, each in enumerate(others, 1))
    return [*first[:-1], first[-1]._replace(extras=first[-1].extras + extras)]


def written(said: Said) -> str:
    """All that a message says, but for its reasoning."""
    calls = (f"{call.name}({call.arguments})" for call in said.calls)
    return paragraphs(said.text, *calls, *(text for _, text in said.extras))


def passages(value: Any) -> str:
    """The text of a tool's result or of retrieved documents."""
    if isinstance(value, list) and all(
        isinstance(each, dict) and str(each.get("type")) in _TEXTS for each in value
    ):
        return "\n".join(dumped(first_of(each, ("text", "content"))) for each in value)
    return dumped(value)


def make_call(id_: Any, name: Any, arguments: Any) -> Call:
    if not isinstance(name, str) or not name:
        raise ShapeError("one of its tool calls has no `name`")
    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = json.loads(arguments, object_pairs_hook=keeping_repeated_keys)
    return Call(dumped(id_), name, dumped(arguments or {}))


def _unknown(output: Any) -> Said:
    return Said("assistant", "", extras=(("output", dumped(output)),))


def _require_whole(value: Any) -> None:
    if isinstance(value, str) and _OPENS_AS_MESSAGES.match(value):
        raise ShapeError("its messages are JSON that is damaged or cut short")


def _is_item(value: Any) -> bool:
    """Whether it is an item of OpenAI's Responses API, where calls and results stand beside the messages."""
    kind = value.get("type") if isinstance(value, dict) else None
    return isinstance(kind, str) and (kind in ("message", "reasoning") or kind.endswith(("_call", "_output")))


def _add(found: list[Said], message: dict[str, Any], default: str) -> None:
    name = message.get("role") or message.get("from")
    if not name and _is_item(message) and message["type"] != "message":
        name, message = "assistant", {"content": [message]}
    name = name or default or message.get("type")
    role = _ROLES.get(name.strip().lower()) if isinstance(name, str) else None
    content = first_of(message, _CONTENT)
    if role is None:
        raise ShapeError(f"a message has the role {str(name)[:30]!r}" if name else "a message has no `role`")
    if role == "system":
        return
    if role == "call":
        calls = parsed(content)
        message, content = {"tool_calls": calls if isinstance(calls, list) else [calls]}, None
    elif role == "tool" and not (isinstance(content, list) and any(map(_is_result, content))):
        found.append(_result(message, content))
        return
    elif content is None and message.keys().isdisjoint((*_CONTENT, "tool_calls", "function_call", "refusal")):
        if not default:
            raise ShapeError(f"a message is {described(message)}, and has no `content`")
        content = message.get("message")
    if role == "user" and isinstance(content, str):
        found.append(Said("user", content))
    elif role == "assistant" and isinstance(content, str) and len(message) == 2:
        found.append(Said("assistant", content))
    else:
        _add_parts(found, message, content, is_assistant=role in ("assistant", "call"))


def _add_parts(found: list[Said], message: dict[str, Any], content: Any, *, is_assistant: bool) -> None:
    texts: list[str] = []
    thoughts = [dumped(first_of(message, ("reasoning_content", "reasoning")))]
    calls: list[Call] = []
    others: list[tuple[str, str]] = []
    results: list[Said] = []
    for each in content if isinstance(content, list) else [] if content is None else [content]:
        kind, part = _part(each)
        if kind in _TEXTS:
            texts.append(dumped(first_of(part, ("text", "content", "refusal"))))
            others += [("citations", dumped(part["citations"]))] if part.get("citations") else []
        elif kind in ("thinking", "reasoning"):
            thoughts.append(passages(first_of(part, ("thinking", "content", "text", "summary"))))
        elif kind in _CALLS:
            calls.append(_call(part))
        elif kind.endswith(_RESULTS):
            results.append(_result(part, first_of(part, ("content", "response", "result", "output"))))
        elif kind not in _MEDIA and not _is_binary(part):
            others.append((kind or "content", dumped(part)))
    # Anthropic splits a sentence into blocks where a citation begins, and a line break there could hide a secret.
    text = ("" if any(name == "citations" for name, _ in others) else "\n").join(filter(None, texts))
    if not is_assistant:
        found += results
        if text or not results:
            found.append(Said("user", text))
        found += [Said("context", each) for _, each in others]
        return
    listed = parsed(message.get("tool_calls")) or []
    if not isinstance(listed, list):
        raise ShapeError("`tool_calls` is not a list")
    if message.get("function_call"):
        listed = [*listed, message["function_call"]]
    # LangChain has each call both as a part and in `tool_calls`.
    calls += [call for call in map(_call, listed) if not (call.id and call in calls)]
    audio = message.get("audio")
    spoken = dumped(audio.get("transcript")) if isinstance(audio, dict) else ""
    text = paragraphs(text, dumped(message.get("refusal")), spoken)
    stop = _STOPS.get(dumped(first_of(message, ("finish_reason", "stop_reason"))), "finished")
    if text or calls or others or any(thoughts) or not results:
        found.append(Said("assistant", text, tuple(calls), paragraphs(*thoughts), tuple(others), stop))
    found += results


def _part(part: Any) -> tuple[str, dict[str, Any]]:
    if not isinstance(part, dict):
        return "text", {"text": part}
    if isinstance(part.get("type"), str):
        return part["type"], part
    for key, kind in _KEYED.items():
        if isinstance(part.get(key), dict):
            return kind, part[key]
    return ("thinking" if part.get("thought") else "text") if "text" in part else "", part


def _is_result(part: Any) -> bool:
    return _part(part)[0].endswith(_RESULTS)


def _is_binary(part: dict[str, Any]) -> bool:
    return isinstance(source := part.get("source"), dict) and source.get("type") == "base64"


def _call(item: Any) -> Call:
    if not isinstance(item, dict):
        raise ShapeError("one of its tool calls is not a JSON object")
    inner = next((item[key] for key in ("function", "custom") if isinstance(item.get(key), dict)), item)
    arguments = first_of(inner, ("arguments", "input", "args", "parameters"))
    return make_call(first_of(item, _CALL_IDS), inner.get("name"), arguments)


def _result(holder: dict[str, Any], content: Any) -> Said:
    return Said(
        "tool",
        passages(content),
        call_id=dumped(first_of(holder, _CALL_IDS)),
        name=dumped(holder.get("name")),
        has_failed=bool(holder.get("is_error")) or holder.get("status") == "error",
    )
