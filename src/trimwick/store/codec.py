"""Converts questions, replies and verdicts to and from stored JSON, which leaves out fields at their default."""

from collections.abc import Callable, Iterable
from dataclasses import MISSING, asdict, fields
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any

from trimwick.core import quickjson
from trimwick.core.types import GuardCheck, Question, Reply, ToolCall, Verdict


def to_json(value: Any) -> str:
    return quickjson.dumps(value).decode()


@cache
def _defaults(kind: type) -> tuple[Callable[[Any], Any], list[tuple[str, Any]]]:
    defaults = [
        (f.name, f.default if f.default_factory is MISSING else f.default_factory()) for f in fields(kind)
    ]
    return attrgetter(*(name for name, _ in defaults)), defaults


def set_fields(item: Question | Reply | Verdict) -> dict[str, Any]:
    """Return the fields that differ from their defaults, ready to be written as JSON."""
    kind: type = type(item)
    values_of, defaults = _defaults(kind)
    found = {
        name: value
        for (name, default), value in zip(defaults, values_of(item), strict=False)
        if value != default
    }
    if "calls" in found:
        found["calls"] = list(map(asdict, found["calls"]))
    return found


def dump_all(items: Iterable[Reply | Verdict]) -> str:
    return to_json([set_fields(item) for item in items])


def dump_question(question: Question) -> str:
    return to_json(set_fields(question))


def load_replies(text: str) -> tuple[Reply, ...]:
    return tuple([reply_from(item) for item in quickjson.loads(text)])


def reply_from(item: dict[str, Any]) -> Reply:
    """Build a reply from its stored fields. This changes `item` in place."""
    if "checks" in item:
        item["checks"] = tuple(GuardCheck(*check) for check in item["checks"])
    if "calls" in item:
        item["calls"] = tuple(ToolCall(**call) for call in item["calls"])
    if "extras" in item:
        item["extras"] = tuple(map(tuple, item["extras"]))
    return Reply(**item)


def load_verdicts(text: str) -> list[Verdict]:
    return list(_load_verdicts(text))


@lru_cache(maxsize=1024)  # The rules give the same few verdicts again and again.
def _load_verdicts(text: str) -> list[Verdict]:
    return [Verdict(**item | {"unsure": tuple(item.get("unsure", ()))}) for item in quickjson.loads(text)]


def load_question(text: str) -> Question:
    return question_from(quickjson.loads(text))


def question_from(item: dict[str, Any]) -> Question:
    item = item | {"turns": tuple(item["turns"]), "answers": tuple(item.get("answers", ()))}
    return Question(**item)
