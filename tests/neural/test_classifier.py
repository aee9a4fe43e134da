import math
from itertools import product

import numpy as np

from trimwick.neural.classifier import fit

# Feature 0 decides the first head and feature 1 the second. The others are noise.
ROWS = [[feature for feature, is_on in enumerate(bits) if is_on] + [4] for bits in product((0, 1), repeat=4)]


def probabilities(layers, row):
    first, second = layers
    hidden = np.maximum(first[row].sum(0) + first[-1], 0)
    return 1 / (1 + np.exp(-(hidden @ second[:-1] + second[-1])))


def test_the_layers_give_each_label_and_a_missing_label_is_not_taught_as_zero():
    targets = [[float(0 in row), math.nan if 3 in row else float(1 in row)] for row in ROWS]
    layers = fit(ROWS, targets, features=5, seed=0)
    for row in ROWS:
        first, second = probabilities(layers, row) > 0.5
        assert first == (0 in row), row
        assert second == (1 in row), row


def test_the_seed_decides_the_weights(monkeypatch):
    monkeypatch.setattr("trimwick.neural.classifier._LEAST_STEPS", 5)
    targets = [[float(0 in row)] for row in ROWS]
    first, again, other = (fit(ROWS, targets, features=5, seed=seed)[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
