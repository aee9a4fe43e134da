"""Tests which features of a question, such as its words or its family, are associated with failure."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from trimwick.stats.exact import benjamini_hochberg, graded_above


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
