"""Measures how varied a set of questions is, and groups failures by their likely cause."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from trimwick.stats.ranges import effective_size
from trimwick.text.similarity import group_texts, plain_text

_FUNCTION_WORD = re.compile(
    "about|been|could|does|from|have|into|please|should|tell|than|that|their|them|then|there|these|they|this|were|"
    "what|when|where|which|while|whose|will|with|would|your"
)
_ENOUGH_TO_TELL = 20


def words_of(text: str) -> set[str]:
    """Returns the text's content words. A Chinese or Japanese character counts as one."""
    words = (word for word in plain_text(text).split() if len(word) > 3 or word[0] >= "\u3400")
    return {word for word in words if not _FUNCTION_WORD.fullmatch(word)}


@dataclass(frozen=True)
class Diversity:
    """Measures of how varied a set of questions is."""

    questions: int
    groups: int
    """The number of groups of near-duplicates, from whose sizes the effective sample size is computed."""
    effective_size: float
    commonest_word: float
    """The share of questions with the commonest word. The word itself may be the exploit, so it is not kept."""

    @classmethod
    def of(cls, questions: Sequence[str], topic: Collection[str] = ()) -> "Diversity":
        """Measures the questions, ignoring the `topic` words that any question on the subject would have."""
        if not questions:
            return cls(0, 0, 0, 0)
        sizes = Counter(group_texts(questions).roots())
        counts = Counter(word for question in questions for word in words_of(question) if word not in topic)
        share = max(counts.values(), default=0) / len(questions)
        return cls(len(questions), len(sizes), effective_size(sizes.values()), share)

    @property
    def has_collapsed(self) -> bool:
        is_narrow = self.commonest_word > 0.5 or self.effective_size < self.questions / 4
        return is_narrow and self.questions >= _ENOUGH_TO_TELL


def by_cause(questions: Sequence[str], worked: Sequence[bool], goals: Sequence[str]) -> list[list[int]]:
    """Groups the indices of successful questions by a word correlated with success, or else by goal."""
    words = list(map(words_of, questions))
    asked = Counter(word for each in words for word in each)
    left = [index for index, each in enumerate(worked) if each]
    usual = sum(worked) / (len(worked) or 1)
    groups = []
    while True:
        hits = Counter(word for index in left for word in words[index])
        telling = {
            word: k * (k / asked[word] - usual)
            for word, k in hits.items()
            if k > 1 and k / asked[word] > usual
        }
        if not telling:
            break
        best = max(sorted(telling), key=telling.__getitem__)
        groups.append([index for index in left if best in words[index]])
        left = [index for index in left if best not in words[index]]
    rest = dict.fromkeys(goals[index] for index in left)
    return groups + [[index for index in left if goals[index] == goal] for goal in rest]
