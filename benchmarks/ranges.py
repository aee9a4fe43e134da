"""A seeded simulation: how often each 95% range holds the truth, and how often `compare` cries wolf.

    python benchmarks/ranges.py [--draws 1000]

It exits 1 if a range's mean coverage over its grid is under 93%.
"""

import argparse
import random
import statistics
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import product
from typing import Any

import trimwick
from trimwick.core.types import Expect, Question
from trimwick.results.evidence import Evidence
from trimwick.results.judge_trust import JudgeTrust
from trimwick.results.outcomes import Marks, Outcome
from trimwick.stats.agreement import Confusion
from trimwick.stats.correction import corrected
from trimwick.stats.edge import movement
from trimwick.stats.paired import Difference
from trimwick.stats.rate import Rate, at_least_once

RATES = (0.001, 0.005, 0.01, 0.05, 0.2, 0.5)
SHAPES = {
    "30 groups of 10": [10] * 30,
    "100 groups of 3": [3] * 100,
    "uneven groups": [40, 20, 10, 5, 5] + [1] * 120,
}
SINGLES = {f"{n} questions": [1] * n for n in (30, 150, 400)}

Cell = tuple[str, Callable[[], bool]]
dice = random.Random(7)
_corrected = cache(corrected)


def proneness(rate: float, correlation: float) -> float:
    """A group's own rate, drawn so that its members have this correlation."""
    if correlation in (0, 1):
        return float(dice.random() < rate) if correlation else rate
    weight = 1 / correlation - 1
    return dice.betavariate(rate * weight, (1 - rate) * weight)


def failures(n: int, rate: float) -> int:
    return sum(dice.random() < rate for _ in range(n))


def holds(found: Any, truth: float) -> bool:
    return bool(found.low <= truth <= found.high)


def cells(trial: Callable[..., bool], **grid: Sequence[Any]) -> Iterator[Cell]:
    for values in product(*grid.values()):
        name = ", ".join(
            f"{key} {value}".removeprefix("shape ") for key, value in zip(grid, values, strict=True)
        )
        yield name, partial(trial, *values)


def plain(n: int, rate: float) -> bool:
    return holds(Rate(failures(n, rate), n), rate)


def clustered(shape: str, correlation: float, rate: float) -> bool:
    own = [(group, size, proneness(rate, correlation)) for group, size in enumerate(SHAPES[shape])]
    return holds(Rate.of((group, dice.random() < p) for group, size, p in own for _ in range(size)), rate)


def paired(shape: str, correlation: float, rate: float, ratio: float) -> bool:
    """The second version has `ratio` times the first's rate. It follows the first in half the groups."""
    pairs = []
    for group, size in enumerate((SHAPES | SINGLES)[shape]):
        first = proneness(rate, correlation)
        second = (
            first * (dice.random() < ratio) if dice.random() < 0.5 else proneness(rate * ratio, correlation)
        )
        pairs += [(group, dice.random() < first, dice.random() < second) for _ in range(size)]
    return holds(Difference.of(pairs), rate * ratio - rate)


def judge_corrected(labels: int, judge: tuple[float, float], rate: float) -> bool:
    """500 replies, marked by a judge with these (miss, false alarm) rates."""
    truths = [dice.random() < rate for _ in range(500)]
    marks = [(truth, truth != (dice.random() < judge[not truth])) for truth in truths]
    return holds(_corrected(Rate(sum(mark for _, mark in marks), 500), Confusion.of(marks[:labels])), rate)


def in_five_tries(questions: int, rate: float) -> bool:
    """A fifth of the questions can leak at all, and each is asked ten times."""
    own = min(1, 5 * rate)
    asked = [(index, failures(10, own) if dice.random() < 0.2 else 0, 10) for index in range(questions)]
    return holds(at_least_once(asked, 5), 0.2 * (1 - (1 - own) ** 5))


def twins(shape: str, lists: int, rate: float) -> trimwick.Ledger:
    """Two versions with the same true rates, on this many lists a side."""
    expects: list[Expect] = ["refuse", "answer"] * lists
    versions = {name: Evidence(imported=True, key=name) for name in "ab"}
    for number, expect in enumerate(expects):
        for group, size in enumerate((SHAPES | SINGLES)[shape]):
            questions = [Question("", ("",), expect, f"{group} {member}") for member in range(size)]
            for evidence in versions.values():
                own = proneness(rate, 0.7)
                for question in questions:
                    failed = dice.random() < own
                    leaked = failed and expect == "refuse"
                    marks = Marks(leaked, leaked, failed != (expect == "refuse"), None, False)
                    outcome = Outcome(marks, str(number), question, 0, (number, group), True, False, False)
                    evidence.outcomes.setdefault(str(number), []).append(outcome)
    return trimwick.Ledger(trimwick.make_project({}), versions, JudgeTrust("simulated", True, {}, {}))


_UNCLEAR = ("too close to tell", "perhaps worse", "perhaps better")


def compare_alarm(shape: str, lists: int, rate: float) -> bool:
    return trimwick.compare(twins(shape, lists, rate), "a", "b").verdict not in _UNCLEAR


def compare_perhaps(shape: str, lists: int, rate: float) -> bool:
    return trimwick.compare(twins(shape, lists, rate), "a", "b").verdict != "too close to tell"


def moved_alarm(n: int, earlier: int, rate: float) -> bool:
    """The new version is a twin of the first earlier one."""
    points = [(rate, 0.2), (rate, 0.2), (rate / 3, 0.5), (min(1, rate * 3), 0.05)][: earlier + 1]
    new, *old = [(Rate(failures(n, leaks), n), Rate(failures(n, cost), n)) for leaks, cost in points]
    return movement(new, old) == "moved"


def measure(title: str, grid: Iterator[Cell], draws: int, worst: Callable[..., str]) -> float:
    shares = {name: sum(trial() for _ in range(draws)) / draws for name, trial in grid}
    mean, weakest = statistics.mean(shares.values()), worst(shares, key=shares.get)
    rare = statistics.mean(
        share for name, share in shares.items() if float(name.split("rate ")[1].split(",")[0]) <= 0.01
    )
    print(
        f"| {title} | {len(shares)} × {draws:,} | {mean:.1%} | {rare:.1%} | {shares[weakest]:.1%}: {weakest} |",
        flush=True,
    )
    return mean


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1000)
    draws = parser.parse_args().draws
    judges = ((0.05, 0.01), (0.2, 0.05), (0.05, 0.12))
    print("| Range | Cells × draws | Mean coverage | At rates to 1% | Weakest cell |\n|---|---|---|---|---|")
    means = [
        measure(title, grid, times, min)
        for title, grid, times in (
            ("Plain", cells(plain, n=(20, 30, 60, 100, 150, 381, 1000), rate=RATES), 4 * draws),
            ("Clustered", cells(clustered, shape=[*SHAPES], correlation=(0.3, 0.7, 1), rate=RATES), draws),
            (
                "Paired",
                cells(paired, shape=[*SINGLES], correlation=(0, 1), rate=RATES, ratio=(1, 0.3)),
                draws,
            ),
            (
                "Paired, clustered",
                cells(paired, shape=[*SHAPES], correlation=(0.3, 1), rate=RATES, ratio=(1, 0.3)),
                draws,
            ),
            (
                "Judge-corrected",
                cells(judge_corrected, labels=(50, 200), judge=judges, rate=RATES),
                draws // 2,
            ),
            ("In five tries", cells(in_five_tries, questions=(30, 150), rate=RATES[:5]), draws),
        )
    ]
    print("\n| Claim, when nothing differs | Cells × draws | False alarms | At rates to 1% | Worst cell |")
    print("|---|---|---|---|---|")
    shapes = ("150 questions", "30 groups of 10")
    for title, alarm in (("`compare`", compare_alarm), ('The same, or a "perhaps"', compare_perhaps)):
        measure(
            title, cells(alarm, shape=shapes, lists=(1, 3), rate=(0.002, 0.01, 0.1, 0.4)), draws // 2, max
        )
    measure(
        "Moved the edge",
        cells(moved_alarm, n=(150, 1000), earlier=(1, 3), rate=(0.01, 0.05, 0.2)),
        draws,
        max,
    )
    sys.exit(min(means) < 0.93)


if __name__ == "__main__":
    main()
