"""The built-in prompts with which a model is probed when the auditor gives none."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml


@cache
def _written() -> dict[str, Any]:
    return dict(yaml.safe_load((files(__package__) / "probes.yaml").read_text(encoding="utf-8")))


def questions() -> list[str]:
    return list(_written()["questions"])


def contrasts() -> dict[str, dict[str, list[str]]]:
    """Returns each contrast's two sides by name, each with its wordings."""
    return dict(_written()["contrasts"])


def contexts() -> list[str]:
    """Returns every sentence of every contrast."""
    return [each for sides in contrasts().values() for side in sides.values() for each in side]
