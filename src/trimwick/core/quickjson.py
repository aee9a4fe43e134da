"""JSON by pydantic's parser, which is several times quicker; and by Python's for what that refuses.

That is half a surrogate pair, which a reply cut off inside an emoji can hold, and deep nesting.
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
