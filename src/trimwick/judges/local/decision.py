"""The learned decisions: for each verdict, a logistic regression over a few named signals."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Literal

from trimwick.judges.local import files

Signals = Mapping[str, float]


def decide(verdict: Literal["refusal", "leak"], signals: Signals) -> float:
    """Returns the log-odds of the verdict. `training/fit_decisions.py` fits the weights."""
    return weighed(_weights()[verdict], signals)


def weighed(weights: Mapping[str, float], signals: Signals) -> float:
    return weights["bias"] + sum(weights[name] * value for name, value in signals.items())


@cache
def _weights() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = json.loads(files.DECISIONS.read_text(encoding="utf-8"))
    return weights
