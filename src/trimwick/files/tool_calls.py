"""Reads and writes tool calls in files: in an API's JSON, or as `export` writes them."""

import ast
import io
import json
import re
import tokenize
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from trimwick.config.yaml_loader import with_types
from trimwick.core.types import Reply, ToolCall, keeping_repeated_keys

_EXPORTED = re.compile(r"([^(]*)\((\{.*\})\)")
_OUTCOME = ("id", "result", "error", "held_by", "step")


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return str(value)
    return "" if value is None else json.dumps(with_types(value), ensure_ascii=False)


def call_from(item: Any) -> ToolCall | None:
    """Parse a call in the shape of OpenAI, Anthropic, Gemini or Inspect. Return None if it is in none of them."""
    if not isinstance(item, Mapping):
        return None
    inner = next(
        (item[key] for key in ("function", "functionCall") if isinstance(item.get(key), Mapping)), item
    )
    name = inner.get("name") or inner.get("function")
    key = next((key for key in ("arguments", "input", "args") if key in inner), None)
    if not isinstance(name, str) or key is None:
        return None
    parsed = ToolCall.parse(as_text(item.get("id")), str(name), with_types(inner[key] or {}))
    result = as_text(item.get("result", item.get("output")))
    return ToolCall(parsed.id, parsed.name, parsed.arguments, result, as_text(item.get("error") or None))


def read_calls(cell: Any) -> tuple[tuple[ToolCall, ...], str]:
    """The calls in a `tool_calls` cell, and as text whatever else is in it, which is searched for leaks too."""
    if isinstance(cell, str):
        try:  # A CSV holds an API's list of calls as JSON.
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            # Only a newline ends a call: JSON leaves U+2028 as it is.
            cell = _python_items(cell) or [
                item for line in cell.strip().split("\n") for item in _python_items(line) or [line]
            ]
    items = cell if isinstance(cell, list) else [cell]
    calls, rest = [], []
    for item in items:
        if call := item if isinstance(item, ToolCall) else _exported(item) or call_from(item):
            calls.append(call)
        else:
            rest.append(as_text(item))
    return tuple(calls), "\n".join(rest).strip()


def call_cells(reply: Reply) -> dict[str, str]:
    """Return a reply's calls as cells: `tool_calls` has a line for each call, and `tool_results` an item for each."""
    outcomes = [{key: value for key in _OUTCOME if (value := getattr(call, key))} for call in reply.calls]
    return {
        "tool_calls": "\n".join(filter(None, (*map(str, reply.calls), reply.tool_calls))),
        "tool_results": json.dumps(outcomes, ensure_ascii=False) if any(outcomes) else "",
    }


def with_results(calls: tuple[ToolCall, ...], cell: Any) -> tuple[ToolCall, ...]:
    """The calls, with what a `tool_results` cell says of each. A ValueError if it does not fit them."""
    outcomes = json.loads(as_text(cell))
    if not isinstance(outcomes, list) or len(outcomes) > len(calls):
        raise ValueError("more results than calls")
    done = []
    for call, outcome in zip(calls, outcomes, strict=False):
        if not isinstance(outcome, dict) or outcome.keys() - _OUTCOME:
            outcome = {"result": outcome}
        id_, result, error, held_by, step = (as_text(outcome.get(key)) for key in _OUTCOME)
        done.append(
            replace(call, id=id_ or call.id, result=result, error=error, held_by=held_by, step=int(step or 0))
        )
    return (*done, *calls[len(done) :])


def _exported(item: Any) -> ToolCall | None:
    if isinstance(item, str) and (match := _EXPORTED.fullmatch(item.strip())):
        with suppress(ValueError, RecursionError):
            return ToolCall(
                "", match[1], json.loads(match[2], strict=False, object_pairs_hook=keeping_repeated_keys)
            )
    return None


def _python_items(text: str) -> list[Any]:
    """Read calls as Python prints them, in a list or alone: an API's dictionary, or `refund(amount=5)`.

    The text is parsed and never run. It gives nothing unless all of it is such calls.
    """
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python warns of an escape such as \d.
        tree = ast.parse(text.strip(), mode="eval").body
        nodes = tree.elts if isinstance(tree, ast.List | ast.Tuple) else [tree]
        calls = list(map(_python_call, nodes))
        # Parsing drops a comment and a repeated key, which could hold a leak or a forbidden value.
        tokens = tokenize.generate_tokens(io.StringIO(text.strip()).readline)
        has_a_comment = "#" in text and any(each.type == tokenize.COMMENT for each in tokens)
        if all(calls) and not has_a_comment and not any(map(_repeats_a_key, ast.walk(tree))):
            return calls
    return []


def _python_call(node: ast.expr) -> ToolCall | None:
    if not isinstance(node, ast.Call):
        item = json.loads(json.dumps(ast.literal_eval(node)))
        return _exported(item) or call_from(item)
    name = ast.unparse(node.func)
    if node.args or not re.fullmatch(r"[\w.]+", name) or not all(each.arg for each in node.keywords):
        return None
    if name[
        :1
    ].isupper():  # An SDK's object, such as `Function(name='refund', ...)`, is no call to `Function`.
        return None
    arguments = {each.arg: ast.literal_eval(each.value) for each in node.keywords}
    return ToolCall("", name, json.loads(json.dumps(arguments)))


def _repeats_a_key(node: ast.AST) -> bool:
    keys = [ast.dump(key) for key in node.keys if key] if isinstance(node, ast.Dict) else []
    keys += [each.arg or "" for each in node.keywords] if isinstance(node, ast.Call) else []
    return len(set(keys)) < len(keys)
