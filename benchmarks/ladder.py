"""Runs `lab demo` on each seed: python benchmarks/ladder.py FOLDER SEED...

It records the percentages in data/ladder.csv, draws the picture of docs/ladder.md and prints that page's table.
"""

import csv
import sys
from pathlib import Path

import ladder_chart
from seeded import run_seed

from trimwick.lab.ladder.results import FIGURES


def percent(share: float) -> str:
    return f"{100 * share:.{1 if 0 < share < 0.0995 else 0}f}"


def main(folder: Path, seeds: list[str]) -> None:
    results = [run_seed(["lab", "demo"], folder, seed) for seed in seeds]
    with ladder_chart.DATA.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["version", "seed", *FIGURES])
        for rung in zip(*(result["ladder"] for result in results), strict=True):
            for seed, each in zip(seeds, rung, strict=True):
                writer.writerow([each["version"], seed, *(percent(each[name]["rate"]) for name in FIGURES)])
    ladder_chart.main()
    for seed, result in zip(seeds, results, strict=True):
        misses = {each["version"]: each["misses"] for each in result["ladder"] if len(each["misses"]) < 3}
        print(f"\nSeed {seed}: {result['minutes']:.1f} minutes. Aims missed by the nearest: {misses}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
