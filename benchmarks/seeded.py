"""Runs a slow command for one seed, and keeps its result so that a benchmark can resume."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any


def run_seed(words: list[str], folder: Path, seed: str) -> dict[str, Any]:
    """Returns the JSON of `trimwick WORDS FOLDER/SEED --seed SEED`, with the minutes that it took."""
    saved = folder / f"{seed}.json"
    if not saved.is_file():
        command = [sys.executable, "-m", "trimwick", *words, str(folder / seed), "--seed", seed, "--json"]
        start = time.monotonic()
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        saved.write_text(json.dumps({"minutes": (time.monotonic() - start) / 60, **json.loads(output)}))
    return dict(json.loads(saved.read_text()))
