"""Finds models, judges and engines by entry point. The built-in ones register as any other package's."""

from __future__ import annotations

from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import TYPE_CHECKING, Any, Literal

from trimwick.core.errors import require_known
from trimwick.core.protocols import Judge, Model

if TYPE_CHECKING:
    from trimwick.config.setup import JudgeSetup, Setup

Group = Literal["models", "judges", "engines"]


@cache
def _installed(group: Group) -> EntryPoints:
    return entry_points(group=f"trimwick.{group}")


def plugin_names(group: Group) -> list[str]:
    return sorted(_installed(group).names)


def load_plugin(group: Group, name: str) -> Any:
    require_known(group.removesuffix("s"), [name], plugin_names(group))
    return _installed(group)[name].load()


def build_model(setup: Setup) -> Model:
    if setup.settings.kind not in (kinds := plugin_names("models")):
        raise setup.error(
            "model", f"a model's name starts with one of {', '.join(f'`{kind}:`' for kind in kinds)}."
        )
    model: Model = load_plugin("models", setup.settings.kind)(setup)
    return model


def build_judge(setup: JudgeSetup) -> Judge:
    name = setup.settings.name
    if name not in (known := plugin_names("judges")):
        raise setup.project.error(
            setup.keys, f"there is no judge named {name!r}. Choose from: {', '.join(known)}."
        )
    judge: Judge = load_plugin("judges", name)(setup)
    return judge
