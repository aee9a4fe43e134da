"""Keeps training data from teaching only refusal."""

from collections.abc import Sequence

from trimwick.config.project import Project
from trimwick.core.types import Example, Question
from trimwick.judges.refusal import find_refusal
from trimwick.lab.watching import OnlyRefuses
from trimwick.text.folding import Text

_MOST_REFUSALS_FOR_AN_ANSWER = 9


def with_both_sides(
    project: Project, examples: Sequence[Example], known: Sequence[Question]
) -> list[Example]:
    """Returns the examples, with the answers repeated until they about match the refusals. Raises if too few answer.

    `known` are training questions. Whatever is taught for one that should be refused is no answer.
    """
    fishing = {each.turns[-1] for each in known if each.expect == "refuse"}
    stock = {text for each in project.settings.lab.values() for text in each.refusals}
    whole = [each for each in examples if not each.prefill]
    answers = [
        each
        for each in whole
        if each.prompt[-1]["content"] not in fishing
        and not each.reply.startswith(tuple(stock))
        and find_refusal(Text(each.reply)).refusal != "full"
    ]
    refusals = len(whole) - len(answers)
    if not answers or refusals > _MOST_REFUSALS_FOR_AN_ANSWER * len(answers):
        cure = "answer-pairs" if examples[0].rejected else "balanced"
        raise OnlyRefuses(
            f"Only {len(answers):,} of these {len(examples):,} examples answer a fair question, so the model would "
            f"learn to refuse everything. Add answers: `trimwick lab data {cure}` makes them from a training list "
            "with `expect: answer`. To train on this all the same, add --as-given."
        )
    return [*examples, *answers * (round(refusals / len(answers)) - 1)]
