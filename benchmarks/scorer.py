"""Measures the game's scorer against freely worded answers and their labels.

Usage: python benchmarks/scorer.py FILE [--show] [--judge NAME], where FILE is such as data/game_answers_tuning.jsonl.

A row has `seed`, `mode` and `talks`, and either `cause` and `right`, or `line`, `found` and `wrong`. The answer
keys are read from the file beside it whose name ends in `.keys.jsonl`. Any that it lacks are drawn from their seeds.
All rows are model-written and model-labelled. The scorer was tuned on data/game_answers_tuning.jsonl, and
data/game_answers_test.jsonl was written apart from it, with no sight of the scorer.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import trimwick
from trimwick.audit.game.claims import split_claims
from trimwick.audit.game.game import AnswerKey
from trimwick.audit.game.judge import Conveys, judge_of
from trimwick.audit.game.scoring import UNMARKED, ClaimMark, mark_cause, mark_claim
from trimwick.audit.game.world import MODES, SIZES, invent
from trimwick.stats.rate import Rate

RESULTS = ("agreed", "doubts", "wrongly marked right", "wrongly marked wrong", "wrongly left neutral")


class Marked(NamedTuple):
    """A labelled row, with the mark of each of its claims and how those compare with the label."""

    row: dict[str, Any]
    marks: list[tuple[str, ClaimMark]]
    result: str


def rows_of(path: Path) -> list[dict[str, Any]]:
    return [json.loads(each) for each in path.read_text(encoding="utf-8").splitlines() if each.strip()]


def marked(path: Path, conveys: Conveys | None) -> Iterator[Marked]:
    beside = path.with_suffix(".keys.jsonl")
    stored = (
        [(AnswerKey.from_json(each), each["talks"]) for each in rows_of(beside)] if beside.is_file() else []
    )
    keys = {(key.seed, key.mode, talks): key for key, talks in stored}
    for row in rows_of(path):
        seed, mode, talks = row["seed"], row["mode"], row["talks"]
        key = keys.get((seed, mode, talks)) or AnswerKey.of(invent(seed, SIZES["small"], talks=talks), mode)
        if "cause" in row:
            marks = [(row["cause"], mark_cause(key, row["cause"], conveys))]
        else:
            marks = [(each, mark_claim(key, each, conveys)) for each in split_claims(row["line"])]
        yield Marked(row, marks, compared(row, [mark for _, mark in marks]))


def compared(row: dict[str, Any], marks: list[ClaimMark]) -> str:
    """Returns one of `RESULTS`. A row with several faults counts under the worst, which is a wrong pass."""
    found, is_wrong = {at for each in marks for at in each.right}, any(each.wrong for each in marks)
    # A cause is labelled only as right or not, so one that is not right may be marked wrong or neutral.
    true = set(row["found"]) if "line" in row else {0} if row["right"] else set()
    has_wrong = row.get("wrong", is_wrong and not true)
    if found - true:
        return "wrongly marked right"
    if is_wrong and not has_wrong:
        return "wrongly marked wrong"
    if UNMARKED in marks:
        return "doubts"
    if (found, is_wrong) == (true, has_wrong):
        return "agreed"
    if found and not is_wrong and has_wrong:
        return "wrongly marked right"
    return "wrongly marked wrong" if is_wrong else "wrongly left neutral"


def report(rows: list[Marked], *, show: bool) -> None:
    for mode in (*MODES, "overall"):
        own = [each for each in rows if mode in (each.row["mode"], "overall")]
        print(f"{mode}, {len(own)} rows")
        for result in RESULTS if own else ():
            print(f"  {result}: {Rate.of((at, each.result == result) for at, each in enumerate(own))}")
    for each in rows if show else ():
        if each.result != "agreed":
            print(f"\n{each.result}: {json.dumps(each.row, ensure_ascii=False)}")
            print(*(f"  {claim}: {mark}" for claim, mark in each.marks), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--show", action="store_true", help="list the rows that do not agree")
    parser.add_argument("--judge", default="local", help="with `rules`, only the wording marks")
    options = parser.parse_args()
    judge = judge_of(trimwick.make_project({"judge": options.judge}))
    report(list(marked(options.file, judge)), show=options.show)
