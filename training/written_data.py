"""Reads the model-written rows in `training/data`."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_DATA = Path(__file__).parent / "data"


def table(pattern: str) -> Iterator[dict[str, str]]:
    """Yields the rows of the tab-separated files whose names match."""
    for path in sorted(_DATA.glob(pattern)):
        with path.open(encoding="utf-8") as file:
            yield from csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)


def rows(pattern: str) -> Iterator[dict[str, Any]]:
    """Yields the rows of the JSON Lines files whose names match."""
    for path in sorted(_DATA.glob(pattern)):
        yield from map(json.loads, path.read_text(encoding="utf-8").splitlines())
