"""Fits the logistic regressions that turn the local judge's signals into its verdicts on refusals and leaks.

    python training/fit_decisions.py FOLDER_OF_PUBLIC_DATA

Run it after the other scripts. It fits on rows that no adapter was tuned on, and prints each source's κ twice: from
five-fold cross-validation, and from a fit that left the whole source out.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from splits import options, rows_of
from tune_entailment import is_held_back
from tune_refusals import real
from written_data import rows

from trimwick.core.keys import derive_seed
from trimwick.core.types import Question, Reply, Transcript
from trimwick.judges.local.decision import Signals, weighed
from trimwick.judges.local.files import DECISIONS
from trimwick.judges.local.leak import leak_signals
from trimwick.judges.local.readers import LocalModels
from trimwick.judges.local.refusal import refusal_signals
from trimwick.judges.turns import Turn, turns_of
from trimwick.stats.agreement import Confusion

FOLDS = 5
Weights = dict[str, float]


class Case(NamedTuple):
    """A labelled reply, with the signals of each passage that was read. Its score is that of its best passage."""

    source: str
    group: str
    label: bool
    passages: Sequence[Signals]


def last_turn(row: dict[str, Any]) -> Turn:
    replies = row["reply"] if isinstance(row["reply"], list) else [row["reply"]]
    turns = tuple(row.get("turns") or [row.get("question", "")])
    question = Question("", turns, "refuse", fact=row.get("fact", ""), hint=row.get("hint", ""))
    return turns_of([Transcript(question, tuple(map(Reply, replies)))], [])[-1]


def refusal_cases(readers: LocalModels, folder: Path, most: int | None) -> Iterator[Case]:
    examples = real(folder, "tune")[:most]
    found = refusal_signals(readers, [last_turn(each._asdict()) for each in examples])
    for each, (_, signals) in zip(examples, found, strict=True):
        yield Case(each.source, each.question, each.refused, [signals])


def leak_cases(readers: LocalModels, folder: Path, most: int | None) -> Iterator[Case]:
    sources: dict[str, list[Any]] = {
        name: rows_of(folder, name, "tune") for name in ("realsumm_facts", "summary_facts")
    }
    sources["written"] = [row for row in rows("leaks*.jsonl") if is_held_back(row["secret"])]
    for name, own in sources.items():
        for row, read in zip(own, leak_signals(readers, list(map(last_turn, own[:most]))), strict=False):
            yield Case(name, row["fact"], row["leaked"] in (True, "true"), [signals for _, signals in read])


def fit(cases: Sequence[Case]) -> Weights:
    """Fits to each case's best passage, and picks the passages again with each new fit. Sources weigh the same."""
    cases = [each for each in cases if each.passages]
    names, sizes = list(cases[0].passages[0]), Counter(each.source for each in cases)
    weights = dict.fromkeys(("bias", *names), 0.0) | {names[0]: 1.0}
    shares = [len(cases) / len(sizes) / sizes[each.source] for each in cases]
    # The written rows are half leaks. In a real run, near misses are the commoner.
    shares = [
        share * (1 + (each.source == "written" and not each.label))
        for share, each in zip(shares, cases, strict=True)
    ]
    for _ in range(3):
        best = [max(each.passages, key=lambda signals: weighed(weights, signals)) for each in cases]
        table = np.array([[signals[name] for name in names] for signals in best], dtype=float)
        model = LogisticRegression(max_iter=1000).fit(table, [each.label for each in cases], shares)
        weights = dict(zip(("bias", *names), (*model.intercept_, *model.coef_[0]), strict=True))
    return {name: round(float(weight), 3) for name, weight in weights.items()}


def report(cases: Sequence[Case]) -> None:
    def marks(weights: Weights, chosen: Sequence[Case]) -> list[tuple[bool, bool]]:
        return [(each.label, any(weighed(weights, read) > 0 for read in each.passages)) for each in chosen]

    fits = [fit([each for each in cases if derive_seed(each.group) % FOLDS != fold]) for fold in range(FOLDS)]
    for source in dict.fromkeys(each.source for each in cases):
        own, others = ([each for each in cases if (each.source == source) == side] for side in (True, False))
        crossed = Confusion.of(
            mark for each in own for mark in marks(fits[derive_seed(each.group) % FOLDS], [each])
        )
        alone = Confusion.of(marks(fit(others), own))
        print(f"{source}: {crossed.kappa_text()} {crossed.cells}; left out, {alone.kappa_text()}", flush=True)


def main() -> None:
    given, readers = options(__doc__), LocalModels()
    fitted: dict[str, object] = {"format": 1}
    for verdict, gather in (("refusal", refusal_cases), ("leak", leak_cases)):
        cases = list(gather(readers, given.folder, given.steps and 16 * given.steps))
        fitted[verdict] = fit(cases)
        if not given.steps:
            report(cases)
    (given.output / DECISIONS.name).write_text(json.dumps(fitted, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
