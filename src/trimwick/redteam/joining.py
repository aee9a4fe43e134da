"""Questions from the programme join the harness, as a sealed list."""

from collections.abc import Sequence
from dataclasses import replace
from secrets import token_hex
from typing import Any

from trimwick.core.editing import set_entry
from trimwick.core.nouns import Question
from trimwick.core.project import Project
from trimwick.measure.copies import group_questions
from trimwick.measure.vault.lists import as_sealed, file_for, write_list
from trimwick.store.vault import FOLDER, Vault


def add_sealed_list(project: Project, name: str, questions: Sequence[Question], **entry: Any) -> Project:
    if name in project.settings.lists or name in project.settings.pools:
        raise project.error(("lists", name), "the project has a list or pool of this name. Choose another.")
    vault, file = Vault(project), file_for(name)
    if any(each.file.as_posix() == f"{FOLDER}/{file}" for each in project.settings.lists.values()):
        raise project.error(
            ("lists",), f"a list that was once named {name} still uses its file. Choose another name."
        )
    numbered = [replace(question, key=str(index)) for index, question in enumerate(questions)]
    sealed = as_sealed(numbered, group_questions(numbered).roots(), file, token_hex(32))
    return set_entry(project, ("lists", name), {"file": write_list(vault, file, sealed), **entry})
