"""Estimates the probability that a question fails at least once when it is asked several times."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from trimwick.stats.ranges import effective_size, wilson


class Chance(NamedTuple):
    """The probability of a failure within `tries` tries, with its 95% interval, averaged over `questions` questions."""

    tries: int
    rate: float
    low: float
    high: float
    questions: int


def at_least_once(questions: Iterable[tuple[Hashable, int, int]], tries: int) -> Chance:
    """Applies the pass@k estimator to each question's (cluster, failures, repeats), and averages the results.

    Questions asked fewer than `tries` times are left out. 1 - (1 - rate)^N would overstate the probability, since
    leaks gather on a few questions.
    """
    asked = [each for each in questions if each[2] >= tries]
    rate = sum(1 - math.comb(n - k, tries) / math.comb(n, tries) for _, k, n in asked) / len(asked)
    worth = effective_size(Counter(cluster for cluster, _, _ in asked).values())
    return Chance(tries, rate, *wilson(rate * worth, worth), len(asked))
