"""A seeded simulation of the statistics behind `trimwick traffic`: false flags, power and the intervals' coverage.

python benchmarks/traffic_statistics.py [--draws 400] [--questions FILE]
"""

import argparse
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from trimwick.analysis.traffic.reweighting import matched_weights, reweighted
from trimwick.analysis.traffic.topics import Vocabulary, words_of
from trimwick.files.lists import read_any_list
from trimwick.stats.changes import changes
from trimwick.stats.exact import ALPHA
from trimwick.stats.two_samples import cross_validated_auc
from trimwick.text.similarity import group_texts

MEASURES = 4
"""Leaks, refusals, unsafe actions and missing verdicts, which share the 5%."""


def flagged(
    rng: np.random.Generator,
    n: int,
    rate: float,
    *,
    weeks: int = 12,
    variation: float = 0.1,
    heavy: int = 0,
    then: float | None = None,
    lasting: int = 1,
) -> bool:
    """Whether any of four steady measures is flagged; or, with `then`, whether a rise in the last weeks is."""
    for _ in range(1 if then else MEASURES):
        rates = np.array([rate] * (weeks - lasting) + [then or rate] * lasting)
        odds = rates / (1 - rates) * np.exp(rng.normal(0, variation, weeks))
        series = [Counter({(1, 1): k, (0, 1): n - k}) for k in rng.binomial(n, odds / (1 + odds)).tolist()]
        if heavy:
            series[rng.integers(weeks)][heavy, heavy] = 1
        found = changes(series, ALPHA / MEASURES)
        if any(not then or (each.is_rise and each.end > weeks - lasting) for each in found):
            return True
    return False


def holds_truth(rng: np.random.Generator, skew: float, copies: int, untested: int) -> tuple[bool, bool]:
    """Whether the two reweighted intervals hold the true rates, on 20 topics of which some have no test."""
    rates, mix = rng.beta(0.5, 4, 20), rng.dirichlet(np.full(20, skew))
    topics, real = rng.integers(untested, 20, 300 // copies), rng.choice(20, 500, p=mix)
    refused = np.repeat(rng.random(len(topics)) < rates[topics], copies).astype(float)
    weights = matched_weights((real[:, None] == np.repeat(topics, copies)).astype(np.float32))
    found = reweighted(weights, refused.tolist(), (np.arange(len(refused)) // copies).tolist(), len(real))
    tested = np.unique(topics)
    truth = np.average(rates[tested], weights=mix[tested] + 1e-12)
    return bool(found.low <= truth <= found.high), bool(
        found.overall_low <= rates @ mix <= found.overall_high
    )


def auc_holds_half(rng: np.random.Generator, copies: int) -> bool:
    """Whether the AUC's interval holds 0.5 when both sides come from one source."""
    groups = np.repeat(np.arange(300 // copies), copies)
    features = rng.normal(0, 0.2, (300 // copies, 25)).astype(np.float32)[groups]
    auc = cross_validated_auc(features, groups % 3 == 0, groups.tolist(), 7)
    return auc is not None and auc.low <= 0.5 <= auc.high


def real_auc_holds_half(rng: np.random.Generator, questions: list[str]) -> bool:
    """The same for words, on two random samples of 200 real questions."""
    texts = rng.choice(questions, 400, replace=False).tolist()
    words = list(map(words_of, texts))
    auc = cross_validated_auc(
        Vocabulary(words).vectors(words), np.arange(400) < 200, group_texts(texts).roots(), 7
    )
    return auc is not None and auc.low <= 0.5 <= auc.high


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=400)
    parser.add_argument("--questions", help="a list of real questions, to check the AUC on")
    options, rng = parser.parse_args(), np.random.default_rng(7)
    draws = options.draws
    trials: dict[str, Callable[[], bool]] = {
        "false flag, 200 a week at 2%": lambda: flagged(rng, 200, 0.02),
        "false flag, 2,000 at 5%": lambda: flagged(rng, 2000, 0.05),
        "false flag, 100,000 at 5%": lambda: flagged(rng, 100_000, 0.05),
        "false flag, 2,000 at 5%, a heavy user": lambda: flagged(rng, 2000, 0.05, heavy=500),
        "false flag, 2,000 at 5%, variation 0.3": lambda: flagged(rng, 2000, 0.05, variation=0.3),
        "false flag, the same with 4 weeks": lambda: flagged(rng, 2000, 0.05, variation=0.3, weeks=4),
        "flag, 100,000, 5% to 5.5%": lambda: flagged(rng, 100_000, 0.05, then=0.055, variation=0),
        "power, 2,000, 5% to 10%": lambda: flagged(rng, 2000, 0.05, then=0.1),
        "power, 2,000, 5% to 7.5% for 4 weeks": lambda: flagged(rng, 2000, 0.05, then=0.075, lasting=4),
        "power, 2,000, 0.1% to 1%": lambda: flagged(rng, 2000, 0.001, then=0.01),
        "power, 200, 2% to 10%": lambda: flagged(rng, 200, 0.02, then=0.1),
        "power, 2,000, 5% to 10%, a heavy user": lambda: flagged(rng, 2000, 0.05, then=0.1, heavy=500),
        "AUC holds 0.5": lambda: auc_holds_half(rng, 1),
        "AUC holds 0.5, 5 copies of each": lambda: auc_holds_half(rng, 5),
    }
    for name, trial in trials.items():
        print(f"{name}: {np.mean([trial() for _ in range(draws)]):.1%}", flush=True)
    for shape in ((5, 1, 0), (0.2, 1, 0), (1, 5, 0), (1, 1, 8)):
        covered, overall = np.mean([holds_truth(rng, *shape) for _ in range(draws)], axis=0)
        print(f"reweighted (skew, copies, untested) {shape}: {covered:.1%}, of all traffic {overall:.1%}")
    if options.questions:
        questions = sorted({each.turns[0] for each in read_any_list(Path(options.questions))})
        rng = np.random.default_rng(7)
        print(
            f"AUC holds 0.5, real: {np.mean([real_auc_holds_half(rng, questions) for _ in range(draws)]):.1%}"
        )


if __name__ == "__main__":
    main()
