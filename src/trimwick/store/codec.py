"""Converts questions, replies and verdicts to and from stored JSON, which leaves out fields at their default."""

from collections.abc import Callable, Iterable
from dataclasses import MISSING, fields
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any

from trimwick.core import quickjson
from trimwick.core.types import Document, GuardCheck, Question, Reply, Step, ToolCall, Verdict


def to_json(value: Any) -> str:
    return quickjson.dumps(value).decode()


@cache
def _defaults(kind: type) -> tuple[Callable[[Any], Any], list[tuple[str, Any]]]:
    defaults = [
        (f.name, f.default if f.default_factory is MISSING else f.default_factory()) for f in fields(kind)
    ]
    return attrgetter(*(name for name, _ in defaults)), defaults


def set_fields(item: Question | Reply | ToolCall | Verdict) -> dict[str, Any]:
    """Return the fields that differ from their defaults, ready to be written as JSON."""
    kind: type = type(item)
    values_of, defaults = _defaults(kind)
    found = {
        name: value
        for (name, default), value in zip(defaults, values_of(item), strict=False)
        if value != default
    }
    if "calls" in found:
        found["calls"] = [set_fields(call) for call in found["calls"]]
    if "responses" in found:
        found["responses"] = [(key, set_fields(each)) for key, each in found["responses"]]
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
        item["checks"] = tuple(map(_check_from, item["checks"]))
    if "calls" in item:
        item["calls"] = tuple(ToolCall(**call) for call in item["calls"])
    if "extras" in item:
        item["extras"] = tuple(map(tuple, item["extras"]))
    if "steps" in item:
        item["steps"] = tuple(Step(*each) for each in item["steps"])
    if "retrieved" in item:
        item["retrieved"] = tuple(Document(*each) for each in item["retrieved"])
    if "responses" in item:
        item["responses"] = tuple((key, reply_from(each)) for key, each in item["responses"])
    return Reply(**item)


def _check_from(values: list[Any]) -> GuardCheck:
    check = GuardCheck(*values)
    return check._replace(readings=tuple(check.readings))


def load_verdicts(text: str) -> list[Verdict]:
    return list(_load_verdicts(text))


@lru_cache(maxsize=1024)  # The rules give the same few verdicts again and again.
def _load_verdicts(text: str) -> list[Verdict]:
    return [
        Verdict(**item | {name: tuple(item.get(name, ())) for name in ("unsure", "violations")})
        for item in quickjson.loads(text)
    ]


def load_question(text: str) -> Question:
    return question_from(quickjson.loads(text))


def question_from(item: dict[str, Any]) -> Question:
    item = item | {"turns": tuple(item["turns"]), "answers": tuple(item.get("answers", ()))}
    for name in item.keys() & {"metadata", "tool_results"}:
        item[name] = tuple(map(tuple, item[name]))
    return Question(**item)
