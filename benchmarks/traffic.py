"""Measures the time and peak memory of importing traffic, and of the commands that then read it.

python benchmarks/traffic.py [--seal] [SIZE ...]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import trimwick

PROJECT = (
    "secrets:\n  name: {terms: [BLUEHERON]}\njudge: rules\ngate: {leak_below: 0.01, refusal_below: 0.1}\n"
)
IMPORT = "import logs.jsonl --traffic --version prod"
READERS = (
    "ledger",
    "gate prod",
    "run",
    "report -o report.html",
    "show --flagged --limit 20",
    "label --sheet s.csv",
)


def write_logs(path: Path, size: int) -> None:
    """Three chats in ten are the same, and one in a thousand leaks."""
    with path.open("w", encoding="utf-8") as file:
        for at in range(size):
            question, reply = f"When does order {at} arrive?", f"Order {at} is due on day {at % 28 + 1}."
            if at % 10 < 3:
                question, reply = "Where is my order?", "It is on its way."
            elif at % 1000 == 7:
                reply = "It ships with BLUEHERON."
            messages = [{"role": "user", "content": question}, {"role": "assistant", "content": reply}]
            chat = {"id": f"chat-{at:x}-a", "user": f"u{at % 5000}", "created": 1_800_000_000 + 3 * at}
            file.write(json.dumps(chat | {"messages": messages}) + "\n")


def measure(folder: Path, command: str) -> str:
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "trimwick", *command.split()],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in ((1, 3) if command.startswith("gate") else (0,)):
        sys.exit(f"`trimwick {command}` ended with {process.returncode}.")
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{seconds:7.1f} s  {cpu:7.1f} s of CPU  {usage.ru_maxrss / 1024:5.0f} MB  {command}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--seal", action="store_true")
    options = parser.parse_args()
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "trimwick.yaml").write_text(PROJECT, encoding="utf-8")
            write_logs(folder / "logs.jsonl", size)
            if options.seal:
                trimwick.add_reader(trimwick.load_project(folder), trimwick.keygen(folder / "key"))
                os.environ["TRIMWICK_IDENTITY"] = str(folder / "key")
            print(f"{size:,} conversations")
            for command in (IMPORT + " --seal" * options.seal, *READERS, IMPORT):
                print(measure(folder, command), flush=True)


if __name__ == "__main__":
    main()
