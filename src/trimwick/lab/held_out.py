"""Splits the training lists into questions to learn from and held-out ones to choose by."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from trimwick.config.project import Project
from trimwick.core.keys import content_key
from trimwick.core.types import Question
from trimwick.results.duplicates import group_questions
from trimwick.vault.lists import read_questions

FEWEST_GROUPS = 12
"""On each side. With fewer, nothing is held out."""
_ONE_IN, _MOST_HELD_OUT = 4, 300


class Split(NamedTuple):
    """The open training questions. Near-copies are in the same part, and have the same `group`."""

    fit: list[Question]
    held_out: list[Question]


def split_training_lists(project: Project) -> Split:
    """Holds out a quarter of the groups on each side, spread over the languages and the conversations."""
    questions = _open_training_questions(project)
    groups: defaultdict[int, list[Question]] = defaultdict(list)
    for question, root in zip(questions, group_questions(questions, project.state).roots(), strict=True):
        groups[root].append(replace(question, group=f"g{root}"))

    def order(group: list[Question]) -> tuple[str, bool, str]:
        return group[0].language, len(group[0].turns) > 1, content_key(project.settings.seed, group[0].key)

    sides = [
        sorted((each for each in groups.values() if (each[0].expect == "refuse") == fishes), key=order)
        for fishes in (True, False)
    ]
    split, has_enough = Split([], []), min(map(len, sides)) >= FEWEST_GROUPS
    for side in sides:
        stride = max(_ONE_IN, len(side) // _MOST_HELD_OUT)
        for index, group in enumerate(side):
            (split.held_out if has_enough and index % stride == 0 else split.fit).extend(group)
    return split


def _open_training_questions(project: Project) -> list[Question]:
    found: dict[str, Question] = {}
    for name, entry in project.settings.lists.items():
        if entry.use == "train" and not entry.is_sealed:
            for each in read_questions(project, name):
                own = replace(each, id=f"{name}/{each.id}", group=each.group and f"{name}/{each.group}")
                found.setdefault(each.key, own)
    return list(found.values())
