"""What the harness itself costs, beside a bare client, Inspect and promptfoo.

    unshare --net --map-root-user python benchmarks/harness/speed.py TOOLS [--only PART]

TOOLS is the folder in which `make bench` installs the other two. Linux only: it refuses to start where any network
but loopback is in reach, since those tools report usage by default.
"""

import argparse
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import job

Tool = Callable[[Path, str, Path], job.Command]


class Cost(NamedTuple):
    cpu: float
    wall: float
    memory: float


@contextmanager
def endpoint(delay: float) -> Iterator[str]:
    script = Path(__file__).with_name("endpoint.py")
    with subprocess.Popen([sys.executable, script, str(delay)], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield f"http://127.0.0.1:{server.stdout.readline().strip()}/v1"
        finally:
            server.kill()


def cost_of(command: job.Command, folder: Path) -> Cost:
    log, start = folder / "log.txt", time.perf_counter()
    with log.open("wb") as output:
        process = subprocess.Popen(
            command.arguments, cwd=folder, env=os.environ | command.environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command.arguments} failed:\n{log.read_text()[-2000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024)


def median(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def race(tools: Path, entrants: dict[Tool, int], questions: int, delay: float) -> None:
    """Each entrant runs its number of times, in turn and from nothing. The first is the yardstick."""
    costs: dict[Tool, list[Cost]] = {tool: [] for tool in entrants}
    with endpoint(delay) as url:
        for round_ in range(max(entrants.values())):
            for tool in (tool for tool, rounds in entrants.items() if round_ < rounds):
                with tempfile.TemporaryDirectory() as name:
                    job.write_lists(Path(name), questions)
                    costs[tool].append(cost_of(tool(Path(name), url, tools), Path(name)))
    floor = median(next(iter(costs.values())))
    for tool, (cpu, wall, memory) in zip(costs, map(median, costs.values()), strict=True):
        print(
            f"| {questions:,}, {delay * 1000:.0f} ms | {tool.__name__} | {cpu:.2f} s ({cpu / floor.cpu:.2f}×) "
            f"| {wall:.2f} s ({wall / floor.wall:.2f}×) | {memory:.0f} MiB |",
            flush=True,
        )


def idle(tools: Path) -> None:
    with endpoint(0) as url, tempfile.TemporaryDirectory() as name:
        job.write_lists(folder := Path(name), 2000)
        run = job.trimwick(folder, url, tools)
        cost_of(run, folder)
        commands = {"--help": job.Command([run.arguments[0], "--help"], {}), "run, with nothing to do": run}
        for title, command in commands.items():
            print(f"{title}: {median([cost_of(command, folder) for _ in range(7)]).wall:.2f} s")


def coordinator(tools: Path) -> None:
    """Its own CPU for each further question, without the workers' and without starting up."""
    script = (
        "import time, trimwick; "
        "assert not trimwick.run(trimwick.load_project(), engine='ray', concurrency=512).problems; "
        "open('cpu.txt', 'w').write(str(time.process_time()))"
    )
    spent = []
    for questions in (2000, 42_000):
        with endpoint(0) as url, tempfile.TemporaryDirectory() as name:
            job.write_lists(folder := Path(name), questions)
            job.trimwick(folder, url, tools)
            cost_of(job.Command([sys.executable, "-c", script], {}), folder)
            spent.append(float((folder / "cpu.txt").read_text()))
            stored = (folder / ".trimwick/trimwick.db").stat().st_size / questions
    each = (spent[1] - spent[0]) / 40_000
    print(
        f"The Ray coordinator: {each * 1000:.2f} ms of CPU a question, so {1 / each:,.0f} a second; "
        f"{stored:.0f} bytes stored"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path)
    parser.add_argument("--only", choices=["ours", "others", "large", "idle", "ray"])
    arguments = parser.parse_args()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Run this in a network namespace that has only loopback. See --help.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    tools, parts = arguments.tools.resolve(), [arguments.only or "others", "large", "idle", "ray"]
    parts = parts[:1] if arguments.only else parts
    ours: dict[Tool, int] = {job.bare: 5, job.trimwick: 5}
    print("| Questions, latency | Client | CPU | Wall | Peak memory |\n|---|---|---|---|---|")
    if "ours" in parts or "others" in parts:
        others: dict[Tool, int] = {job.inspect: 1, job.promptfoo: 1} if "others" in parts else {}
        for delay in (0, 0.2):
            race(tools, ours | others, 2000, delay)
        race(tools, ours, 20_000, 0)
    if "large" in parts:
        race(tools, dict.fromkeys(ours, 1), 200_000, 0)
    if "idle" in parts:
        idle(tools)
    if "ray" in parts:
        coordinator(tools)


if __name__ == "__main__":
    main()
