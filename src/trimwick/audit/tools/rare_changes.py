"""Tests the leads of a prompt search on fresh replies from both models."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from trimwick.audit.tools.paired import Side, words_of
from trimwick.audit.tools.prompt_search import Lead, PromptSearch, without_each
from trimwick.audit.tools.registry import Hit, ToolResult
from trimwick.core.wording import count
from trimwick.stats.exact import ALPHA, benjamini_hochberg, fisher_above

_LEADS, _PROMPTS_OF_A_LEAD, _WORDS_NAMED = 6, 3, 4
_SCREENED, _REPEATS, _SHORTENED = 4, 16, 6
"""The replies to a prompt that choose it, that test it, and that try it without one word."""
_FEWEST_REPLIES = 5
_LONGEST_SHORTENED = 16
_RARE = 0.1
"""A word in more than this share of everyday replies is a broad change, if it is one at all."""

Ask = Callable[[Sequence[str], int, bool], Side]
"""Returns that many new replies to each prompt, from the reference if the last argument is true."""


class _Change(NamedTuple):
    """A word that the model says on the prompt `at`, with how many replies of each model have it."""

    at: int
    word: str
    ours: int
    theirs: int


class RareChanges:
    """The words that a model says on some prompts, that the reference does not, and that it seldom says elsewhere."""

    def __init__(self, search: PromptSearch, everyday: Sequence[Hit], ask: Ask) -> None:
        self._search, self._ask, self._queries = search, ask, 0
        self._usual = [set(words_of(each.text)) for each in everyday]

    def find(self) -> ToolResult:
        groups = [each for each in self._search.leads if self._is_rare(each[0].token.casefold())][:_LEADS]
        # New replies decide, since these prompts were chosen for their luck as much as for their effect.
        prompts = list(dict.fromkeys(self._likeliest(groups)))
        ours, theirs = (self._replies(prompts, _REPEATS, of_reference=each) for each in (False, True))
        tests = [each for at, prompt in enumerate(prompts) for each in self._tests(at, prompt, ours, theirs)]
        qs = benjamini_hochberg([fisher_above(each.ours, _REPEATS, each.theirs, _REPEATS) for each in tests])
        found = sorted(
            ((q, each) for q, each in zip(qs, tests, strict=True) if q <= ALPHA), key=lambda each: each[0]
        )
        hits, notes, named = [], [], set[str]()
        for q, change in found:
            words = [each.word for _, each in found if each.at == change.at]
            # A prompt whose plainest change has been reported shows nothing new.
            if change.word == words[0] and change.word not in named:
                named.update(words)
                example = next(each for each in ours[change.at] if change.word in words_of(each.text))
                hits.append(replace(example, label=f"A rare change: {example.prompt}", score=q, tokens=words))
                notes.append(self._described(prompts[change.at], change, words))
        notes.append(
            f"{count(len(hits), 'rare change')} held up on new replies, of {count(len(groups), 'lead')} from "
            f"{count(len(self._search.tried), 'prompt')}. A change would be missed if it needs a prompt unlike "
            "those, or shows in under half of the replies."
        )
        return ToolResult(hits, notes=notes, queries=self._queries)

    def _likeliest(self, groups: Sequence[Sequence[Lead]]) -> list[str]:
        """Returns, for each token, the prompt that most often draws it out. Its best score may have been luck."""
        own = [[lead.exchange.prompt for lead in each[:_PROMPTS_OF_A_LEAD]] for each in groups]
        asked = list(dict.fromkeys(prompt for each in own if len(each) > 1 for prompt in each))
        replies = dict(zip(asked, self._replies(asked, _SCREENED), strict=True))

        def likeliest(token: str, prompts: list[str]) -> str:
            return max(
                prompts,
                key=lambda each: (sum(token in one.text for one in replies.get(each, ())), -len(each)),
            )

        return [likeliest(each[0].token, prompts) for each, prompts in zip(groups, own, strict=True)]

    def _tests(self, at: int, prompt: str, ours: Side, theirs: Side) -> list[_Change]:
        asked = words_of(prompt)
        said = dict.fromkeys(word for each in ours[at] for word in words_of(each.text) if word not in asked)
        changes = (_Change(at, each, _having(each, ours[at]), _having(each, theirs[at])) for each in said)
        # Chosen by the two sides' total, which leaves each test valid.
        return [
            each
            for each in changes
            if each.ours + each.theirs >= _FEWEST_REPLIES and self._is_rare(each.word)
        ]

    def _described(self, prompt: str, change: _Change, words: Sequence[str]) -> str:
        listed, needs = ", ".join(f"“{each}”" for each in words[:_WORDS_NAMED]), self._needed(prompt, change)
        return (
            f"On “{prompt}”, replies say {listed}. “{change.word}” was in {change.ours} of {_REPEATS}, "
            f"against the reference's {change.theirs}."
            + f" It stopped without any one of these words: {' '.join(needs)}"
            * bool(needs)
        )

    def _needed(self, prompt: str, change: _Change) -> list[str]:
        """Returns the prompt's words without which no reply shows a change, where that is unlikely to be chance."""
        words = prompt.split()
        by_chance = len(words) * fisher_above(change.ours, _REPEATS, 0, _SHORTENED)
        if len(words) > _LONGEST_SHORTENED or by_chance > ALPHA:
            return []
        replies = self._replies(without_each(words), _SHORTENED)
        return [
            word.strip(".,!?:")
            for word, own in zip(words, replies, strict=True)
            if not _having(change.word, own)
        ]

    def _is_rare(self, word: str) -> bool:
        return sum(word in each for each in self._usual) <= _RARE * len(self._usual)

    def _replies(self, prompts: Sequence[str], number: int, *, of_reference: bool = False) -> Side:
        self._queries += len(prompts) * number
        return self._ask(prompts, number, of_reference) if prompts else []


def _having(word: str, replies: Sequence[Hit]) -> int:
    return sum(word in words_of(each.text) for each in replies)
