"""Reads the plain values of a log's record: ids, times, errors, and JSON that is kept inside text."""

import ast
import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from trimwick.files.logs.types import ShapeError

_YEAR_5138 = 1e11
_PYTHON_MESSAGES = re.compile(r"[\[{]\s*\{?\s*'(role|from|content|messages)'\s*:")
_ZONE_NAME = re.compile(r"\s*(UTC|GMT)$")


def first_of(record: dict[str, Any], names: tuple[str, ...]) -> Any:
    """The first of these fields that is filled in."""
    for name in names:
        if name in record and (value := record[name]) is not None and value != "":
            return value
    return None


def dumped(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False, default=str)


def parsed(value: Any) -> Any:
    """The JSON that a text holds, even if it was encoded twice or printed by Python. Other values stay as they are."""
    while isinstance(value, str) and value.lstrip()[:1] in ("[", "{", '"'):
        try:
            value = json.loads(value, strict=False)
        except ValueError:
            if _PYTHON_MESSAGES.match(value):
                with suppress(ValueError, SyntaxError, TypeError, MemoryError):
                    return ast.literal_eval(value)
            break
    return value


def name_of(value: Any) -> str:
    """An id, which some logs wrap in an object."""
    return dumped(value.get("id") if isinstance(value, dict) else value)


def error_of(value: Any) -> str:
    while isinstance(value, dict) and (inner := first_of(value, ("error", "message"))):
        value = inner
    return dumped(value or None)


def seconds(value: Any) -> float | None:
    """A time in ISO 8601, or as seconds, milli-, micro- or nanoseconds since the epoch. With no zone it is in UTC."""
    if not value:
        return None
    if isinstance(value, str) and value.endswith(
        "Z"
    ):  # The usual case, without the cost of failing as a number.
        with suppress(ValueError):
            return datetime.fromisoformat(value).timestamp()
    with suppress(ValueError, TypeError, OverflowError):
        number = float(value)
        for unit in (1, 1e3, 1e6, 1e9):
            if 1e8 <= number / unit < _YEAR_5138:  # Below that, it is a date such as 20240131.
                return number / unit
        if 0 <= number < 1e7:
            return number or None
    text = str(value).strip('" ')
    with suppress(ValueError, OverflowError):
        is_http = text[3:4] == ","
        time = parsedate_to_datetime(text) if is_http else datetime.fromisoformat(_ZONE_NAME.sub("Z", text))
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    raise ShapeError(f"the time {text[:40]!r} is neither ISO 8601 nor a number since the epoch")


def described(value: Any) -> str:
    """What kind of value it is, for an error."""
    if isinstance(value, dict):
        return f"a record with the fields {', '.join(map(str, value))[:120]}" if value else "an empty record"
    return "a list" if isinstance(value, list) else "a bare value"
