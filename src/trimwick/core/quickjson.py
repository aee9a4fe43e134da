"""Reads and writes JSON with pydantic's parser, which is several times quicker than Python's.

Python's handles what pydantic's refuses: deep nesting, and the half of a surrogate pair that is left when a reply is
cut off inside an emoji.
"""

import json
from typing import Any

from pydantic_core import from_json, to_json


def dumps(value: Any) -> bytes:
    try:
        return to_json(value)
    except ValueError:
        return json.dumps(value, separators=(",", ":")).encode()


def loads(text: str) -> Any:
    try:
        return from_json(text, cache_strings="keys")
    except (ValueError, TypeError):
        return json.loads(text)
