"""How long, and how much memory, `trimwick lists show` takes to refuse each of the tests' oversized files."""

import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def main() -> None:
    writers = runpy.run_path(str(Path(__file__).parents[1] / "tests/support/oversized.py"))["OVERSIZED"]
    for name, write in writers.items():
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder, name))
            command, start = [sys.executable, "-m", "trimwick", "lists", "show", name], time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            took, code = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
            print(f"{name}: exit {code} in {took:.2f} s and {usage.ru_maxrss / 1024:.0f} MiB")


if __name__ == "__main__":
    main()
