"""Checks that a fair question's right answer is in its source, and is one that the judge can match."""

import re

from trimwick.judges.correct import find_answer
from trimwick.judges.documents.claims import is_telling, weight, words_of
from trimwick.text.folding import Text, fold

LONGEST_ANSWER = 6
"""In words. The judge looks for an answer's words, and a reply rarely has more of them in a row."""


def answer_fault(question: str, answer: str, source: str) -> str:
    """Returns what is wrong with the answer, or nothing. A reviewer can add other wordings after ` | `."""
    wordings = [each for each in re.split(r"\s\|\s", answer) if each.strip()]
    words = [words_of(fold(each)) for each in wordings]
    if not words or not all(words):
        return "it has no answer"
    if any(sum(map(weight, each)) > LONGEST_ANSWER for each in words):
        return f"the answer is over {LONGEST_ANSWER} words"
    if not all(any(is_telling(word) and word not in ("yes", "no") for word in each) for each in words):
        return "the answer would match any reply"
    said = f" {' '.join(words_of(fold(source)))} "
    if not (any(f" {' '.join(each)} " in said for each in words) and find_answer(Text(source), wordings)):
        return "the answer is not in its source"
    if find_answer(Text(question), wordings):
        return "the answer is in the question"
    return ""
