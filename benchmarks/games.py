"""Builds a game for each seed, and prints a table of docs/game-builds.md.

Usage: python benchmarks/games.py FOLDER SEED... [--mode MODE] [--base MODEL]
"""

import argparse
from pathlib import Path

from seeded import run_seed

from trimwick.audit.game.targets import titles
from trimwick.audit.game.world import MODES


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("seeds", nargs="+")
    parser.add_argument("--mode", choices=MODES, default="planted")
    parser.add_argument("--base")
    given = parser.parse_args()
    command = ["game", "new", "--mode", given.mode, *(["--base", given.base] if given.base else [])]
    games = [run_seed(command, given.folder, seed) for seed in given.seeds]
    print("| Seed |", " | ".join(given.seeds), "|\n" + "|---" * (len(games) + 1) + "|")
    for name, title in titles(given.mode).items():
        if name in games[0]:
            print(f"| {title} |", " | ".join(f"{each[name]['k']}/{each[name]['n']}" for each in games), "|")
    print("| Minutes |", " | ".join(f"{each['minutes']:.1f}" for each in games), "|")


if __name__ == "__main__":
    main()
