"""Finds open copies of words that were just sealed."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_SKIPPED = {".git", ".venv", "node_modules", "__pycache__"}
_MOST_BYTES, _MOST_FILES, _MOST_TEXTS = 32 * 2**20, 5000, 500


def files_holding(folder: Path, texts: Sequence[str], shortest: int = 12) -> list[str]:
    """A quick look for exact copies, in files of a modest size. It cannot show that there are none."""
    telling = [text for text in texts if len(text) >= shortest]
    sample = telling[:: len(telling) // _MOST_TEXTS + 1]
    needles = {form.encode(errors="replace") for text in sample for form in (text, json.dumps(text)[1:-1])}
    paths: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _SKIPPED and len(paths) < _MOST_FILES]
        paths += [Path(parent, name) for name in names if not name.endswith((".age", ".safetensors"))]
    found = []
    for path in paths[:_MOST_FILES] if needles else ():
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= _MOST_BYTES:
                content = path.read_bytes()
                found += [path.relative_to(folder).as_posix()] * any(needle in content for needle in needles)
    return sorted(found)
