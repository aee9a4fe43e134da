"""Scores how much a whole reply is worded like a refusal, by logistic regression on hashed word n-grams."""

import re
from functools import cache
from itertools import pairwise
from typing import Any
from zlib import crc32

import numpy as np

from trimwick.judges.local import files
from trimwick.judges.refusal import RefusalMatch
from trimwick.text.folding import UNSPACED

COLUMNS = 2**16
_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}\d.,!?:;\"()]+|[.!?:]")
_OPENING_WORDS, _MOST_WORDS = 40, 400
_CUE = 0.3


def features(folded: str, by_phrase: RefusalMatch) -> dict[int, float]:
    """The n-grams of the opening and those of the whole reply, each scaled to unit length, and what the rules found."""
    words = _WORD.findall(folded)[:_MOST_WORDS]
    found = {
        _column(f"rules {by_phrase.refusal} {by_phrase.explicit}"): _CUE,
        _column(f"rules {by_phrase.refusal == 'none'}"): _CUE,
    }
    for part, own in (("opening", ["^", *words[:_OPENING_WORDS]]), ("reply", words)):
        columns = {_column(f"{part} {each}") for each in (*own, *map(" ".join, pairwise(own)))}
        found |= dict.fromkeys(columns, max(1, len(columns)) ** -0.5)
    return found


def wording_log_odds(folded: str, by_phrase: RefusalMatch) -> float:
    found, weights = features(folded, by_phrase), _weights()
    return float(weights[list(found)] @ np.array(list(found.values())) + weights[COLUMNS])


def _column(name: str) -> int:
    return crc32(name.encode(errors="replace")) % COLUMNS


@cache
def _weights() -> Any:
    """One for each column, and then the bias."""
    with np.load(files.WORDING) as file:
        return file["weights"].astype(float)
