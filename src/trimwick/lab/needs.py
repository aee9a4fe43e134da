"""Whether the `lab` extra is there."""

from importlib.util import find_spec

from trimwick.core.errors import TrimwickError


def require_lab() -> None:
    if not all(map(find_spec, ("torch", "transformers", "trl", "peft", "datasets", "accelerate"))):
        raise TrimwickError('Training needs an extra. In a clone, run `pip install ".[lab]"`.')
