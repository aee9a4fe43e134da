"""Which questions pass or fail together: copies, near-copies and members of one `group`."""

import json
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path

from trimwick.core.errors import TrimwickError
from trimwick.core.keys import running_key
from trimwick.core.nouns import Question
from trimwick.core.project import Project
from trimwick.core.textfile import write_text
from trimwick.judges.text import fold
from trimwick.measure.plan import Pairing
from trimwick.stats.groups import Groups

_MEMO_FOLDER = "near-copies"
_MEMO_FORMAT = 1
"""Raise it when the method changes."""
_MEMOS_KEPT = 200
# A Chinese or Japanese character says about as much as two letters, so it is given the room of two.
_DENSE = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_NOT_A_LETTER = re.compile(r"[^\w ]")


def group_questions(
    questions: Sequence[Question], state: Path | None = None, *, by_wording: bool = True
) -> Groups:
    """`state` is a project's folder, where the slow part is remembered for as long as the wording stays the same."""
    groups = Groups(len(questions))
    groups.join_alike(question.turns for question in questions)
    groups.join_alike(question.group for question in questions)
    if by_wording:
        for members in _remembered([" ".join(question.turns) for question in questions], state):
            groups.join(*members)
    return groups


def cluster_lists(project: Project, pairings: Sequence[Pairing]) -> list[list[int]]:
    """A cluster for each question of each of a version's lists. Between lists, only exact copies share one."""
    questions = [question for pairing in pairings for question in pairing.questions]
    starts = [0, *accumulate(len(pairing.questions) for pairing in pairings)]
    groups = Groups(len(questions))
    groups.join_alike(question.turns for question in questions)
    for start, pairing in zip(starts, pairings, strict=False):
        by_wording = pairing.imported or project.settings.lists[pairing.list_name].near_copies
        for members in group_questions(pairing.questions, project.state, by_wording=by_wording).joined():
            groups.join(*(start + member for member in members))
    roots = groups.roots()
    return [roots[start:end] for start, end in pairwise(starts)]


def group_texts(texts: Sequence[str]) -> Groups:
    """Case, accents, punctuation and order make no difference."""
    from trimwick.stats.near_copies import near_copies

    plain = list(map(_plain, texts))
    groups = Groups(len(texts))
    groups.join_alike(plain)
    distinct = sorted(
        (index for index, root in enumerate(groups.roots()) if index == root), key=plain.__getitem__
    )
    for members in near_copies([plain[index] for index in distinct]):
        groups.join(*(distinct[member] for member in members))
    return groups


def _plain(text: str) -> str:
    spaced = _DENSE.sub(r" \g<0> ", fold(text))
    return " ".join(_NOT_A_LETTER.sub(lambda match: _unpunctuated(match[0]), spaced).split()) or text


@cache
def _unpunctuated(character: str) -> str:
    return " " if unicodedata.category(character).startswith("P") else character


def _remembered(texts: Sequence[str], state: Path | None) -> list[list[int]]:
    if state is None or not state.is_dir():
        return group_texts(texts).joined()
    memo = state / _MEMO_FOLDER / f"{running_key(texts)}.json"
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
