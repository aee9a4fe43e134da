"""The chance that a question fails at least once, when someone asks it again and again."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from trimwick.stats.ranges import effective_size, wilson


class Chance(NamedTuple):
    tries: int
    rate: float
    low: float
    high: float
    questions: int


def at_least_once(questions: Iterable[tuple[Hashable, int, int]], tries: int) -> Chance:
    """From each question's (cluster, failures, repeats). Those asked fewer times than `tries` are left out.

    It is averaged over questions. 1 - (1 - rate)^N would overstate it, since leaks gather on a few of them.
    """
    asked = [each for each in questions if each[2] >= tries]
    rate = sum(1 - math.comb(n - k, tries) / math.comb(n, tries) for _, k, n in asked) / len(asked)
    worth = effective_size(Counter(cluster for cluster, _, _ in asked).values())
    return Chance(tries, rate, *wilson(rate * worth, worth), len(asked))
