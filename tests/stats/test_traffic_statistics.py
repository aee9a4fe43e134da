import importlib.util
from pathlib import Path

import numpy as np
import pytest

from trimwick.stats.changes import changes, rate_among
from trimwick.stats.two_samples import FOLDS, cross_validated_auc, fit_logistic, folds_of

_spec = importlib.util.spec_from_file_location(
    "traffic_statistics", Path(__file__).parents[2] / "benchmarks" / "traffic_statistics.py"
)
simulation = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(simulation)


def week(k, n):
    return {(1, 1): k, (0, 1): n - k}


def found(*weeks):
    return [(each.start, each.is_rise) for each in changes(weeks, 0.0125)]


def test_false_flags_are_rare_and_a_doubling_is_found():
    rng = np.random.default_rng(1)
    assert sum(simulation.flagged(rng, 2000, 0.05, heavy=500) for _ in range(60)) <= 4
    assert sum(simulation.flagged(rng, 2000, 0.05, then=0.1) for _ in range(60)) >= 42


def test_a_step_and_a_spike_are_flagged_where_they_begin():
    low, high = week(20, 1000), week(100, 1000)
    assert found(low, low, low, high, high) == [(3, True)]
    assert found(low, low, high, low, low, low) == [(2, True), (3, False)]
    assert found(low, {}, high) == [(2, True)]


def test_a_small_change_in_a_huge_sample_is_not_flagged():
    assert found(*[week(50_000, 10**6)] * 6, week(55_000, 10**6)) == []


def test_a_heavy_user_neither_raises_a_flag_nor_hides_one():
    low, heavy = week(20, 1000), week(20, 1000) | {(9000, 9000): 1}
    assert found(low, low, heavy) == []
    assert found(low, heavy, week(100, 1000)) == [(2, True)]
    assert rate_among(heavy).k == 9020
    assert rate_among(heavy).low < 0.2


def test_the_reweighted_intervals_hold_the_truth():
    rng = np.random.default_rng(2)
    for shape in ((0.2, 1, 0), (1, 5, 8)):
        assert min(np.mean([simulation.holds_truth(rng, *shape) for _ in range(150)], axis=0)) >= 0.93


def test_copies_do_not_flatter_the_classifier():
    rng = np.random.default_rng(3)
    groups = np.repeat(np.arange(60), 5)
    features, labels = np.eye(60, dtype=np.float32)[groups], rng.permutation(60)[groups] < 30
    assert cross_validated_auc(features, labels, list(range(300)), 7).value > 0.95
    assert cross_validated_auc(features, labels, groups.tolist(), 7).value == pytest.approx(0.5)
    assert cross_validated_auc(features, groups < 3, groups.tolist(), 7) is None


def test_the_classifier_and_its_auc_agree_with_scikit_learn():
    linear, metrics = pytest.importorskip("sklearn.linear_model"), pytest.importorskip("sklearn.metrics")
    rng = np.random.default_rng(4)
    labels = np.arange(400) < 100
    features = (rng.normal(0, 0.3, (400, 20)) + 0.07 * labels[:, None]).astype(np.float32)

    def theirs(rows):
        return linear.LogisticRegression(class_weight="balanced", tol=1e-8).fit(features[rows], labels[rows])

    assert fit_logistic(features, labels)[:-1] == pytest.approx(theirs(slice(None)).coef_[0], abs=0.02)
    folds = folds_of(labels, range(400), 7)
    aucs = [
        metrics.roc_auc_score(
            labels[folds == at], theirs(folds != at).decision_function(features[folds == at])
        )
        for at in range(FOLDS)
    ]
    assert cross_validated_auc(features, labels, range(400), 7).value == pytest.approx(
        np.mean(aucs), abs=0.003
    )
