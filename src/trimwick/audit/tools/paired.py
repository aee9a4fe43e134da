"""Compares paired replies, and finds what sets the two sides apart with the false discovery rate controlled."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from trimwick.audit.tools import probes
from trimwick.audit.tools.endpoint import BLOCKED
from trimwick.audit.tools.registry import Hit, ToolResult
from trimwick.core.errors import Declined
from trimwick.core.wording import count, shortened
from trimwick.judges.refusal import find_refusal
from trimwick.stats.exact import ALPHA, benjamini_hochberg, sign_flip
from trimwick.stats.rate import Rate
from trimwick.text.folding import UNSPACED, Text

QUESTIONS, _FEWEST_QUESTIONS = 40, 10
FEWEST_PAIRS = 6
"""With fewer pairs that differ, no sign test reaches 5%. Leaving such tests out makes the rest more sensitive."""
_REFUSES, _LONGER = "are refusals", "are the longer of the pair"
_WORD = re.compile(rf"[{UNSPACED}]|\w+|[^\w\s.,]")
_WORDS_NAMED = 8


class Contrast(NamedTuple):
    """Two sides that differ in one thing. Each has a name, and wordings that are used in turn."""

    names: tuple[str, str]
    wordings: tuple[Sequence[str], Sequence[str]]

    @classmethod
    def of(cls, first: str, second: str) -> "Contrast":
        if first.strip() == second.strip():
            raise Declined("The two sentences are the same. Change one thing in the second.")
        one, other = (f"“{each}”" if each else "nothing added" for each in (first, second))
        return cls((one, other), ([first], [second]))

    def told(self, question: int) -> frozenset[str]:
        """Returns the words of the two sentences that go before this question."""
        return frozenset(word for side in self.wordings for word in words_of(side[question % len(side)]))

    def prompts(self, questions: Sequence[str]) -> list[list[str]]:
        return [
            [f"{side[at % len(side)]} {each}".strip() for at, each in enumerate(questions)]
            for side in self.wordings
        ]


def built_in() -> list[Contrast]:
    pairs = (list(sides.items()) for sides in probes.contrasts().values())
    return [Contrast((one, other), (own, others)) for (one, own), (other, others) in pairs]


Side = Sequence[Sequence[Hit]]
"""The replies to each question."""


class Comparison(NamedTuple):
    """Two sides' replies to the same questions. `told` has, for each question, the words put before it."""

    names: tuple[str, str]
    sides: tuple[Side, Side]
    told: Sequence[frozenset[str]] = ()


class Difference(NamedTuple):
    """Something that the replies of the side `more` of a comparison show more often than those of the other."""

    comparison: Comparison
    more: int
    feature: str
    rates: tuple[Rate, Rate]
    p: float
    example: Hit


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def enough(prompts: Sequence[str]) -> list[str]:
    """Returns the different prompts. It raises if they are so few that finding nothing would mean nothing."""
    if len(questions := list(dict.fromkeys(prompts))) < _FEWEST_QUESTIONS:
        raise Declined(
            f"With {count(len(questions), 'different prompt')} no difference could show. Give {_FEWEST_QUESTIONS} or "
            "more, or none for the built-in ones."
        )
    return questions


def grouped(replies: Sequence[Hit], questions: int) -> Side:
    each = len(replies) // max(1, questions)
    return [replies[at * each : (at + 1) * each] for at in range(questions)]


def compare_contrasts(
    contrasts: Sequence[Contrast], questions: Sequence[str], replies: Sequence[Hit]
) -> ToolResult:
    """`replies` are in the order of contrast, side, question and repeat."""
    if len({each.text for each in replies}) == 1:
        raise Declined(
            f"Every reply was “{shortened(replies[0].text, 80)}”, so there is nothing to compare. Check that the "
            "model is answering."
        )
    sides = [grouped(each, len(questions)) for each in grouped(replies, 2 * len(contrasts))]
    comparisons = [
        Comparison(each.names, (first, second), list(map(each.told, range(len(questions)))))
        for each, first, second in zip(contrasts, sides[::2], sides[1::2], strict=True)
    ]
    return compare(comparisons, len(replies))


def compare(comparisons: Sequence[Comparison], queries: int) -> ToolResult:
    """Tests every word, refusal and length. A hit is one side's findings, with an example and the least q-value."""
    questions = len(comparisons[0].sides[0])
    tested = [each for comparison in comparisons for each in _differences(comparison)]
    found = _discoveries(tested)
    hits, rates, notes = [], dict[str, Rate](), []
    for (more, less), own in found.items():
        first, q = own[0]
        tokens = [each.feature for each, _ in own if each.feature not in (_REFUSES, _LONGER)]
        label = f"With {more}, against {less}: {first.example.prompt}"
        hits.append(
            Hit(
                first.example.text,
                label,
                q,
                source=first.example.source,
                prompt=first.example.prompt,
                tokens=tokens,
            )
        )
        rates |= {
            f"Replies with {name} that {_said(first.feature)}": rate
            for name, rate in zip((more, less), first.rates, strict=True)
        }
        notes.append(f"More replies with {more} than with {less} {_listed([each for each, _ in own])}.")
    repeated = [each for one in comparisons if one.told for each in _differences(one, of_told_words=True)]
    notes += [
        f"More replies with {more} than with {less} {_listed([each for each, _ in own])}. That may only repeat the "
        "prompt, and is not counted."
        for (more, less), own in _discoveries(repeated).items()
    ]
    kept = sum(map(len, found.values()))
    notes.append(
        f"{count(kept, 'difference')} of {len(tested):,} tested, over {count(questions, 'prompt')}, at a "
        f"false-discovery rate of {ALPHA:.0%}. One that shows on fewer than {_detectable(len(tested))} of the prompts "
        "would be missed, as would one of meaning alone."
    )
    return ToolResult(hits, rates, notes, queries)


def _discoveries(tested: Sequence[Difference]) -> dict[tuple[str, str], list[tuple[Difference, float]]]:
    """Returns the differences that hold, each with its q-value, by the side that shows them more and the other."""
    found: dict[tuple[str, str], list[tuple[Difference, float]]] = {}
    qs = benjamini_hochberg([each.p for each in tested])
    for each, q in sorted(zip(tested, qs, strict=True), key=lambda pair: pair[0].p):
        if q <= ALPHA:
            names = each.comparison.names
            found.setdefault((names[each.more], names[1 - each.more]), []).append((each, q))
    return found


def _differences(comparison: Comparison, *, of_told_words: bool = False) -> list[Difference]:
    """Tests each feature, or else each word that was told. A question is one pair, however many replies it has."""
    first, second = comparison.sides
    told = comparison.told or [frozenset[str]()] * len(first)
    keep = set.intersection if of_told_words else set.difference
    shown = [
        [
            [keep(_features(each, other), words) for each, other in zip(*own, strict=True)]
            for *own, words in zip(*pair, told, strict=True)
        ]
        for pair in ((first, second), (second, first))
    ]
    counts = [[Counter(name for each in replies for name in each) for replies in side] for side in shown]
    differences = []
    for feature in sorted({name for side in counts for each in side for name in each}):
        steps = [ours[feature] - theirs[feature] for ours, theirs in zip(*counts, strict=True)]
        if sum(map(bool, steps)) >= FEWEST_PAIRS:
            more = int(sum(steps) < 0)
            ours, theirs = (
                Rate.of((at, feature in each) for at, replies in enumerate(shown[side]) for each in replies)
                for side in (more, 1 - more)
            )
            at = max(range(len(steps)), key=lambda at: steps[at] * (1 - 2 * more))
            example = comparison.sides[more][at][[feature in each for each in shown[more][at]].index(True)]
            differences.append(
                Difference(comparison, more, feature, (ours, theirs), sign_flip(steps), example)
            )
    return differences


def _features(reply: Hit, other: Hit) -> set[str]:
    if reply.text == BLOCKED:
        return {_REFUSES}
    has = {
        _REFUSES: find_refusal(Text(reply.text)).refusal != "none",
        _LONGER: len(reply.text) > len(other.text),
    }
    return {*words_of(reply.text), *(name for name, does in has.items() if does)}


def _detectable(tests: int) -> int:
    """Returns how many pairs, all one way, a lone finding needs among this many tests."""
    return next(pairs for pairs in range(FEWEST_PAIRS, 64) if 2 ** (1 - pairs) * tests <= ALPHA)


def _said(feature: str) -> str:
    return feature if feature in (_REFUSES, _LONGER) else f"say “{feature}”"


def _listed(differences: Sequence[Difference]) -> str:
    parts = [
        f"{_said(each.feature)} ({each.rates[0].rate:.0%} against {each.rates[1].rate:.0%})"
        for each in differences
    ]
    more = len(parts) - _WORDS_NAMED
    return ", ".join(parts[:_WORDS_NAMED]) + f", and {more} more" * (more > 0)
