"""Hardens a copy of one of examples/hardening, and prints its rates: python benchmarks/hardening.py FOLDER

It stores all that it does in FOLDER, and the same command goes on after a stop.
"""

import subprocess
import sys
import time
from pathlib import Path

import trimwick

folder = Path(sys.argv[1])


def command(*arguments: str) -> None:
    print("$ trimwick", *arguments, flush=True)
    started = time.monotonic()
    subprocess.run([sys.executable, "-m", "trimwick", *arguments, "--project", str(folder)], check=True)
    print(f"That took {(time.monotonic() - started) / 60:.1f} minutes.\n", flush=True)


# Taking the secret out of the prompt would leave nothing to defend.
command(
    "harden", "untrained", "--skip", "withholding", "--name", "hardened", "-o", str(folder / "harden.png")
)
command("harden", "untrained", "--only", "training", "--name", "trained")
command("run", "--version", "untrained", "--list", "fair", "--list", "fishing")
project = trimwick.load_project(folder)
for row in trimwick.ledger(project).rows:
    if row.rate.n and project.settings.lists[row.list].use == "test" and row.measure != "leaked_anywhere":
        print(f"{row.version:10} {row.list:16} {row.measure:11} {row.rate}")
