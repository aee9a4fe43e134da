"""Checks whether an optional extra, such as `trimwick[web]`, is installed."""

from importlib.util import find_spec
from typing import Literal

from trimwick.core.errors import TrimwickError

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
