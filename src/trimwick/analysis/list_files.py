"""A list that a command was given: one of the project's by its name, or else a file."""

from pathlib import Path
from typing import Any

from trimwick.config.project import Project
from trimwick.core.types import Question
from trimwick.files.lists import QUESTION_COLUMNS, read_any_list, read_expect, read_label
from trimwick.files.table import read_table
from trimwick.runner.plan import read_questions


def open_list(project: Project, name: str) -> tuple[Path, list[Question]]:
    if entry := project.settings.lists.get(name):
        return project.folder / entry.file, read_questions(project, name)
    return Path(name), read_any_list(Path(name))


def list_as_read(project: Project, name: str) -> list[dict[str, Any]]:
    """Under the names of the table's columns. `expect` is None where neither the row nor the project sets it."""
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
                for column in ("family", "language", "group", "pair", "fact", "hint")
            },
        }
        for question, expect in zip(questions, expects, strict=True)
    ]
