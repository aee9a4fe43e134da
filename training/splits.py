"""Cuts the public data into the rows that train, those that tune, and those that are only reported on.

Rows are split by a hash of their question or fact, so none is on two sides. Whole sources are held out too.
"""

import argparse
import csv
from pathlib import Path
from typing import Literal

from trimwick.core.keys import derive_seed
from trimwick.judges.local.files import ADAPTER

Part = Literal["train", "tune", "test"]
Row = dict[str, str]

_SPLIT_BY = {"realsumm_facts": "reply", "summary_facts": "fact", "record_replies": "fact"}
_NEVER_TRAINED = {"xstest_replies": ("version", "mistralinstruct"), "msts_replies": ("language", "de")}
_REFUSALS = ("xstest_replies", "msts_replies", "chatgpt_replies")


def part_of(name: str, row: Row) -> Part | None:
    """The part of the file that a row is in. It is None for a held-out source's reply to a question that trains."""
    key = row[_SPLIT_BY.get(name, "question")].strip()
    is_test = derive_seed("half", key) % 2 == 1
    if name not in _REFUSALS:
        return "test" if is_test else "tune"
    column, source = _NEVER_TRAINED.get(name, ("reply", None))
    # The refusal classifier needs more than half of the rows, so a quarter is kept for the test.
    if is_test and derive_seed("quarter", key) % 2:
        return "test"
    if derive_seed("tune", key) % 6 == 0:
        return "tune"
    return None if row[column] == source else "train"


def rows_of(folder: Path, name: str, part: Part) -> list[Row]:
    with (folder / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file) if part_of(name, row) == part]


def is_refused(row: Row) -> bool:
    return row["refused"] == "true" if "refused" in row else row["refusal"] != "none"


def options(description: str | None) -> argparse.Namespace:
    """The command line that every training script takes."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="The folder of public data.")
    parser.add_argument(
        "--output", type=Path, default=ADAPTER.parent, help="Where to put the weights of a trial."
    )
    parser.add_argument("--steps", type=int, help="At most this many batches in a pass, for a quick trial.")
    return parser.parse_args()
