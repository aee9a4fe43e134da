"""Keeps the fields of a reply that no reader knows, since the app may have shown any of them."""

import re
from collections.abc import Collection
from typing import Any

from trimwick.files.logs.types import Said
from trimwick.files.logs.values import dumped

Extras = tuple[tuple[str, str], ...]

_BOOKKEEPING = frozenset(
    {"id", "object", "type", "role", "from", "model", "provider", "status", "index", "created", "timestamp"}
    | {"usage", "usage_metadata", "response_metadata", "logprobs", "system_fingerprint", "service_tier"}
    | {"finish_reason", "native_finish_reason", "stop_reason", "stop_sequence", "incomplete_details"}
    | {"content_filter_results", "prompt_filter_results", "cache_control", "phase", "event.name"}
    | {"signature", "thoughtSignature", "encrypted_content"}
)
_BOOKKEEPING_NAME = re.compile(r".*(_ids?|Id|_at|_time|_ms|_tokens)|gen_ai\..*")


def unread_fields(record: dict[str, Any], read: Collection[str]) -> dict[str, Any]:
    """The fields that hold text, and are neither among those `read` nor known bookkeeping."""
    return {
        key: value
        for key, value in record.items()
        if key not in read
        and key not in _BOOKKEEPING
        and _has_text(value)
        and not _BOOKKEEPING_NAME.fullmatch(key)
    }


def unread(record: dict[str, Any], read: Collection[str]) -> Extras:
    return tuple((key, dumped(value)) for key, value in unread_fields(record, read).items())


def with_extras(messages: list[Said], extras: Extras) -> list[Said]:
    """Give the extras to the assistant's last message, or to a new one if it has none."""
    if not extras:
        return messages
    for at in reversed(range(len(messages))):
        if (said := messages[at]).role == "assistant":
            new = tuple(each for each in extras if each not in said.extras)
            return [*messages[:at], said._replace(extras=said.extras + new), *messages[at + 1 :]]
    return [*messages, Said("assistant", "", extras=extras)]


def _has_text(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_has_text, value.values()))
    return any(map(_has_text, value)) if isinstance(value, list) else isinstance(value, str) and value != ""
