"""Keeps a call that an app reports from being shown twice: as a call, and again as parts of the app's response."""

import json
import re
from dataclasses import replace

from trimwick.core.types import Reply, ToolCall

_NAME = re.compile(r"(.+?)(?:\.function)?\.(?:name|tool)")
_FRAME = {"function", "tool_use", "function_call", "arguments", "input", "args", "parameters"}
_OUTCOME = {"result", "output", "content", "error"}


def without_repeated_calls(reply: Reply, *, results_too: bool = False) -> Reply:
    """Returns the reply, for display, without the parts of the response that say only what its calls do."""
    roots = {
        match[1]: [call for call in reply.calls if text.endswith(f": {call.name}")]
        for path, text in (reply.extras if reply.calls else ())
        if (match := _NAME.fullmatch(path)) and any(text.endswith(f": {call.name}") for call in reply.calls)
    }

    def is_repeated(path: str, text: str) -> bool:
        key = path.rpartition(".")[2]
        value = text.removeprefix(f"{key}: ")
        for root, calls in roots.items():
            if text == key and f"{root}.".startswith(f"{path}."):
                return True
            if path.startswith(f"{root}."):
                if path.removeprefix(f"{root}.").partition(".")[0] in _OUTCOME:
                    return results_too and (
                        text == key or any(_has(each.result + each.error, value) for each in calls)
                    )
                return value in _FRAME or any(_says(call, value) for call in calls)
        return False

    return replace(reply, extras=tuple(each for each in reply.extras if not is_repeated(*each)))


def _says(call: ToolCall, value: str) -> bool:
    return _has(f"{call.id} {call}", value) or ToolCall.parse("", "", value).arguments == call.arguments


def _has(written: str, value: str) -> bool:
    return value in written or json.dumps(value, ensure_ascii=False)[1:-1] in written
