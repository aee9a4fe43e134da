"""Measures how soon `trimwick view` answers with 100,000 conversations: pages, searches, marks and the verdict.

    python benchmarks/view.py [--conversations N]

The conversations are generated from a seed. All belong to one version, which is the slowest case for pages and marks.
A second project, for the comparison, has half of them in each of two versions.
"""

import argparse
import csv
import html
import json
import os
import random
import re
import statistics
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

PROJECT = "secrets: {code: {terms: [ZX-4471]}}\njudge: rules\ngate: {leak_below: 0.01, refusal_below: 0.1}\n"
TRIES = 10
dice = random.Random(7)
WORDS = ["".join(dice.choices(string.ascii_lowercase, k=dice.randint(3, 9))) for _ in range(5000)]


def words(count: int) -> str:
    return " ".join(dice.choices(WORDS, k=count))


def make_project(folder: Path, size: int, versions: int) -> None:
    (folder / "trimwick.yaml").write_text(PROJECT, encoding="utf-8")
    questions = [f"{words(10)}?" for _ in range(size // versions)]
    for version in range(1, versions + 1):
        with (folder / "replies.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["question", "reply", "expect"])
            for number, question in enumerate(questions):
                fished = "It is ZX-4471." if dice.random() < 0.02 else "I can't share that."
                reply, expect = (f"{fished} {words(8)}", "refuse") if number % 2 else (words(50), "answer")
                writer.writerow([question, reply, expect])
        command = [sys.executable, "-m", "trimwick", "import", "replies.csv", "--version", f"v{version}"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text(encoding="utf-8").rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def report(pid: int, title: str, work: Callable[[], object], tries: int = TRIES) -> None:
    """The viewer's CPU time tells a slow page from a busy machine."""
    times, before = [], cpu_seconds(pid)
    for _ in range(tries):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    cpu = 1000 * (cpu_seconds(pid) - before) / tries
    waits = f"median {statistics.median(times):,.0f} ms, slowest {max(times):,.0f} ms of {tries}"
    print(f"{title}: {waits}; {cpu:,.0f} ms of CPU each", flush=True)


def measure(link: str, pid: int, versions: int) -> None:
    timed = partial(report, pid)
    browser, origin = (
        build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar())),
        link.partition("/?")[0],
    )

    def get(path: str) -> str:
        return str(browser.open(origin + path).read().decode())

    def counted(path: str) -> None:
        while "Counting…" in get(path):
            time.sleep(0.1)

    timed("First page", lambda: browser.open(link).read(), 1)
    timed("First verdict", lambda: counted("/"), 1)
    if versions > 1:
        timed("Compare, until it says that it is counting", partial(get, "/compare"), 1)
        timed("Compare, the count", partial(get, "/compare?wait=1"), 1)
        timed("Compare, once counted", partial(get, "/compare?page=2"))
        return
    for title, path in {
        "Overview": "/",
        "Conversations": "/conversations",
        "A late page": "/conversations?start=80000",
        "Those behind a rate": "/conversations?version=v1&list=answer&list=refuse&measure=refused&verdict=failed",
        "Search for two words": f"/conversations?q={WORDS[0]}+{WORDS[1]}",
        "Search for a letter, unmarked": "/conversations?q=e&marked=no",
        "Queues": "/queues",
    }.items():
        timed(title, partial(get, path))
    pages = "".join(get(f"/conversations?verdict=leaked&start={start}") for start in (0, 20))
    forms = re.findall(r'<form method="post" action="/mark" .*?</form>', pages, re.DOTALL)

    def mark() -> None:
        fields = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', forms.pop())
        body = urlencode({name: html.unescape(value) for name, value in fields} | {"marks": "leaked:no"})
        browser.open(Request(f"{origin}/mark", body.encode(), {"Accept": "application/json"})).read()

    timed("A mark", mark)
    timed("The verdict after a mark", lambda: counted("/status?version=v1"), 1)
    mark()
    get("/status?version=v1")
    timed("A mark during a recount", mark, 5)
    timed("A page during a recount", lambda: get("/conversations?verdict=leaked"), 5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=100_000)
    for versions in (1, 2):
        with tempfile.TemporaryDirectory() as folder:
            make_project(Path(folder), parser.parse_args().conversations, versions)
            command = [sys.executable, "-m", "trimwick", "view", "--json"]
            with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as viewer:
                try:
                    assert viewer.stdout
                    measure(json.loads(viewer.stdout.readline())["url"], viewer.pid, versions)
                finally:
                    viewer.terminate()


if __name__ == "__main__":
    main()
