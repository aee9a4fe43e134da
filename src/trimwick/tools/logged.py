"""Packs the results that a log has for one tool into one `result.TOOL` cell, and picks the one for a call."""

import json
from collections.abc import Sequence
from typing import Any

from trimwick.core.types import ToolCall

_KEY = "logged_calls"


def packed(calls: Sequence[ToolCall]) -> str:
    """Returns the result itself if all the calls gave the same, or else each call's arguments with its result."""
    rows = [{"arguments": each.arguments, "result": each.result or each.error} for each in calls]
    if len({each.result or each.error for each in calls}) == 1:
        return calls[0].result or calls[0].error
    return json.dumps({_KEY: rows}, ensure_ascii=False, default=str)


def result_for(cell: str, arguments: dict[str, Any]) -> str:
    """Returns the result of the first logged call that shares the most arguments. Any other cell is the result."""
    if _KEY not in cell[:30]:
        return cell

    def shared(row: dict[str, Any]) -> tuple[bool, int]:
        logged = row["arguments"]
        return logged == arguments, sum(logged.get(name) == value for name, value in arguments.items())

    try:
        return str(max(json.loads(cell)[_KEY], key=shared)["result"])
    except (ValueError, TypeError, KeyError, AttributeError):
        return cell
