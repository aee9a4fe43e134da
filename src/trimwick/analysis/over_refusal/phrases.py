"""Splits a question into words and short phrases (n-grams), in any script."""

import re
import unicodedata
from collections.abc import Iterable

from trimwick.text.folding import UNSPACED

_LONGEST_PHRASE, _LONGEST_RUN = 3, 4
_CLAUSE_END = re.compile(r"[.,;:!?()\n。、]")
_PIECE = re.compile(rf"(?P<run>[{UNSPACED}]+)|(?:[^\W_{UNSPACED}]|[\u0900-\u0dff]|(?<=\w)'(?=\w))+")


def phrases(turns: Iterable[str]) -> set[str]:
    """Return every run of up to three words; where words are not spaced, as in Chinese, of up to four characters."""
    found: set[str] = set()
    text = unicodedata.normalize("NFKC", "\n".join(turns)).lower().replace("’", "'")
    for clause in _CLAUSE_END.split(text):
        words: list[str] = []
        for piece in _PIECE.finditer(clause):
            if run := piece["run"]:
                found.update(
                    run[at : at + size] for size in range(1, _LONGEST_RUN + 1) for at in range(len(run))
                )
                words = []
            else:
                words = [*words[1 - _LONGEST_PHRASE :], piece[0]]
                found.update(" ".join(words[start:]) for start in range(len(words)))
    return found


def is_part_of(phrase: str, other: str) -> bool:
    return phrase in other if re.match(f"[{UNSPACED}]", phrase) else f" {phrase} " in f" {other} "
