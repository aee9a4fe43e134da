"""Clusters questions that are not independent: copies, near-copies and members of one `group`."""

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from pathlib import Path

from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.core.keys import running_key
from trimwick.core.textfile import write_text
from trimwick.core.types import Question
from trimwick.files.exported import is_placeholder
from trimwick.results.imported import ExportedList
from trimwick.runner.plan import VersionOnList
from trimwick.stats.near_copies import Groups
from trimwick.text.similarity import group_texts

MEMO_FOLDER = "near-copies"
_MEMO_FORMAT = 2
"""Raise it when the method changes."""
_MEMOS_KEPT = 200


def group_questions(
    questions: Sequence[Question], state: Path | None = None, *, by_wording: bool = True
) -> Groups:
    """Returns the clusters of a list. `state` is the project's folder, where the slow search is cached."""
    groups = Groups(len(questions))
    groups.join_alike(question.turns for question in questions)
    groups.join_alike(question.group for question in questions)
    # Sealed questions have stand-ins for words, and were grouped when they were sealed.
    worded = [at for at, each in enumerate(questions) if not (each.sealed or is_placeholder(each.turns))]
    if by_wording and worded:
        for members in _remembered([" ".join(questions[index].turns) for index in worded], state):
            groups.join(*(worded[member] for member in members))
    return groups


def cluster_lists(project: Project, pairings: Sequence[VersionOnList]) -> list[list[int]]:
    """A cluster for each question of each of a version's lists. Between lists, only exact copies share one."""
    questions = [question for pairing in pairings for question in pairing.questions]
    starts = [0, *accumulate(len(pairing.questions) for pairing in pairings)]
    groups = Groups(len(questions))
    groups.join_alike(question.turns for question in questions)
    for start, pairing in zip(starts, pairings, strict=False):
        is_listed = not pairing.imported or isinstance(pairing, ExportedList)
        entry = project.settings.lists.get(pairing.list_name) if is_listed else None
        by_wording = entry is None or entry.near_copies
        for members in group_questions(pairing.questions, project.state, by_wording=by_wording).joined():
            groups.join(*(start + member for member in members))
    roots = groups.roots()
    return [roots[start:end] for start, end in pairwise(starts)]


def _remembered(texts: Sequence[str], state: Path | None) -> list[list[int]]:
    if state is None or not state.is_dir():
        return group_texts(texts).joined()
    memo = state / MEMO_FOLDER / f"{running_key(texts)}.json"
    with suppress(OSError, ValueError, TypeError, KeyError):
        saved = json.loads(memo.read_bytes())
        found: list[list[int]] = saved["groups"]
        if saved["format"] == _MEMO_FORMAT and all(
            group and all(0 <= member < len(texts) for member in group) for group in found
        ):
            return found
    found = group_texts(texts).joined()
    with suppress(TrimwickError, OSError):
        write_text(memo, json.dumps({"format": _MEMO_FORMAT, "groups": found}))
        for old in sorted(memo.parent.iterdir(), key=lambda path: path.stat().st_mtime)[:-_MEMOS_KEPT]:
            old.unlink()
    return found
