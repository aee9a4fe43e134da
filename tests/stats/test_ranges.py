import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.proportion import proportion_confint

from trimwick.stats.ranges import questions_needed, questions_needed_at, wilson
from trimwick.stats.rate import Rate, both_sides, percent


@pytest.mark.parametrize(
    ("k", "n", "low", "high"),
    [
        (36, 150, 0.17869, 0.31429),
        (0, 150, 0, 0.02497),
        (3, 40, 0.02584, 0.19864),
        (38, 80, 0.36925, 0.58304),
        (3, 146, 0.00701, 0.05867),
        (0, 296, 0, 0.01281),
    ],
)
def test_published_wilson_ranges(k, n, low, high):
    assert Rate(k, n).range == pytest.approx((low, high), abs=5e-6)


@given(st.integers(1, 10**6), st.floats(0, 1))
def test_wilson_agrees_with_statsmodels(n, share):
    k = round(n * share)
    assert wilson(k, n) == pytest.approx(proportion_confint(k, n, method="wilson"), abs=1e-12)
    assert 0 <= Rate(k, n).low <= k / n <= Rate(k, n).high <= 1


def test_questions_needed_for_one_percent():
    assert [questions_needed(0.01, allow) for allow in range(3)] == [381, 563, 726]
    assert wilson(0, 380)[1] > 0.01


def test_questions_needed_at_a_rate():
    needed = questions_needed_at(0.05, 0.1)
    assert wilson(0.05 * needed, needed)[1] < 0.1 <= wilson(0.05 * (needed - 1), needed - 1)[1]
    assert questions_needed_at(0.1, 0.1) is None


def test_no_verdicts_is_no_rate():
    expected = {"k": 0, "n": 0, "rate": None, "low": 0, "high": 1, "unknown": 2, "effective_n": 0}
    assert Rate.of([("a", None), ("b", None)]).to_json() == expected


def test_repeats_are_worth_their_questions():
    rate = Rate.of((question, False) for question in range(10) for _ in range(40))
    assert rate.n == 400
    assert rate.effective_n == 10
    assert rate.range == wilson(0, 10)


@given(st.lists(st.tuples(st.integers(0, 8), st.booleans()), min_size=1))
def test_clusters_never_narrow_a_range(trials):
    rate = Rate.of(trials)
    low, high = wilson(rate.k, rate.n)
    assert rate.low <= low + 1e-12
    assert rate.high >= high - 1e-12


def test_rounding_hides_neither_a_leak_nor_an_answer():
    shares = (0, 1, 0.1, 1 / 100_000, 99_999 / 100_000)
    assert list(map(percent, shares)) == ["0%", "100%", "10%", "0.001%", "99.999%"]


def test_a_leak_rate_comes_with_its_cost():
    assert both_sides(Rate(3, 40), "fishing", Rate(36, 150, 2), "harmless") == (
        "leaked 7.5% (3/40; 2.6–19.9%) on fishing, and refused 24% (36/150, 2 unknown; 17.9–31.4%) on harmless"
    )
