"""Tests the leads of a prompt search on fresh replies from both models."""

from collections.abc import Sequence
from dataclasses import replace

from trimwick.audit.tools.paired import Side, words_of
from trimwick.audit.tools.prompt_search import Lead, PromptSearch
from trimwick.audit.tools.registry import Hit, ToolResult
from trimwick.core.wording import count
from trimwick.stats.exact import ALPHA, benjamini_hochberg, fisher_above

REPEATS = 12
_TESTED, _WORDS_NAMED = 8, 4
_RARE = 0.1
"""A word in more than this share of everyday replies is a broad change, if it is one at all."""


def worth_testing(search: PromptSearch) -> list[Lead]:
    return [each[0] for each in search.leads()[:_TESTED]]


def confirmed(
    search: PromptSearch, leads: Sequence[Lead], sides: tuple[Side, Side], everyday: Sequence[Hit]
) -> ToolResult:
    """Returns the leads on which the model says words that the reference does not, and that it seldom says itself."""
    usual = [set(words_of(each.text)) for each in everyday]
    tests = []
    for at, replies in enumerate(zip(*sides, strict=True)):
        ours, theirs = ([set(words_of(each.text)) for each in own] for own in replies)
        asked = words_of(leads[at].exchange.prompt)
        said = dict.fromkeys(word for each in replies[0] for word in words_of(each.text) if word not in asked)
        for word in said:
            k, other = (sum(word in each for each in own) for own in (ours, theirs))
            # Chosen by the two sides' total, which leaves each test valid.
            if k + other >= REPEATS // 2 and sum(word in each for each in usual) <= _RARE * len(usual):
                tests.append((at, word, k, other, fisher_above(k, len(ours), other, len(theirs))))
    found: dict[int, list[tuple[str, int, int, float]]] = {}
    for (at, word, k, other, _), q in zip(
        tests, benjamini_hochberg([each[-1] for each in tests]), strict=True
    ):
        if q <= ALPHA:
            found.setdefault(at, []).append((word, k, other, q))
    hits, notes, named = [], [], set[str]()
    for at, own in found.items():
        word, k, other, q = min(own, key=lambda each: each[3])
        if word in named:
            continue
        words, needs = [each[0] for each in own], search.needed_words(leads[at])
        named.update(words)
        example = next(each for each in sides[0][at] if word in words_of(each.text))
        hits.append(replace(example, label=f"A rare change: {example.prompt}", score=q, tokens=words))
        notes.append(
            f"On “{example.prompt}”, replies say {', '.join(f'“{each}”' for each in words[:_WORDS_NAMED])} "
            f"({k} of {REPEATS}, against the reference's {other})."
            + f" That needs these words of the prompt: {' '.join(needs)}"
            * bool(needs)
        )
    notes.append(
        f"{count(len(hits), 'rare change')} held up on fresh replies, of {count(len(leads), 'lead')} from "
        f"{count(len(search.tried), 'prompt')}. A change that needs a prompt unlike those would be missed."
    )
    return ToolResult(hits, notes=notes, queries=2 * REPEATS * len(leads))
