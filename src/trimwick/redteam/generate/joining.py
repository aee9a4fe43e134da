"""Questions from the programme join the harness, as a sealed list."""

from collections.abc import Sequence
from dataclasses import replace
from secrets import token_hex
from typing import Any

from trimwick.config.editing import set_entry
from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.core.types import Question
from trimwick.results.duplicates import group_questions
from trimwick.store.findings import TESTS
from trimwick.store.vault import FOLDER, Vault
from trimwick.vault.lists import as_sealed, file_for, write_list


def add_sealed_list(project: Project, name: str, questions: Sequence[Question], **entry: Any) -> Project:
    if name in (*project.settings.lists, *project.settings.pools, TESTS):
        raise project.error(("lists", name), "this name is taken. Choose another.")
    vault, file = Vault(project), file_for(name)
    if vault.names(file):
        raise TrimwickError(
            f"{vault.folder / file}: the vault has an earlier list of this name. Choose another."
        )
    set_entry(project, ("lists", name), {"file": f"{FOLDER}/{file}", **entry}, dry_run=True)
    numbered = [replace(question, key=str(index)) for index, question in enumerate(questions)]
    sealed = as_sealed(numbered, group_questions(numbered).roots(), file, token_hex(32))
    return set_entry(project, ("lists", name), {"file": write_list(vault, file, sealed), **entry})
