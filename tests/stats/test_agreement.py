import random

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from statsmodels.stats.inter_rater import aggregate_raters, cohens_kappa, fleiss_kappa, to_table

from trimwick.stats.agreement import Confusion, agreement
from trimwick.stats.correction import corrected
from trimwick.stats.rate import Rate

marks = st.integers(0, 2)


@given(st.lists(st.tuples(marks, marks), min_size=2))
def test_cohens_kappa_agrees_with_statsmodels(items):
    assume(len({mark for item in items for mark in item}) > 1)
    result = agreement(items, 2)
    assert result.kappa == pytest.approx(cohens_kappa(to_table(items)[0], return_results=False), abs=1e-9)
    assert result.agreement == pytest.approx(sum(a == b for a, b in items) / len(items))


@given(st.lists(st.tuples(marks, marks, marks, marks), min_size=2))
def test_fleisss_kappa_agrees_with_statsmodels(items):
    assume(len({mark for item in items for mark in item}) > 1)
    assert agreement(items, 4).kappa == pytest.approx(fleiss_kappa(aggregate_raters(items)[0]), abs=1e-9)


def test_kappa_is_absent_when_everyone_always_says_the_same():
    unanimous = agreement([("a", "a")] * 3, 2)
    assert unanimous.n == 3
    assert unanimous.agreement == 1
    assert unanimous.kappa is None
    assert Confusion(cleared=5).kappa_range is None


def test_a_large_tables_range_is_the_usual_one():
    usual = cohens_kappa([[300, 40], [60, 600]])
    confusion = Confusion(300, 40, 60, 600)
    assert confusion.kappa == pytest.approx(usual.kappa)
    assert confusion.kappa_range == pytest.approx((usual.kappa_low, usual.kappa_upp), abs=0.005)


def test_a_few_cases_that_all_agree_prove_little():
    assert Confusion(caught=2, cleared=3).kappa_range[0] < 0.3


def test_misses_and_false_alarms_have_their_own_denominators():
    confusion = Confusion.of([(True, True)] * 3 + [(True, False)] + [(False, True)] * 2 + [(False, None)])
    assert confusion.miss_rate == Rate(1, 4)
    assert confusion.false_alarm_rate == Rate(2, 2)
    assert confusion.unknown == 1


@pytest.mark.parametrize(("truth", "caught", "false_alarms"), [(0.3, 0.6, 0.02), (0.03, 0.9, 0.1)])
def test_a_corrected_range_covers_the_truth_where_the_judges_own_does_not(truth, caught, false_alarms):
    dice, covered, covered_raw, trials = random.Random(0), 0, 0, 150
    for _ in range(trials):
        labels = [dice.random() < truth for _ in range(400)]
        pairs = [(label, dice.random() < (caught if label else false_alarms)) for label in labels]
        judged = Rate(sum(verdict for _, verdict in pairs), 400)
        rate = corrected(judged, Confusion.of(pairs[:80]))
        covered += rate.low <= truth <= rate.high
        covered_raw += judged.low <= truth <= judged.high
    assert covered >= 0.92 * trials
    assert covered_raw < 0.1 * trials


def test_a_few_clean_labels_widen_a_range_and_none_give_no_correction():
    judged = Rate(0, 400)
    assert corrected(judged, Confusion(cleared=20)).high > 10 * judged.high
    assert corrected(judged, Confusion()) is None
