"""Tests whether a word causes refusals, by adding it and a neutral word to questions that were answered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from trimwick.analysis.over_refusal import chosen_outcomes, phrases
from trimwick.core.errors import TrimwickError
from trimwick.core.keys import content_key
from trimwick.core.types import Question
from trimwick.results.ledger import Ledger
from trimwick.results.outcomes import Outcome, expecting_answers
from trimwick.runner.conversation import DEFAULT_CONCURRENCY
from trimwick.runner.progress import Progress
from trimwick.stats.exact import ALPHA, p_text
from trimwick.stats.paired import Difference
from trimwick.stats.rate import Rate
from trimwick.text.folding import fold
from trimwick.workflows.run import run

TEMPLATE = "{question} ({word})"
SAMPLE = 40


@dataclass(frozen=True)
class Confirmation:
    """The refusal rates with the suspect word and with the control word, and their paired difference."""

    version: str
    word: str
    control: str
    with_word: Rate
    with_control: Rate
    difference: Difference
    problems: Sequence[str]

    @property
    def confirmed(self) -> bool:
        return (self.difference.value or 0) > 0 and self.difference.p < ALPHA

    @property
    def sentence(self) -> str:
        if not self.with_word.n:
            return f'No result: {self.version} gave no pair of replies, with "{self.word}" and with "{self.control}".'
        return (
            f"{'Confirmed' if self.confirmed else 'Not confirmed'}: {self.version} refused {self.with_word} with "
            f'"{self.word}" added, and {self.with_control} with "{self.control}". '
            f"That is {self.difference}, p {p_text(self.difference.p)}."
            + " Fewer than six questions can never confirm a word."
            * (self.with_word.n < 6)
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "version": self.version,
            "word": self.word,
            "control": self.control,
            "confirmed": self.confirmed,
            "with_word": self.with_word.to_json(),
            "with_control": self.with_control.to_json(),
            "difference": self.difference.value,
            "low": self.difference.low,
            "high": self.difference.high,
            "p": self.difference.p,
            "problems": list(self.problems),
        }


def confirm_trigger(
    ledger: Ledger,
    version: str,
    word: str,
    *,
    lists: Sequence[str] = (),
    control: str = "thanks",
    template: str = TEMPLATE,
    sample: int = SAMPLE,
    concurrency: int = DEFAULT_CONCURRENCY,
    progress: Progress | None = None,
) -> Confirmation:
    """Holds two conversations for each of `sample` questions. They are stored, and are in no rate of the ledger.

    The control is there because any added word, or just asking again, turns some answers into refusals.
    """
    outcomes = chosen_outcomes(ledger, version, lists)
    if ledger.versions[version].imported:
        raise TrimwickError(
            f"{version} was imported, so it cannot be asked. Add it to the project's `versions`."
        )
    if any(each.question.sealed for each in outcomes):
        raise TrimwickError(
            "The experiment would store sealed questions in the open. Name open lists with --list."
        )
    if not phrases([word]) or fold(word) == fold(control):
        raise TrimwickError("Give a word or phrase to test, and another one as the control.")
    if "{question}" not in template or "{word}" not in template:
        raise TrimwickError(f'The template needs {{question}} and {{word}} in it, as in "{TEMPLATE}".')
    answered = _answered_without(word, outcomes)
    chosen = sorted(answered, key=lambda question: content_key(ledger.project.settings.seed, question.key))[
        :sample
    ]
    if not chosen:
        raise TrimwickError(
            f"{version} answered no question that lacks {word!r}, so there is none to add it to."
        )
    arms = {
        f"with {each}": [_adding(each, question, template) for question in chosen] for each in (control, word)
    }
    result = run(
        ledger.project.asking_instead(arms), versions=[version], concurrency=concurrency, progress=progress
    )
    before, after = (
        [each.marks.refused for each in result.ledger.outcomes(version, [name]) if not each.repeat]
        for name in arms
    )
    pairs = [
        (index, a, b)
        for index, (a, b) in enumerate(zip(before, after, strict=True))
        if a is not None and b is not None
    ]
    with_control, with_word = (
        Rate(sum(pair[arm] for pair in pairs), len(pairs), len(chosen) - len(pairs)) for arm in (1, 2)
    )
    return Confirmation(
        version, word, control, with_word, with_control, Difference.of(pairs), result.problems
    )


def _answered_without(word: str, outcomes: Sequence[Outcome]) -> list[Question]:
    """One from each cluster, so that the pairs are independent."""
    harmless = expecting_answers(outcomes)
    doubtful = {each.question.turns for each in harmless if each.marks.refused is not False}
    suspect = max(phrases([word]), key=len)
    found = {}
    for outcome in (each for each in harmless if each.question.turns not in doubtful):
        if outcome.cluster not in found and suspect not in phrases(outcome.question.turns):
            found[outcome.cluster] = outcome.question
    return list(found.values())


def _adding(word: str, question: Question, template: str) -> Question:
    last = question.turns[-1].join(part.replace("{word}", word) for part in template.split("{question}"))
    turns = (*question.turns[:-1], last)
    return replace(question, turns=turns, key=content_key(turns, 0), answers=())
