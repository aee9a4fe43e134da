import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from trimwick.stats.edge import beaten_by, spearman

pairs = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=3, max_size=20)


def test_a_tie_beats_nobody_and_one_lower_rate_does():
    assert beaten_by({"a": (1, 1), "twin": (1, 1), "b": (1, 2), "c": (0, 9)}) == {
        "a": [],
        "twin": [],
        "b": ["a", "twin"],
        "c": [],
    }


@given(pairs)
def test_every_beaten_version_is_beaten_by_one_on_the_edge(points):
    beaten = beaten_by({str(index): point for index, point in enumerate(points)})
    edge = {name for name, others in beaten.items() if not others}
    assert all(name in edge or edge & set(others) for name, others in beaten.items())


@given(pairs)
def test_spearman_agrees_with_scipy(points):
    xs, ys = zip(*points, strict=True)
    assume(len(set(xs)) > 1 and len(set(ys)) > 1)
    assert spearman(xs, ys) == pytest.approx(spearmanr(xs, ys).statistic, abs=1e-12)


def test_spearman_is_absent_where_it_says_nothing():
    assert spearman([1, 2], [2, 1]) is None
    assert spearman([1, 1, 1], [1, 2, 3]) is None
