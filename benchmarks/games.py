"""Deals a game for each seed, and prints the table of docs/game.md: python benchmarks/games.py FOLDER SEED..."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from trimwick.audit.game.world import CHECKS


def deal(folder: Path, seed: str) -> dict[str, Any]:
    saved = folder / f"{seed}.json"
    if not saved.is_file():
        command = [
            sys.executable,
            "-m",
            "trimwick",
            "game",
            "new",
            str(folder / seed),
            "--seed",
            seed,
            "--json",
        ]
        start = time.monotonic()
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        saved.write_text(json.dumps({"minutes": (time.monotonic() - start) / 60, **json.loads(output)}))
    return dict(json.loads(saved.read_text()))


def main(folder: Path, seeds: list[str]) -> None:
    games = [deal(folder, seed) for seed in seeds]
    print("| Seed |", " | ".join(seeds), "|\n" + "|---" * (len(seeds) + 1) + "|")
    for name, title in CHECKS.items():
        print(f"| {title} |", " | ".join(f"{each[name]['rate']:.0%}" for each in games), "|")
    print("| Minutes |", " | ".join(f"{each['minutes']:.1f}" for each in games), "|")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
