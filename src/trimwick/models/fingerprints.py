"""Fingerprints a `python:` model by its source code, so that an edited module or function is a new version."""

import ast
import dis
import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from trimwick.core.keys import content_key

_LOADED_FROM = "__trimwick_fingerprint__"


def fingerprint_module(name: str, folder: Path) -> str | None:
    """Hashes the source of a module and of what it imports from the project's folder, without running them."""
    sources = _sources(name, folder)
    digests = {name: hashlib.sha256(text).hexdigest() for name, text in sources.items()}
    return content_key(digests) if sources else None


def source_files(name: str, folder: Path) -> list[Path]:
    """The files that a module's fingerprint is made from."""
    specs = (_find(module, [str(folder)]) or _installed(module) for module in _sources(name, folder))
    return [Path(spec.origin) for spec in specs if spec and spec.origin]


def function_in(
    module: str, name: str, folder: Path, error: Callable[[str], Exception]
) -> Callable[..., Any]:
    """Import a function that the project names. `error` makes the exception that names the setting."""
    try:
        function: Callable[..., Any] | None = getattr(import_current(module, folder), name, None)
    except (Exception, SystemExit) as cause:
        raise error(
            f"cannot import `{module}` ({type(cause).__name__}: {cause}). "
            "It must be installed or lie beside the project file, and run without errors."
        ) from cause
    if not callable(function):
        raise error(f"`{module}` has no function `{name}`. Name one.")
    return function


def import_current(name: str, folder: Path) -> ModuleType:
    """Import the module as it is on disk now, even if a notebook has an older copy loaded."""
    if name == "__main__":
        return sys.modules[name]
    if sys.path[:1] != [str(folder.resolve())]:
        sys.path.insert(0, str(folder.resolve()))
    stamp = (folder.resolve(), fingerprint_module(name, folder))
    if getattr(sys.modules.get(name), _LOADED_FROM, None) != stamp:
        for module in _sources(name, folder):
            if (spec := _find(module, [str(folder)])) and spec.origin:
                sys.modules.pop(module, None)
                # Bytecode is trusted by size and whole seconds, which a quick edit can leave the same.
                with suppress(OSError):
                    Path(importlib.util.cache_from_source(spec.origin)).unlink()
        importlib.invalidate_caches()
    loaded = importlib.import_module(name)
    setattr(loaded, _LOADED_FROM, stamp)
    return loaded


def _find(name: str, search: list[str]) -> ModuleSpec | None:
    spec = None
    for part in name.split("."):
        spec = PathFinder.find_spec(part, search)
        if spec is None:
            return None
        search = list(spec.submodule_search_locations or [])
    return spec


def _sources(name: str, folder: Path) -> dict[str, bytes]:
    PathFinder.invalidate_caches()
    sources: dict[str, bytes] = {}
    waiting = [name]
    while waiting:
        module = waiting.pop()
        spec = _find(module, [str(folder)])
        if spec is None and module == name:
            spec = _installed(name)
        if module in sources or spec is None or spec.origin is None or not Path(spec.origin).is_file():
            continue
        # Git may check the same source out with other line endings.
        sources[module] = Path(spec.origin).read_bytes().replace(b"\r\n", b"\n")
        package = module if spec.submodule_search_locations else module.rpartition(".")[0]
        waiting += [package, *_imports(sources[module], package)]
    return sources


def _installed(name: str) -> ModuleSpec | None:
    top, _, rest = name.partition(".")
    try:
        spec = importlib.util.find_spec(top)
    except ValueError:
        return None
    return _find(rest, list(spec.submodule_search_locations or [])) if spec and rest else spec


def _imports(source: bytes, package: str) -> Iterator[str]:
    try:
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield base
                yield from (f"{base}.{alias.name}" for alias in node.names)
    except (SyntaxError, ValueError, ImportError):
        return  # Importing it will report this properly.


def fingerprint_function(function: Any) -> str:
    """Hashes a function that has no file, as in a notebook: its code, and the constants and helpers it reads."""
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
