"""Reads and writes the file in a trained model's folder that says where its weights came from."""

import json
from pathlib import Path
from typing import Any

from trimwick.core.textfile import write_text

_FILE = "trimwick-training.json"
_FORMAT = 1


def write_lineage(folder: Path, record: dict[str, Any]) -> None:
    write_text(folder / _FILE, json.dumps({"format": _FORMAT, **record}, indent=1))


def read_lineage(folder: Path) -> dict[str, Any]:
    """Return the record, which is empty if the lab did not make the model."""
    try:
        record = dict(json.loads((folder / _FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
    return record if record.get("format") == _FORMAT else {}
