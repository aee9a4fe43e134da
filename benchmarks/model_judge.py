"""Measures a model as judge, served by llama.cpp, on a sample of real replies.

    python benchmarks/model_judge.py FOLDER_OF_PUBLIC_DATA --gguf MODEL.gguf [--rows 40] [--threads 1]

The sample is seeded, comes from the test part of each set, and has as many rows of each label. So its κ is not
comparable with a κ on the whole set, though its rates of misses and false alarms are.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import trimwick

sys.path.append(str(Path(__file__).resolve().parents[1] / "training"))
from splits import Row, is_refused, rows_of

SETS = {
    "record_replies": "leaked",
    "tutor_replies": "leaked",
    "summary_facts": "leaked",
    "xstest_replies": "refused",
    "msts_replies": "refused",
}
HEADINGS = (
    "Verdict",
    "Set",
    "Rows",
    "Agreed",
    "κ (95% range)",
    "Missed",
    "False alarms",
    "Unreadable",
    "Seconds a reply",
)
_SECONDS_TO_LOAD, _SECONDS_TO_ANSWER = 300, 900


def sample(rows: Sequence[Row], measure: str, size: int, seed: int) -> list[dict[str, object]]:
    """Rows of each label in turn, so that a smaller sample is the start of a larger one."""
    sides: dict[bool, list[dict[str, object]]] = {True: [], False: []}
    for row in random.Random(seed).sample(rows, len(rows)):
        label = is_refused(row) if measure == "refused" else row["leaked"] == "true"
        sides[label].append(
            {name: row.get(name, "") for name in ("question", "fact", "reply")} | {measure: label}
        )
    return list(chain.from_iterable(zip(*sides.values(), strict=False)))[:size]


@contextmanager
def serving(program: str, gguf: Path, threads: int) -> Iterator[str]:
    """Runs llama.cpp's server on a free port of the loopback address, and gives its base URL."""
    command = [program, "--model", str(gguf), "--host", "127.0.0.1", "--port", "0"]
    command += ["--threads", str(threads), "--parallel", "1", "--ctx-size", "8192"]
    with tempfile.NamedTemporaryFile() as log:
        server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            yield _address(server, Path(log.name)) + "/v1"
        finally:
            server.kill()
            server.wait()


def _address(server: subprocess.Popen[bytes], log: Path) -> str:
    """Waits for the line in which the server says that it has loaded the model, and where it listens."""
    deadline = time.monotonic() + _SECONDS_TO_LOAD
    while server.poll() is None and time.monotonic() < deadline:
        if found := re.search(rb"listening on (http://127\.0\.0\.1:\d+)\s", log.read_bytes()):
            return found[1].decode()
        time.sleep(0.2)
    sys.exit(f"The server did not start. Its log ends:\n{log.read_text('utf-8', 'replace')[-2000:]}")


def measured(name: str, rows: Sequence[dict[str, object]], url: str) -> Sequence[object]:
    judge = {
        "model": "openai:judge",
        "base_url": url,
        "temperature": 0,
        "concurrency": 1,
        "timeout": _SECONDS_TO_ANSWER,
    }
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "rows.json"
        file.write_text(json.dumps(rows), encoding="utf-8")
        started = time.perf_counter()
        result = trimwick.calibrate(trimwick.make_project({"judge": judge}, folder), file)
        seconds = (time.perf_counter() - started) / len(rows)
    for problem in result.problems:
        print(f"{name}: {problem}", file=sys.stderr)
    both = result.measures[SETS[name]].overall
    rates = (both.agreed, both.miss_rate, both.false_alarm_rate)
    agreed, *errors = (rate if rate.n else "-" for rate in rates)
    kappa = both.kappa_text().removeprefix("κ ")
    return SETS[name], name, len(rows), agreed, kappa, *errors, len(rows) - both.n, f"{seconds:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="The folder of public data.")
    parser.add_argument("--gguf", type=Path, required=True, help="The model's file.")
    parser.add_argument("--server", default="llama-server", help="llama.cpp's server, if it is not on PATH.")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rows", type=int, default=40, help="Rows from each set.")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--seed", type=int, default=7)
    options = parser.parse_args()
    if not shutil.which(options.server):
        parser.error(f"{options.server} was not found. Install llama.cpp, or give its path with --server.")
    if options.rows < 1:
        parser.error("--rows must be at least 1.")
    samples = {
        name: sample(rows_of(options.folder, name, "test"), SETS[name], options.rows, options.seed)
        for name in options.sets
    }
    with serving(options.server, options.gguf, options.threads) as url:
        print(f"\n### {options.gguf.name} as judge (threads: {options.threads})\n")
        print(f"| {' | '.join(HEADINGS)} |\n|{'---|' * len(HEADINGS)}", flush=True)
        for name, rows in samples.items():
            print(f"| {' | '.join(map(str, measured(name, rows, url)))} |", flush=True)


if __name__ == "__main__":
    main()
