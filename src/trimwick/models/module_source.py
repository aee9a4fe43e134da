"""Finds and loads a module by its source, so that an edited module is a new version."""

import ast
import hashlib
import importlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from trimwick.core.keys import content_key

_LOADED_FROM = "__trimwick_fingerprint__"


def fingerprint_module(name: str, folder: Path) -> str | None:
    """Covers the module and what it imports from the project's folder. Runs none of them."""
    sources = _sources(name, folder)
    digests = {name: hashlib.sha256(text).hexdigest() for name, text in sources.items()}
    return content_key(digests) if sources else None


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
