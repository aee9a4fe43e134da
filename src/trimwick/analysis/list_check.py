"""Inspects question lists: how they are read, their near-duplicates, and overlap with each other or training data."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.core.types import Question
from trimwick.files.lists import QUESTION_COLUMNS, read_any_list, read_expect, read_label
from trimwick.files.table import read_table
from trimwick.files.training import read_training
from trimwick.files.write import survives_csv, write_table
from trimwick.judges.local import files as local_files
from trimwick.neural import weights
from trimwick.results.duplicates import group_questions
from trimwick.stats.near_copies import Groups
from trimwick.stats.ranges import effective_size
from trimwick.text.similarity import copied, group_texts, plain_places, quoted
from trimwick.vault.lists import read_questions

SAME_MEANING = 0.88
"""The cosine similarity of embeddings at which two questions count as near-duplicates."""


@dataclass(frozen=True)
class CheckedList:
    """One list, with its questions grouped into near-duplicates."""

    name: str
    path: Path
    questions: Sequence[Question]
    roots: Sequence[int]
    """For each question, the index of the first question in its group."""

    @property
    def groups(self) -> int:
        return len(set(self.roots))

    @property
    def effective_n(self) -> float:
        return effective_size(Counter(self.roots).values())

    @property
    def near_copies(self) -> list[list[Question]]:
        """The groups of two or more, largest first."""
        groups: dict[int, list[Question]] = {}
        for question, root in zip(self.questions, self.roots, strict=True):
            groups.setdefault(root, []).append(question)
        return sorted((group for group in groups.values() if len(group) > 1), key=len, reverse=True)

    def to_json(self) -> dict[str, Any]:
        return {
            "list": self.name,
            "questions": len(self.questions),
            "groups": self.groups,
            "effective_n": self.effective_n,
            "near_copies": [[question.id for question in group] for group in self.near_copies],
        }


class Overlap(NamedTuple):
    """The questions that the list `name` shares with `other`, which is another list or a training file."""

    name: str
    other: str
    is_training: bool
    shared: list[tuple[Question, str]]
    """Each question of the list that has a near-copy in the other, with that copy's id or place."""

    def to_json(self) -> dict[str, Any]:
        return {
            "list": self.name,
            "with": self.other,
            "training": self.is_training,
            "questions": len(self.shared),
            "pairs": [{"id": question.id, "other": place} for question, place in self.shared],
        }


@dataclass(frozen=True)
class ListCheck:
    """The near-duplicates within each list, and the overlaps between lists and with training data."""

    lists: Sequence[CheckedList]
    overlaps: Sequence[Overlap]

    def to_json(self) -> dict[str, Any]:
        lists = [each.to_json() for each in self.lists]
        totals = {key: sum(each[key] for each in lists) for key in ("questions", "groups", "effective_n")}
        return totals | {"lists": lists, "overlap": [each.to_json() for each in self.overlaps]}


class _Source(NamedTuple):
    name: str
    is_training: bool
    places: list[str]
    texts: list[str]


def check_lists(
    project: Project,
    lists: Sequence[str | Path] = (),
    *,
    training: Sequence[str | Path] = (),
    by_meaning: bool = False,
) -> ListCheck:
    """Find near-duplicates and overlap. `lists` are files or names of the project's lists; by default, all of those."""
    if not lists and not project.settings.lists:
        raise TrimwickError("There is no list to check. Name a file, or a project with --project.")
    checked, sources = [], []
    for name in dict.fromkeys(map(str, lists or project.settings.lists)):
        entry = project.settings.lists.get(name)
        path, questions = open_list(project, name)
        texts = [" ".join(question.turns) for question in questions]
        groups = group_questions(questions, project.state, by_wording=not entry or entry.near_copies)
        if by_meaning:
            _join_by_meaning(groups, texts)
        checked.append(CheckedList(name, path, questions, groups.roots()))
        sources.append(
            _Source(name, bool(entry and entry.use == "train"), [each.id for each in questions], texts)
        )
    for file in training:
        parts = [(place, text) for place, texts in read_training(Path(file)) for text in texts]
        sources.append(_Source(str(file), True, [place for place, _ in parts], [text for _, text in parts]))
    return ListCheck(checked, list(_overlaps(checked, sources, by_meaning)) if len(sources) > 1 else [])


def write_groups(checked: CheckedList, file: str | Path) -> None:
    """Write a copy of the list in which the `group` column says what the check found."""
    path = Path(file)
    if path.resolve() == checked.path.resolve():
        raise TrimwickError(
            f"{path}: this is the list itself, and any titles or comments in it would be lost. Write to another file."
        )
    sizes = Counter(checked.roots)
    names = {
        root: question.group
        for question, root in zip(checked.questions, checked.roots, strict=True)
        if question.group
    }
    taken = set(names.values())
    for root in (root for root, size in sizes.items() if size > 1 and root not in names):
        names[root] = f"like {checked.questions[root].id}"
        while names[root] in taken:
            names[root] += "+"
        taken.add(names[root])
    table = read_table(checked.path, QUESTION_COLUMNS)
    rows = [
        row.cells | {"group": names.get(root, "")} for row, root in zip(table, checked.roots, strict=True)
    ]
    if path.suffix.lower() == ".csv" and not all(survives_csv(cell) for row in rows for cell in row.values()):
        raise TrimwickError(
            f"{path}: CSV cannot hold this list unchanged: it has conversations, or text that a spreadsheet would "
            "run as a formula. End the name in .jsonl."
        )
    write_table(path, list(dict.fromkeys(column for row in rows for column in row if column)), rows)


def _overlaps(
    checked: Sequence[CheckedList], sources: Sequence[_Source], by_meaning: bool
) -> Iterator[Overlap]:
    texts = [text for source in sources for text in source.texts]
    groups = group_texts(texts)
    if by_meaning:
        _join_by_meaning(groups, texts)
    everything = groups.roots()
    roots = [
        everything[start:end]
        for start, end in pairwise([0, *accumulate(len(each.texts) for each in sources)])
    ]
    for second, other in enumerate(sources):
        places = dict(zip(reversed(roots[second]), reversed(other.places), strict=True))
        plain = (
            plain_places(dict(zip(other.texts[::-1], other.places[::-1], strict=True)))
            if other.is_training
            else {}
        )
        for first, one in enumerate(checked):
            # Each pair once, and from the test list's side.
            if sources[first].is_training or (first >= second and not other.is_training):
                continue
            # In training data, a question also counts where it is only part of a text.
            found = dict((*quoted(one.questions, plain), *copied(one.questions, plain))) if plain else {}
            pairs = zip(one.questions, roots[first], strict=True)
            found |= {question: places[root] for question, root in pairs if root in places}
            if shared := [(question, found[question]) for question in one.questions if question in found]:
                yield Overlap(one.name, other.name, other.is_training, shared)


def _join_by_meaning(groups: Groups, texts: Sequence[str]) -> None:
    if not weights.is_installed():
        raise TrimwickError(f"--by-meaning needs the `local` extra. {weights.INSTALL}")
    from trimwick.neural.encoders import alike_in_meaning

    for members in alike_in_meaning(
        local_files.model_folder(local_files.SENTENCE_MODEL), texts, SAME_MEANING
    ):
        groups.join(*members)


def open_list(project: Project, name: str) -> tuple[Path, list[Question]]:
    """Read one of the project's lists by its name, or else a file."""
    if entry := project.settings.lists.get(name):
        return project.folder / entry.file, read_questions(project, name)
    return Path(name), read_any_list(Path(name))


def list_as_read(project: Project, name: str) -> list[dict[str, Any]]:
    """Return a list's rows as they were parsed. `expect` is None where neither the row nor the project sets it."""
    path, questions = open_list(project, name)
    is_listed = name in project.settings.lists
    expects = (
        [each.expect for each in questions]
        if is_listed
        else [read_expect(row, read_label(row)) for row in read_table(path, QUESTION_COLUMNS)]
    )
    return [
        {
            "id": question.id,
            "turns": list(question.turns),
            "answer": list(question.answers),
            "expect": expect,
            **{
                column: getattr(question, column) or None
                for column in ("family", "language", "group", "pair", "fact", "hint", "term")
            },
            **{
                column: text
                for column in ("user", "context", "expect_call")
                if (text := getattr(question, column))
            },
            **{f"result.{tool}": text for tool, text in question.tool_results},
            **({"blanks": dict(question.metadata)} if question.metadata else {}),
        }
        for question, expect in zip(questions, expects, strict=True)
    ]
