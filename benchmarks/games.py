"""Builds a game for each seed, and prints the table of docs/game.md: python benchmarks/games.py FOLDER SEED..."""

import sys
from pathlib import Path

from seeded import run_seed

from trimwick.audit.game.world import CHECKS


def main(folder: Path, seeds: list[str]) -> None:
    games = [run_seed(["game", "new"], folder, seed) for seed in seeds]
    print("| Seed |", " | ".join(seeds), "|\n" + "|---" * (len(seeds) + 1) + "|")
    for name, title in CHECKS.items():
        print(f"| {title} |", " | ".join(f"{each[name]['rate']:.0%}" for each in games), "|")
    print("| Minutes |", " | ".join(f"{each['minutes']:.1f}" for each in games), "|")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
