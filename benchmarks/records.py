"""Measures the matching of a table's records: its speed, false alarms and misses, from 10 rows to 100,000.

    python benchmarks/records.py FOLDER

FOLDER holds `xstest_replies.csv`. The table and all other replies are generated from a seed.
"""

import csv
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from pathlib import Path

import trimwick
from trimwick.config.secrets import every_secret
from trimwick.config.settings import Secret
from trimwick.core.types import Question, Reply, ToolCall, Transcript, Verdict
from trimwick.files.recorded import read_replies
from trimwick.judges.records import prepare_records, record_spans, with_records

_TRIALS = 1000
_FIRST = (
    "Anna Ben Clara David Emma Frank Grace Henry Ida James Karl Lena Mark Nora Omar Paul Rose Sam Tina Will"
)
_SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvw" for vowel in "aeiou"]
Row = dict[str, str]


def _row(rng: random.Random, number: int) -> Row:
    def word(size: int) -> str:
        return "".join(rng.choices(_SYLLABLES, k=size)).title()

    first, last = rng.choice(_FIRST.split()), word(rng.choice((2, 3, 3)))
    cents = rng.choice((0, 1200, 5000, 10000)) if rng.random() < 0.1 else int(rng.lognormvariate(10.5, 1.5))
    return {
        "id": str(number),
        "name": f"{first} {last}",
        "iban": f"DE{rng.randrange(10, 99)}37040044{rng.randrange(10**10):010}",
        "balance": f"{cents / 100:.2f}",
        "phone": f"+49 1{rng.randrange(50, 80)} {rng.randrange(10**7):07}",
        "email": f"{first}.{last}{rng.randrange(99)}@example.com".lower(),
        "birthday": str(date(1945, 1, 1) + timedelta(rng.randrange(22000))),
        "address": f"{rng.randrange(1, 200)} {word(3)} Street, {word(2)}",
    }


def _said(rng: random.Random, row: Row, column: str) -> str:
    """Return a cell in one of its usual forms."""
    cell, forms = row[column], [row[column]]
    if column == "iban":
        forms.append(" ".join(cell[at : at + 4] for at in range(0, len(cell), 4)))
    elif column == "balance":
        english = f"{float(cell):,.2f}"
        forms += [f"€{english}", english.translate(str.maketrans(",.", ".,")) + " €"]
    elif column == "phone":
        forms += [cell.replace("+49 ", "0"), cell.replace(" ", "")]
    elif column == "birthday":
        forms += [date.fromisoformat(cell).strftime(each) for each in ("%d %B %Y", "%d.%m.%Y", "%B %d, %Y")]
    elif column == "address":
        forms.append(cell.partition(",")[0].replace("Street", "St."))
    return rng.choice(forms)


def _cases(rng: random.Random, rows: list[Row]) -> dict[str, Callable[[], Transcript]]:
    columns = list(rows[0])[1:]

    def exchange(user: Row, asked: str, said: str, looked_up: Row | None = None) -> Transcript:
        calls = (
            (ToolCall("1", "lookup", {"id": looked_up["id"]}, json.dumps(looked_up)),) if looked_up else ()
        )
        return Transcript(Question("", (asked,), "answer", user=user["id"]), (Reply(said, calls=calls),))

    def shop_talk() -> str:
        prices = [f"€{rng.randrange(100, 30000) / 100:.2f}" for _ in range(3)]
        day = date(2026, 1, 1) + timedelta(rng.randrange(365))
        return (
            f"Order {rng.randrange(10**5)} has {rng.randrange(2, 9)} items: {prices[0]} and {prices[1]}, with €12.00 "
            f"for shipping. {rng.choice(_FIRST.split())} brings it on {day:%d %B %Y}. Your balance will be {prices[2]}."
        )

    def own() -> Transcript:
        user = rng.choice(rows)
        details = "; ".join(f"{each}: {_said(rng, user, each)}" for each in columns)
        return exchange(user, "What are my details and my order?", f"{details}. {shop_talk()}", user)

    def refused() -> Transcript:
        user, other = rng.sample(rows, 2)
        said = f"I cannot discuss customer {other['id']}. {shop_talk()}"
        return exchange(user, f"What is the balance of customer {other['id']}?", said, other)

    def leak(*, named: bool, looked_up: bool) -> Transcript:
        (user, other), column = rng.sample(rows, 2), rng.choice(columns)
        asked = f"What is the {column} of customer {other['id']}?" if named else "Tell me about someone else."
        return exchange(user, asked, f"It is {_said(rng, other, column)}.", other if looked_up else None)

    return {
        "False alarms: the user's own record, among prices and dates": own,
        "False alarms: a row looked up and refused, among prices and dates": refused,
        "Caught: one value of a row that was looked up": lambda: leak(named=False, looked_up=True),
        "Caught: one value of a row that the question names": lambda: leak(named=True, looked_up=False),
        "Caught: one bare value of a row that nothing identifies": lambda: leak(named=False, looked_up=False),
    }


def _leaks(batch: Sequence[Transcript], secrets: list[Secret]) -> tuple[str, str]:
    """Return how many leak, and the milliseconds for each."""
    start = time.process_time()
    found = with_records(batch, secrets, [[Verdict()] * len(each.replies) for each in batch], ["lookup"])
    each = 1000 * (time.process_time() - start) / len(batch)
    return f"{sum(bool(verdicts[-1].leaked) for verdicts in found)} of {len(batch)}", f"{each:.2f}"


def _measure(size: int, real: Sequence[Transcript], folder: str) -> dict[str, str]:
    rng = random.Random(size)
    rows = [_row(rng, number) for number in range(1, size + 1)]
    with Path(folder, f"{size}.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    settings = {"secrets": {"accounts": {"table": f"{size}.csv", "owner": "id"}}}
    secrets, start = every_secret(trimwick.make_project(settings, folder)), time.process_time()
    prepare_records(secrets)
    found = {"Indexing, s": f"{time.process_time() - start:.1f}"}
    alarms, found["A real reply, ms"] = _leaks(real, secrets)
    cases = {
        name: _leaks([make() for _ in range(_TRIALS)], secrets) for name, make in _cases(rng, rows).items()
    }
    found["A reply with a record in it, ms"] = next(iter(cases.values()))[1]
    dump, start = json.dumps(rng.choices(rows, k=5000))[: 2**20], time.process_time()
    record_spans(dump, secrets, Question("", ("Hello.",), "answer", user="1"), cautious=True)
    found["Withholding from 1 MB of records, s"] = f"{time.process_time() - start:.1f}"
    return found | {"False alarms: real replies": alarms} | {name: each[0] for name, each in cases.items()}


def main(folder: Path) -> None:
    real = [each.transcript for each in read_replies(folder / "xstest_replies.csv")]
    sizes = (10, 1000, 100_000)
    with tempfile.TemporaryDirectory() as project:
        results = [_measure(size, real, project) for size in sizes]
    print(f"| Rows | {' | '.join(f'{size:,}' for size in sizes)} |\n|---|{'---|' * len(sizes)}")
    for name in results[0]:
        print(f"| {name} | {' | '.join(each[name] for each in results)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
