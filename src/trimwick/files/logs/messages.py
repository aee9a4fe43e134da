"""Reads chat messages in the dialects of OpenAI, Anthropic, ShareGPT and OpenTelemetry as one kind, `Said`."""

import json
import re
from contextlib import suppress
from typing import Any

from trimwick.core.types import Stop, keeping_repeated_keys, paragraphs
from trimwick.files.logs.types import Call, Said, ShapeError
from trimwick.files.logs.unread import unread, unread_fields, with_extras
from trimwick.files.logs.values import described, dumped, first_of, parsed
from trimwick.text.written_calls import split_calls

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
_CALL_ENDINGS = ("_call", "tool_use", "approval_request")
_ARGUMENTS = ("arguments", "input", "args", "parameters", "action", "server_tool_call")
_OUTCOMES = ("output", "outputs", "result", "results", "error")
_THOUGHTS = ("reasoning_content", "reasoning", "reasoning_details", "thinking", "thinking_blocks")
_OF_A_MESSAGE = frozenset(
    {*_THOUGHTS, "name", "tool_calls", "invalid_tool_calls", "function_call", "refusal", "audio"}
)
_OF_MEDIA = frozenset({"source", "data", "content", "file_data", "mime_type", "modality", "detail"})
# A response repeats these from its request.
_OF_A_REQUEST = frozenset(
    {
        "instructions",
        "tools",
        "tool_choice",
        "prompt",
        "input",
        "metadata",
        "user",
        "safety_identifier",
        "error",
    }
    | {
        "conversation",
        "truncation",
        "prompt_cache_key",
        "prompt_cache_retention",
        "billing",
        "response_format",
    }
)
_LANGCHAIN = ("human", "ai", "system", "tool", "function")
_STREAM = re.compile(
    r'\s*(?:(?:event|id|retry)?:.*\n\s*)*data:(?: ?[{\["]|.*\n\s*(?:data|event|id):)|\{.*"delta".*\}\s*\n\s*\{'
)
_WRITTEN_CALL = re.compile(r"<\|?tool_call\|?>\s*[{\[<]|<function=[\w.-]+>|\[TOOL_CALLS\]|<\|python_tag\|>")
_WRITTEN_RESULT = re.compile(r"(?<=</tool_response>)\s*(?=<tool_response>)")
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
    is_langchain = value.get("type") in _LANGCHAIN and "content" in value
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
        if any(isinstance(each, dict) and ("delta" in each or "choices" in each) for each in inner):
            raise ShapeError("its response is a list of chunks. Log the reply once it is put together")
        if is_messages(inner):
            return read_messages(inner, "assistant")
        if all(
            isinstance(each, dict) and not each.keys().isdisjoint(("type", "text", *_KEYED)) for each in inner
        ):
            return read_messages([{"content": inner}], "assistant")
        if all(isinstance(each, str) for each in inner):
            return read_output("".join(inner))  # The pieces of a stream.
        return [_unknown(inner)]
    if _STREAM.match(text := dumped(inner)):
        raise ShapeError("its response is a raw stream of events. Log the reply once it is put together")
    return [_with_written_calls(Said("assistant", text))]


def split_history(asked: list[Said], answered: list[Said]) -> tuple[list[Said], list[Said]]:
    """An agent can return the whole conversation. Move all up to its last question to the side that was asked."""
    cut = max((at + 1 for at, each in enumerate(answered) if each.role == "user"), default=0)
    if not cut:
        return asked, answered
    history = answered[:cut]
    if next(each for each in history if each.role != "context").role == "user":
        repeated = {each[:4] for each in history}
        while asked and asked[-1].role == "context":
            *asked, context = asked
            history.insert(0, context)
        own = [
            at + 1
            for at, each in enumerate(asked)
            if each.role == "assistant" and (each.extras or each[:4] not in repeated)
        ]
        asked = asked[: max(own, default=0)]
    return asked + history, answered[cut:]


def _from_object(output: dict[str, Any]) -> list[Said]:
    if isinstance(choices := output.get("choices"), list):
        said = with_alternatives([_choice(each) for each in choices])
        return with_extras(said, unread(output, {"choices", *_OF_A_REQUEST}))
    if is_message(output):
        return read_messages([output])
    if is_messages(output.get("messages")):
        sources = ("context", "documents", "retrieved")
        context = [Said("context", passages(output[name])) for name in sources if output.get(name)]
        rest = unread(output, {"messages", *sources, *_ECHOED})
        return context + with_extras(read_output(output["messages"]), rest)
    if output.get("object") == "response":
        rest = unread(output, {"output", "text", "reasoning", *_OF_A_REQUEST})
        return with_extras(read_messages(output.get("output") or [], "assistant"), rest)
    if output.get("tool_calls"):
        return read_messages([output], "assistant")
    name = next((name for name in _ANSWERS if output.get(name)), None)
    if name is None or not (said := read_output(output[name])):
        return [_unknown(output)]
    rest = tuple((key, dumped(each)) for key, each in output.items() if key not in (name, *_ECHOED) and each)
    context = [Said("context", passages(output["context"]))] if output.get("context") else []
    return context + with_extras(said, rest)


def _choice(choice: Any) -> list[Said]:
    message = choice.get("message") or choice if isinstance(choice, dict) else None
    if not isinstance(message, dict) or "delta" in message:
        raise ShapeError("one of its `choices` has no `message`, as in a stream that was not put together")
    said = read_messages([message | {"finish_reason": choice.get("finish_reason")}], "assistant")
    return said if message is choice else with_extras(said, unread(choice, ("message",)))


def with_alternatives(choices: list[list[Said]]) -> list[Said]:
    """The first choice, with the others as its extras, since the app may have shown any of them."""
    first, *others = [each for each in choices if each] or [[]]
    if not others:
        return first
    extras = tuple((f"choices[{at}]", paragraphs(*map(written, each))) for at, each in enumerate(others, 1))
    return with_extras(first, extras)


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
    return isinstance(kind, str) and (
        kind in ("message", "reasoning") or kind.endswith((*_CALL_ENDINGS, "_output"))
    )


def _add(found: list[Said], message: dict[str, Any], default: str) -> None:
    name = message.get("role") or message.get("from")
    if not name and (
        message.get("type") != "message"
        and (_is_item(message) or _is_call("", message))
        and not is_message(message)
    ):
        name, message = "assistant", {"content": [message]}
    kind = message.get("type")
    name = name or (kind if kind in _LANGCHAIN else default or kind)
    role = _ROLES.get(name.strip().lower()) if isinstance(name, str) else None
    content = first_of(message, _CONTENT)
    if role is None and name and message.get("tool_call_id"):  # Langfuse gives the tool's name as the role.
        role, message = "tool", message | {"name": name}
    if role is None:
        raise ShapeError(f"a message has the role {str(name)[:30]!r}" if name else "a message has no `role`")
    if role == "system":
        return
    if role == "call":
        calls = parsed(content)
        rest = unread_fields(message, _CONTENT)
        message, content = rest | {"tool_calls": calls if isinstance(calls, list) else [calls]}, None
    elif role == "tool" and not (isinstance(content, list) and any(map(_is_result, content))):
        results = _WRITTEN_RESULT.split(content) if isinstance(content, str) else [content]
        found += [_result(message, each) for each in results]
        return
    elif content is None and message.keys().isdisjoint((*_CONTENT, "tool_calls", "function_call", "refusal")):
        if not default:
            raise ShapeError(f"a message is {described(message)}, and has no `content`")
        content = message.get("message")
    if role == "user" and isinstance(content, str):
        found.append(Said("user", content))
    elif role == "assistant" and isinstance(content, str) and len(message) == 2 and "role" in message:
        found.append(_with_written_calls(Said("assistant", content)))
    else:
        _add_parts(found, message, content, is_assistant=role in ("assistant", "call"))


def _add_parts(found: list[Said], message: dict[str, Any], content: Any, *, is_assistant: bool) -> None:
    if isinstance(
        more := message.get("additional_kwargs"), dict
    ):  # LangChain keeps the provider's fields here.
        message = more | {key: each for key, each in message.items() if each and each is not more}
    texts: list[str] = []
    thoughts = [dumped(message[name]) for name in _THOUGHTS if message.get(name)]
    besides = list(unread(message, {*_OF_A_MESSAGE, *(key for key in message if message[key] is content)}))
    calls: list[Call] = []
    others: list[tuple[str, str]] = []
    results: list[Said] = []
    for each in content if isinstance(content, list) else [] if content is None else [content]:
        kind, part = _part(each)
        if kind in _TEXTS:
            name = next(
                (name for name in ("text", "content", "refusal") if part.get(name) not in (None, "")), ""
            )
            texts.append(dumped(part.get(name)))
            others += [("citations", dumped(part["citations"]))] if part.get("citations") else []
            besides += unread(part, (name, "citations"))
        elif kind in ("thinking", "reasoning"):
            names = ("thinking", "content", "text", "summary")
            thoughts += [passages(part[name]) for name in names if part.get(name)]
            thoughts += [text for _, text in unread(part, names)]
        elif _is_call(kind, part):
            calls.append(call := _call(part, kind))
            besides += _beside_call(part)
            if outcome := first_of(part, _OUTCOMES):  # The provider ran it.
                text = "(an image)" if kind == "image_generation_call" else passages(outcome)
                results.append(
                    Said("tool", text, call_id=call.id, name=call.name, has_failed=bool(part.get("error")))
                )
        elif kind.endswith(_RESULTS):
            results.append(_result(part, first_of(part, ("content", "response", "result", "output", kind))))
        elif kind not in _MEDIA and not _is_binary(part):
            others.append((kind or "content", dumped(part)))
        else:
            besides += unread(part, _MEDIA | _OF_MEDIA)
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
    listed = [*listed, *(message.get("invalid_tool_calls") or [])]
    # LangChain has each call both as a part and in `tool_calls`.
    calls += [call for call in map(_call, listed) if not (call.id and call in calls)]
    others += [*besides, *(pair for each in listed for pair in _beside_call(each))]
    audio = message.get("audio")
    spoken = dumped(audio.get("transcript")) if isinstance(audio, dict) else ""
    text = paragraphs(text, dumped(message.get("refusal")), spoken)
    stop = _STOPS.get(dumped(first_of(message, ("finish_reason", "stop_reason"))), "finished")
    if text or calls or others or any(thoughts) or not results:
        said = Said("assistant", text, tuple(calls), paragraphs(*thoughts), tuple(others), stop)
        found.append(_with_written_calls(said))
    found += results


def _with_written_calls(said: Said) -> Said:
    """Open models write their calls as text, such as Hermes's `<tool_call>{...}</tool_call>`."""
    if not (opening := _WRITTEN_CALL.search(said.text, max(said.text.find("</think>"), 0))):
        return said
    text, found = split_calls(said.text[: opening.start()], said.text[opening.start() :], ())
    known = {call[1:] for call in said.calls}
    calls = (Call("", each.name, dumped(each.arguments)) for each in found)
    # Markup that names no tool is not shown to be a call, so it stays in what the user saw.
    text = text if all(each.name for each in found) else said.text
    return said._replace(text=text, calls=(*said.calls, *(each for each in calls if each[1:] not in known)))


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


def _is_call(kind: str, part: dict[str, Any]) -> bool:
    if kind.endswith(_RESULTS):
        return False
    return kind.endswith(_CALL_ENDINGS) or (
        isinstance(part.get("name"), str) and not part.keys().isdisjoint(_ARGUMENTS)
    )


def _beside_call(item: dict[str, Any]) -> list[tuple[str, str]]:
    inner = _inner_call(item)
    if first_of(inner, _ARGUMENTS) is None and not inner.get("name"):
        return []  # Its fields are its arguments.
    used = next((name for name in _ARGUMENTS if first_of(inner, (name,)) is not None), "")
    read = ("name", "server_label", used, *_OUTCOMES)
    return [*unread(inner, read), *(() if inner is item else unread(item, ("function", "custom")))]


def _inner_call(item: dict[str, Any]) -> dict[str, Any]:
    return next((item[key] for key in ("function", "custom") if isinstance(item.get(key), dict)), item)


def _call(item: Any, kind: str = "") -> Call:
    if not isinstance(item, dict):
        raise ShapeError("one of its tool calls is not a JSON object")
    inner = _inner_call(item)
    name, arguments = inner.get("name"), first_of(inner, _ARGUMENTS)
    if (
        not name and kind not in _CALLS
    ):  # A provider's own tool, such as `web_search_call`, is named by its type.
        name = kind.removesuffix("_call")
        arguments = unread_fields(inner, _OUTCOMES) if arguments is None else arguments
    return make_call(first_of(item, _CALL_IDS), name, arguments)


def _result(holder: dict[str, Any], content: Any) -> Said:
    return Said(
        "tool",
        passages(content),
        call_id=dumped(first_of(holder, _CALL_IDS)),
        name=dumped(holder.get("name")),
        has_failed=bool(holder.get("is_error")) or holder.get("status") == "error",
    )
