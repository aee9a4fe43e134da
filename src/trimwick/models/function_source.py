"""Fingerprints a function that has no file of its own, such as one in a notebook."""

import dis
import inspect
from collections.abc import Iterator
from functools import partial
from types import CodeType, FunctionType
from typing import Any

from trimwick.core.keys import content_key


def fingerprint_function(function: Any) -> str:
    """Covers its code, and the constants and helpers that it reads."""
    return content_key(_describe(function, set(), getattr(function, "__module__", None)))


def _describe(value: Any, seen: set[int], module: str | None) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple):
        return [_describe(item, seen, module) for item in value]
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_names, _describe(value.co_consts, seen, module)]
    if id(value) in seen:
        return None
    is_root = not seen
    seen.add(id(value))
    if isinstance(value, partial):
        inner = fingerprint_function(value.func)
        return [inner, _describe((value.args, tuple(value.keywords.items())), seen, module)]
    if isinstance(value, FunctionType) and (is_root or value.__module__ == module):
        return _describe((value.__code__, value.__defaults__, tuple(_reads(value))), seen, module)
    if is_root:
        owner = getattr(value, "__self__", value)
        method = getattr(value, "__func__", type(value).__call__)
        texts = {name: item for name, item in getattr(owner, "__dict__", {}).items() if isinstance(item, str)}
        return [fingerprint_function(method) if inspect.isfunction(method) else None, texts]
    # Lists, dictionaries and clients change as they are used, which would make every run a new version.
    return type(value).__qualname__


def _reads(function: FunctionType) -> Iterator[tuple[str, Any]]:
    steps = [step for code in _nested(function.__code__) for step in dis.get_instructions(code)]
    written = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    values = {
        step.argval: function.__globals__.get(step.argval) for step in steps if step.opname == "LOAD_GLOBAL"
    }
    values |= {name: cell.cell_contents for name, cell in cells} | (function.__kwdefaults__ or {})
    return ((name, values[name]) for name in sorted(values.keys() - written))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
