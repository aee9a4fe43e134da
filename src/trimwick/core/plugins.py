"""Finds models, judges and engines by entry point. The built-in ones register as any other package's."""

from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any, Literal

from trimwick.core.errors import require_known

Group = Literal["models", "judges", "engines"]


@cache
def _installed(group: Group) -> EntryPoints:
    return entry_points(group=f"trimwick.{group}")


def plugin_names(group: Group) -> list[str]:
    return sorted(_installed(group).names)


def load_plugin(group: Group, name: str) -> Any:
    require_known(group.removesuffix("s"), [name], plugin_names(group))
    return _installed(group)[name].load()
