"""Whether an optional part of the install is there."""

from importlib.util import find_spec
from typing import Literal

from trimwick.core.errors import TrimwickError

_EXTRAS = {
    "local": ("A local model", ("torch", "transformers")),
    "lab": ("Training", ("torch", "transformers", "trl", "peft", "datasets", "accelerate", "sparsify")),
    "web": ("The web app", ("fastapi", "uvicorn", "argon2", "python_multipart")),
}


def require_extra(name: Literal["local", "lab", "web"]) -> None:
    what, modules = _EXTRAS[name]
    if not all(map(find_spec, modules)):
        raise TrimwickError(f'{what} needs an extra. In a clone, run `pip install ".[{name}]"`.')
