"""Finds what is installed: models, judges and engines by entry point, and optional extras."""

from __future__ import annotations

from functools import cache
from importlib.metadata import EntryPoints, entry_points
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal

from trimwick.core.errors import TrimwickError, require_known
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


Extra = Literal["local", "lab", "web", "ray"]
_EXTRAS = {
    "local": ("A local model", ("torch", "transformers", "anyascii")),
    "lab": ("Training", ("torch", "transformers", "trl", "peft", "datasets", "accelerate", "sparsify")),
    "web": ("The web app", ("fastapi", "uvicorn", "argon2", "python_multipart")),
    "ray": ("--engine ray", ("ray",)),
}


def how_to_install(name: Extra) -> str:
    return f'Install trimwick again with it, as in `pip install ".[{name}]"` in a clone.'


def has_extra(name: Extra) -> bool:
    return all(map(find_spec, _EXTRAS[name][1]))


def require_extra(name: Extra) -> None:
    if not has_extra(name):
        raise TrimwickError(f"{_EXTRAS[name][0]} needs an extra. {how_to_install(name)}")
