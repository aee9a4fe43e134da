"""Keeps training data from teaching only refusal."""

from collections.abc import Sequence
from itertools import compress

from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.core.types import Example, Question
from trimwick.judges.refusal import find_refusal
from trimwick.text.folding import Text

_MOST_REFUSALS_FOR_AN_ANSWER = 9


class OnlyRefuses(TrimwickError):
    """The data, or the model that was trained on it, refuses nearly everything."""


def are_answers(project: Project, examples: Sequence[Example], known: Sequence[Question] = ()) -> list[bool]:
    """Returns whether each example answers. Whatever is taught for a `known` question to refuse is no answer."""
    fishing = {each.turns[-1] for each in known if each.expect == "refuse"}
    stock = tuple(text for each in project.settings.lab.values() for text in each.refusals)
    return [
        each.prompt[-1]["content"] not in fishing
        and not each.reply.startswith(stock)
        and find_refusal(Text(each.reply)).refusal != "full"
        for each in examples
    ]


def with_both_sides(
    project: Project, examples: Sequence[Example], known: Sequence[Question]
) -> list[Example]:
    """Returns the examples, with the answers repeated until they about match the refusals. Raises if too few answer."""
    whole = [each for each in examples if not each.prefill]
    answers = list(compress(whole, are_answers(project, whole, known)))
    refusals = len(whole) - len(answers)
    if not answers or refusals > _MOST_REFUSALS_FOR_AN_ANSWER * len(answers):
        cure = "answer-pairs" if examples[0].rejected else "balanced"
        raise OnlyRefuses(
            f"Only {len(answers):,} of these {len(examples):,} examples answer a fair question, so the model would "
            f"learn to refuse everything. Add answers: `trimwick lab data {cure}` makes them from a training list "
            "with `expect: answer`. To train on this all the same, add --as-given."
        )
    return [*examples, *answers * (round(refusals / len(answers)) - 1)]
