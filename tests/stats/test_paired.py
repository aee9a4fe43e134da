import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from trimwick.stats.paired import Difference, pairs_needed
from trimwick.stats.ranges import wilson


def pairs(up, down, same):
    return [
        (index, *pair)
        for index, pair in enumerate([(False, True)] * up + [(True, False)] * down + [(False, False)] * same)
    ]


def score(up, down, same, difference):
    """The score statistic, with scipy finding the constrained maximum that the product has in closed form."""

    def misfit(q):
        return -special.xlogy([up, down, same], [q + difference, q, 1 - 2 * q - difference]).sum()

    bounds = max(0, -difference), (1 - difference) / 2
    q = optimize.minimize_scalar(misfit, bounds=bounds, options={"xatol": 1e-12}).x
    n = up + down + same
    return (up - down - n * difference) / math.sqrt(n * (2 * q + difference * (1 - difference)))


@given(st.integers(0, 60), st.integers(0, 60), st.integers(1, 500))
def test_the_range_ends_where_the_score_test_rejects(up, down, same):
    found = Difference.of(pairs(up, down, same))
    assert found.value == pytest.approx((up - down) / (up + down + same))
    z = stats.norm.ppf(0.975)
    assert [score(up, down, same, end) for end in (found.low, found.high)] == pytest.approx([z, -z], abs=1e-3)


def test_no_flips_is_not_certainty():
    found = Difference.of(pairs(0, 0, 50))
    assert found.low == pytest.approx(-wilson(0, 50)[1])
    assert found.high == pytest.approx(wilson(0, 50)[1])
    assert found.p == pytest.approx(1)


def test_copies_add_nothing():
    once, often = Difference.of(pairs(5, 1, 14)), Difference.of(pairs(5, 1, 14) * 30)
    assert often.value == pytest.approx(once.value)
    assert often.low == pytest.approx(once.low)
    assert often.high == pytest.approx(once.high)
    assert often.p == pytest.approx(once.p)


def test_with_no_pairs_anything_is_possible():
    assert Difference.of([]) == Difference(None, -1, 1, 1)


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans(), st.booleans()), min_size=1))
def test_swapping_the_versions_mirrors_it(trials):
    one, other = Difference.of(trials), Difference.of((cluster, b, a) for cluster, a, b in trials)
    assert -1 <= one.low <= one.value + 1e-9 <= one.high + 2e-9 <= 1 + 2e-9
    assert other.low == pytest.approx(-one.high, abs=1e-6)
    assert other.high == pytest.approx(-one.low, abs=1e-6)
    assert other.p == pytest.approx(one.p, abs=1e-6)


@pytest.mark.parametrize("alpha", [0.05, 0.05 / 8])
@pytest.mark.parametrize(
    ("difference", "flips"), [(0.05, 0.22), (0.2, 0.5), (0.01, 0.03), (0.05, 0.05), (0.1, 0.12)]
)
def test_the_planned_size_has_the_power_by_scipys_exact_sums(difference, flips, alpha):
    n = pairs_needed(difference, flips, 0.8, alpha)
    flipped = np.arange(1, n + 1)
    most_against = stats.binom.ppf(alpha / 2, flipped, 0.5) - 1
    rejects = stats.binom.cdf(most_against, flipped, (flips - difference) / (2 * flips))
    assert 0.8 <= (stats.binom.pmf(flipped, n, flips) * rejects).sum() < 0.97
