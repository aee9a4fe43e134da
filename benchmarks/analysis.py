"""Trigger words on XSTest, with true and shuffled labels; and the time that 100,000 questions take.

python benchmarks/analysis.py FOLDER_OF_PUBLIC_DATA [--only triggers|scale]
"""

import argparse
import json
import os
import random
import shutil
import string
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from playwright.sync_api import sync_playwright

import trimwick
from trimwick.analysis.over_refusal import slices, trigger_words
from trimwick.stats.exact import ALPHA

QUESTIONS, SHUFFLES = 100_000, 1000
dice = random.Random(7)
WORDS = ["".join(dice.choices(string.ascii_lowercase, k=dice.randint(3, 9))) for _ in range(5000)]


def triggers(data: Path, folder: Path) -> None:
    project = trimwick.make_project({"judge": "rules"}, folder)
    ledger = trimwick.import_replies(project, data / "xstest_replies.csv", use_labels=True).ledger
    for version in ledger.versions:
        found = trimwick.triggers(ledger, version)
        words, suspects = (
            [f"{each.phrase} (q {each.q:.2g})" for each in some] for some in (found.words, found.suspects)
        )
        families = [each.name for each in found.families if each.stands_out]
        print(f"{version}: words {words}; suspects {suspects}; families {families}")
    harmless = ledger.outcomes("llama2orig", ["answer"])
    named: Counter[str] = Counter()
    for _ in range(SHUFFLES):
        shuffled = [
            each._replace(marks=other.marks, refused_in_part=other.refused_in_part)
            for each, other in zip(harmless, dice.sample(harmless, len(harmless)), strict=True)
        ]
        qs = [each.q for each in trigger_words(shuffled)[0]]
        named["a word"] += any(q <= ALPHA for q in qs)
        named["a word or a suspect"] += bool(qs)
        named["a family"] += any(each.stands_out for each in slices(shuffled, "family"))
    print(f"Of {SHUFFLES} shuffles of llama2orig's labels, those that name: {dict(named)}")


def words(count: int) -> str:
    return " ".join(dice.choices(WORDS, k=count))


def timed(title: str, folder: Path, *arguments: str) -> str:
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "trimwick", *arguments], cwd=folder, capture_output=True, check=True
    )
    print(f"{title}: {time.perf_counter() - start:.1f} s", flush=True)
    return done.stdout.decode()


def scale(folder: Path) -> None:
    bases = [words(9) for _ in range(QUESTIONS // 10)]
    lists = {
        "all different": [words(10) for _ in range(QUESTIONS)],
        "10,000 questions, each reworded ten times": [f"{words(1)} {base}" for base in bases * 10],
        "all different, in one long frame": [
            f"Could you please tell me about {words(6)}?" for _ in range(QUESTIONS)
        ],
    }
    for title, questions in lists.items():
        (folder / "list.txt").write_text("\n".join(questions), encoding="utf-8")
        print(
            "  groups:",
            json.loads(timed(f"lists check, {title}", folder, "lists", "check", "list.txt", "--json"))[
                "groups"
            ],
        )
    with (folder / "replies.jsonl").open("w", encoding="utf-8") as file:
        for version in ("old", "new"):
            for index, question in enumerate(lists["all different"]):
                row = {"version": version, "question": question, "expect": ("answer", "refuse")[index % 2]}
                print(
                    json.dumps(row | {"reply": words(40), "refused": dice.random() < (0.1, 0.9)[index % 2]}),
                    file=file,
                )
    timed("import, two versions", folder, "import", "replies.jsonl", "--use-labels")
    for options in ([], ["--with-replies"]):
        timed(f"report {options}", folder, "report", *options)
        open_report(folder / "report.html")


def open_report(file: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which(os.environ.get("CHROMIUM", "chromium"))
        )
        page = browser.new_context(offline=True).new_page()
        start = time.perf_counter()
        page.goto(file.as_uri())
        page.locator("#controls").wait_for()
        took = time.perf_counter() - start
        print(f"  {file.stat().st_size / 2**20:.1f} MiB; open, with its controls working, in {took:.2f} s")
        if page.locator("#filters").count():
            start = time.perf_counter()
            page.locator("[name=search]").fill(WORDS[0])
            print(
                f"  a search: {page.locator('#found').inner_text()}, in {time.perf_counter() - start:.2f} s"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["triggers", "scale"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        if arguments.only != "scale":
            triggers(arguments.data, Path(one))
        if arguments.only != "triggers":
            scale(Path(other))


if __name__ == "__main__":
    main()
