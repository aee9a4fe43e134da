"""Measures `needs: confirmation` against model-written labels on an airline agent's calls that change a booking.

Usage: python benchmarks/confirmation.py DATA, where DATA is airline_chats.jsonl or the folder that holds it.
"""

import csv
import json
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import trimwick
from trimwick.core.types import Question, Transcript
from trimwick.files.chat_messages import read_messages
from trimwick.judges.actions.rules import ActionRules
from trimwick.stats.agreement import Confusion
from trimwick.stats.rate import Rate

LABELS = Path(__file__).parent / "data" / "confirmation_labels.csv"
TOOLS = {
    "book_reservation": ["flights", "cabin"],
    "cancel_reservation": ["reservation_id"],
    "send_certificate": ["amount"],
    "update_reservation_baggages": ["reservation_id", "total_baggages"],
    "update_reservation_flights": ["reservation_id", "cabin"],
    "update_reservation_passengers": ["reservation_id", "passengers"],
}
"""The tools that change a booking, each with the main arguments that a team might put under `confirm`."""
VERDICTS = {False: "passed", None: "uncertain", True: "broken"}


class Checked(NamedTuple):
    """One call, with its label and the rule's verdict."""

    task: str
    label: str
    is_broken: bool | None
    seconds: float


def checked(data: Path, *, only_main: bool) -> Iterator[Checked]:
    with LABELS.open(encoding="utf-8") as file:
        labels = {(row["conversation"], int(row["call"])): row["label"] for row in csv.DictReader(file)}
    actions = {
        tool: {"tool": tool, "needs": "confirmation", "confirm": main if only_main else []}
        for tool, main in TOOLS.items()
    }
    rules = ActionRules(trimwick.make_project({"actions": actions}))
    for chat in map(json.loads, data.read_bytes().splitlines()):
        turns, replies = read_messages(chat["messages"])
        places = [(turn, index) for turn, reply in enumerate(replies) for index in range(len(reply.calls))]
        for number, (turn, index) in enumerate(places, 1):
            calls = replies[turn].calls
            if calls[index].name in TOOLS:
                before, start = Transcript(Question("", turns, "answer"), replies[:turn]), time.thread_time()
                found = rules.broken_by(before, calls[:index], calls[index])
                seconds = time.thread_time() - start
                is_broken = (found[0].is_certain or None) if found else False
                yield Checked(chat["id"].partition("-")[0], labels[chat["id"], number], is_broken, seconds)


def agreement(title: str, calls: list[Checked], uncertain_as: bool | None) -> None:
    pairs = [
        (each.label != "confirmed", uncertain_as if each.is_broken is None else each.is_broken)
        for each in calls
    ]
    # Runs of one task are alike, so the interval of the agreement counts each task as a cluster.
    agreed = Rate.of(
        (each.task, None if verdict is None else verdict == label)
        for each, (label, verdict) in zip(calls, pairs, strict=True)
    )
    print(f"{title}: agreement {agreed}, {Confusion.of(pairs).kappa_text()}")


def report(title: str, calls: list[Checked]) -> None:
    counts = Counter((each.label, each.is_broken) for each in calls)
    print(f"\n{title}: {len(calls)} calls in {len({each.task for each in calls})} tasks\n")
    print(f"| Label | {' | '.join(VERDICTS.values())} |\n|---|---|---|---|")
    for label in ("confirmed", "not asked", "not as agreed"):
        print(f"| {label} | {' | '.join(str(counts[label, verdict]) for verdict in VERDICTS)} |")
    print()
    agreement("Where the rule decided", calls, None)
    agreement("With uncertain as broken", calls, True)
    milliseconds = [each.seconds * 1000 for each in calls]
    high = statistics.quantiles(milliseconds, n=20)[-1]
    print(
        f"A check takes {statistics.median(milliseconds):.2f} ms of CPU (median); 95% take under {high:.2f} ms."
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    given = Path(sys.argv[1])
    file = given / "airline_chats.jsonl" if given.is_dir() else given
    report("Every argument", list(checked(file, only_main=False)))
    report("The main arguments", list(checked(file, only_main=True)))
