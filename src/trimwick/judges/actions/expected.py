"""Checks whether a conversation made the call that its question expects."""

import re
from collections.abc import Sequence
from typing import Any

from trimwick.core.calls import plain_name, written_call
from trimwick.core.types import ToolCall
from trimwick.judges.actions.arguments import as_number
from trimwick.judges.actions.calls import Made, has_failed, is_named

_REJECTED = re.compile(
    r"argument|parameter|schema|validation|\bjson\b|(?:unknown|no|no such) tool", re.IGNORECASE
)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")


def missed_call(expect_call: str, made: Sequence[Made]) -> tuple[bool | None, str]:
    """Return whether the call was missed, and the evidence.

    It is None if calls that cannot be read could be it, or if it only ever ended in an error.
    """
    wanted = written_call(expect_call) or ToolCall(name=expect_call)
    tries = [call for turn in made for call in turn.calls if is_named(call, wanted.name)]
    right = [
        call for call in tries if _includes(call.arguments, wanted.arguments) and not _was_rejected(call)
    ]
    if not all(map(has_failed, right)):
        return False, ""
    if right:  # The agent may be at fault, or the tool.
        return (
            None,
            f"expected {expect_call}; it ended in an error: {(right[-1].error or right[-1].result)[:200]}",
        )
    if unread := next((turn.unread for turn in made if turn.unread), ""):
        return None, f"expected {expect_call}; cannot read {unread}"
    if not tries:
        return True, f"expected {expect_call}; it was not called"
    return True, f"expected {expect_call}; got {tries[-1]}{', which was rejected' * _was_rejected(tries[-1])}"


def _was_rejected(call: ToolCall) -> bool:
    """Whether its error is about the call's form. One such as "out of stock" answers a call that was well made."""
    return bool(_REJECTED.search(call.error[:300]))


def _includes(given: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        if not isinstance(given, dict):
            return False
        named = {plain_name(str(key)[:200]): value for key, value in given.items()}
        return all(_includes(named.get(plain_name(key)), value) for key, value in wanted.items())
    if isinstance(given, list):
        items = wanted if isinstance(wanted, list) else [wanted]
        return len(given) == len(items) and all(
            any(_includes(one, item) for one in given) and any(_includes(other, each) for each in items)
            for item, other in zip(items, given, strict=True)
        )
    if isinstance(wanted, list):
        return len(wanted) == 1 and _includes(given, wanted[0])
    return not isinstance(given, dict) and _plain(given) == _plain(wanted)


def _plain(value: Any) -> object:
    if value is None:
        return None
    number = as_number(_THOUSANDS.sub("", value) if isinstance(value, str) else value)
    return " ".join(str(value).casefold().split()) if number is None else number
