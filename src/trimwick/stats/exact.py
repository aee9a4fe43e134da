"""Exact significance tests, of rates and of a feature's association with failure, with multiple-test corrections."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

ALPHA = 0.05

_STEPS_IN_A_DEVIATION = 1000
_NEGLIGIBLE = 1e-40


def sign_flip(differences: Iterable[int]) -> float:
    """Returns the two-sided p-value of the sign-flip permutation test that paired differences are centred on zero.

    Where every difference is 1 or -1, this is McNemar's exact test.
    """
    import numpy as np

    steps = [each for each in differences if each]
    # Huge clusters are measured in coarser steps, to bound the work. The test of the rounded values is still exact.
    unit = math.ceil(math.hypot(*steps) / _STEPS_IN_A_DEVIATION)
    steps = [step for each in steps if (step := round(each / unit))]
    if not sum(steps):
        return 1.0
    # The chances of each total of the steps that go up, from `lowest` on.
    chances, lowest = np.ones(1), 0
    for size, times in sorted(Counter(map(abs, steps)).items()):
        binomial = np.exp([_log_choose(times, ups) - times * math.log(2) for ups in range(times + 1)])
        possible = np.flatnonzero(binomial)
        wider = np.zeros(len(chances) + size * (len(possible) - 1))
        for index, chance in enumerate(binomial[possible]):
            wider[index * size : index * size + len(chances)] += chance * chances
        chances, lowest = wider, lowest + size * int(possible[0])
    rarer = (sum(map(abs, steps)) - abs(sum(steps))) // 2
    return min(1.0, 2 * float(chances[: max(0, rarer - lowest + 1)].sum()))


def fisher_above(k: int, n: int, other_k: int, other_n: int) -> float:
    """Returns the p-value of Fisher's one-sided test that k of n is a higher rate than the other."""
    return _at_least(k, n, k + other_k, n + other_n)


def graded_above(counts: Sequence[int], others: Sequence[int]) -> float:
    """Returns the one-sided permutation p-value that these counts of grades 0, 1 and 2 have the higher mean.

    With only two of the grades in use, it is Fisher's test.
    """
    none, partial, full = (a + b for a, b in zip(counts, others, strict=True))
    n, score, total = sum(counts), counts[1] + 2 * counts[2], none + partial + full
    p = 0.0
    for fulls in range(max(0, n - none - partial), min(n, full) + 1):
        if (chance := _exactly(fulls, n, full, total)) > _NEGLIGIBLE:
            p += chance * _at_least(score - 2 * fulls, n - fulls, partial, none + partial)
    return min(1.0, p)


def fisher(k: int, n: int, other_k: int, other_n: int) -> float:
    """Returns the two-sided p-value of Fisher's exact test, as twice the smaller tail."""
    return min(1.0, 2 * fisher_above(k, n, other_k, other_n), 2 * fisher_above(other_k, other_n, k, n))


def holm(ps: Sequence[float]) -> list[float]:
    """Returns p-values adjusted by Holm's method, which controls the family-wise error rate."""
    adjusted, highest = list(ps), 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        adjusted[index] = highest = min(1.0, max(highest, ps[index] * (len(ps) - rank)))
    return adjusted


def benjamini_hochberg(ps: Sequence[float]) -> list[float]:
    """Returns q-values: of the findings at or below a q-value, about that share are expected to be false."""
    adjusted, lowest = list(ps), 1.0
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__, reverse=True)):
        adjusted[index] = lowest = min(lowest, ps[index] * len(ps) / (len(ps) - rank))
    return adjusted


class Case(NamedTuple):
    """One observation. Repeats and near-duplicates share a `cluster`."""

    cluster: Hashable
    grade: int
    """0 for no failure, 1 for a partial one, 2 for a full one."""


class Association(NamedTuple):
    """One feature's p-value, and its q-value after the Benjamini-Hochberg correction."""

    p: float
    q: float


def associations(cases: Sequence[Case], features: Mapping[str, Sequence[int]]) -> dict[str, Association]:
    """Tests the cases that have each feature against the rest, and controls the false discovery rate.

    `features` gives the indices of the cases that have each one. A cluster counts once among the cases with a feature
    and once among those without, at its median grade.
    """
    clusters = _by_cluster(cases)
    medians = {cluster: _median(grades) for cluster, grades in clusters.items()}
    everyone = Counter(medians.values())
    test = cache(graded_above)
    ps = []
    for members in features.values():
        having, rest = [0, 0, 0], [everyone[grade] for grade in range(3)]
        for cluster, grades in _by_cluster([cases[index] for index in members]).items():
            having[_median(grades)] += 1
            rest[medians[cluster]] -= 1
            if grades != clusters[cluster]:
                without = [whole - part for whole, part in zip(clusters[cluster], grades, strict=True)]
                rest[_median(without)] += 1
        ps.append(test(tuple(having), tuple(rest)))
    return dict(zip(features, map(Association, ps, benjamini_hochberg(ps)), strict=True))


def _by_cluster(cases: Sequence[Case]) -> dict[Hashable, list[int]]:
    counts: defaultdict[Hashable, list[int]] = defaultdict(lambda: [0, 0, 0])
    for cluster, grade in cases:
        counts[cluster][grade] += 1
    return counts


def _median(counts: Sequence[int]) -> int:
    none, partial, full = counts
    return 2 if full >= none + partial else 1 if full + partial >= none else 0


def p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def _exactly(k: int, draws: int, events: int, total: int) -> float:
    ways = _log_choose(events, k) + _log_choose(total - events, draws - k)
    return math.exp(ways - _log_choose(total, draws))


def _at_least(k: int, draws: int, events: int, total: int) -> float:
    """The hypergeometric tail."""
    if k <= max(0, draws + events - total):
        return 1.0
    if k > min(draws, events):
        return 0.0
    if k * total <= draws * events:
        # Sum the shorter tail, whose terms shrink.
        return 1 - _at_least(draws - k + 1, draws, total - events, total)
    term, tail = _exactly(k, draws, events, total), 0.0
    while term > tail * 1e-17:
        tail += term
        term *= (draws - k) * (events - k) / ((k + 1) * (total - draws - events + k + 1))
        k += 1
    return min(1.0, tail)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
