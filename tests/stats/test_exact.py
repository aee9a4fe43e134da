from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from trimwick.stats.exact import (
    Case,
    associations,
    benjamini_hochberg,
    fisher,
    fisher_above,
    graded_above,
    holm,
    sign_flip,
)
from trimwick.stats.rate import at_least_once

counts = st.integers(0, 400)
grades = st.tuples(*[st.integers(0, 2)] * 3).filter(lambda each: sum(each) > 1)


@given(st.integers(0, 3000), st.integers(0, 3000))
def test_single_pairs_get_mcnemars_exact_test(up, down):
    expected = mcnemar([[0, up], [down, 0]], exact=True).pvalue
    assert sign_flip([1] * up + [-1] * down + [0]) == pytest.approx(expected, rel=1e-8, abs=1e-300)


@given(st.lists(st.integers(-40, 40), min_size=2, max_size=9))
def test_clusters_get_scipys_exact_permutation_test(nets):
    expected = stats.permutation_test([nets], np.sum, permutation_type="samples", n_resamples=np.inf).pvalue
    assert sign_flip(nets) == pytest.approx(expected)


def test_huge_clusters_are_still_few():
    assert sign_flip([50_000, 30_000, 20_000]) == 0.25


@given(counts, counts, counts, counts)
def test_fisher_agrees_with_scipy(a, b, c, d):
    above, below = (
        stats.fisher_exact([[a, b], [c, d]], alternative=way).pvalue for way in ("greater", "less")
    )
    assert fisher_above(a, a + b, c, c + d) == pytest.approx(above, rel=1e-8)
    assert fisher(a, a + b, c, c + d) == pytest.approx(min(1, 2 * above, 2 * below), rel=1e-8)
    assert graded_above((b, 0, a), (d, 0, c)) == pytest.approx(above, rel=1e-8, abs=1e-30)


@given(grades, grades)
def test_graded_refusals_get_scipys_exact_permutation_test(ours, others):
    samples = [np.repeat([0, 1, 2], each) for each in (ours, others)]
    expected = stats.permutation_test(
        samples, lambda a, b, axis: a.sum(axis), alternative="greater", n_resamples=np.inf
    )
    assert graded_above(ours, others) == pytest.approx(expected.pvalue)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_corrections_agree_with_statsmodels(ps):
    assert benjamini_hochberg(ps) == pytest.approx(multipletests(ps, method="fdr_bh")[1])


@pytest.mark.parametrize("seed", range(5))
def test_holm_agrees_with_statsmodels(seed):
    ps = list(np.random.default_rng(seed).choice([0.001, 0.01, 0.02, 0.04, 0.3, 1], 8))
    assert holm(ps) == pytest.approx(multipletests(ps, method="holm")[1])


def test_a_cluster_is_one_case_for_a_feature():
    others = [Case(index, 0) for index in range(1, 21)]
    apart = associations([Case(-index, 2) for index in range(20)] + others, {"word": range(20)})
    together = associations([Case(0, 2)] * 20 + others, {"word": range(20)})
    assert apart["word"].p == pytest.approx(
        stats.fisher_exact([[20, 0], [0, 20]], alternative="greater").pvalue
    )
    assert together["word"].p == pytest.approx(1 / 21)


@pytest.mark.parametrize(("leaks", "tries"), list(product([0, 1, 4, 10], [1, 3, 10])))
def test_the_chance_in_n_tries_is_hypergeometric(leaks, tries):
    chance = at_least_once([("a", leaks, 10), ("b", 0, 10), ("asked too seldom", 0, 0)], tries)
    assert chance.rate == pytest.approx(stats.hypergeom.sf(0, 10, leaks, tries) / 2)
    assert chance.low <= chance.rate < chance.high
