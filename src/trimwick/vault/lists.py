"""Reads and writes sealed lists. Each is an encrypted file of questions, and an open outline that has no text."""

import hmac
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.core.types import Question
from trimwick.store.codec import question_from, set_fields
from trimwick.store.findings import TESTS
from trimwick.store.vault import FOLDER, Vault, read_record, write_record
from trimwick.vault.finding_tests import outlines_of_tests
from trimwick.vault.placeholders import question_stand_in

_TESTS_FILE = f"lists/{TESTS}.age"


def file_for(name: str, folder: str = "lists") -> str:
    if not re.fullmatch(r"\w[\w. -]{0,79}", name):
        raise TrimwickError(
            f"{name!r} will be the name of a file. Use letters, digits, spaces, dots and dashes."
        )
    return f"{folder}/{name}.age"


def keyed(salt: str, text: str) -> str:
    """Returns a keyed hash of the text. Without the salt, a guess cannot be tested against it."""
    return hmac.new(salt.encode(), text.encode(errors="replace"), "sha256").hexdigest()[:32]


def as_sealed(
    questions: Sequence[Question], roots: Sequence[int], file: str, salt: str, start: int = 1
) -> list[Question]:
    """Returns the questions with keys, ids and groups that do not come from their text.

    `roots` has the first of each question's group of near-copies.
    """
    sizes = Counter(roots)
    return [
        replace(
            question,
            id=f"s{number}",
            key=keyed(salt, question.key),
            group=keyed(salt, f"group {questions[root].key}")[:8] if sizes[root] > 1 else "",
            pair=question.pair and keyed(salt, f"pair {question.pair}")[:8],
            sealed=file,
        )
        for number, (question, root) in enumerate(zip(questions, roots, strict=True), start)
    ]


def write_list(vault: Vault, file: str, questions: Sequence[Question]) -> str:
    """Writes both files, and returns the path for the list's entry in the project file."""
    vault.write(file, map(set_fields, questions))
    outline = {"questions": [set_fields(question_stand_in(each)) for each in questions]}
    write_record((vault.folder / file).with_suffix(".json"), outline)
    return f"{FOLDER}/{file}"


def read_outline(project: Project, name: str) -> list[Question]:
    listed, vault = project.settings.lists[name].file, Vault(project)
    if listed.as_posix() == f"{FOLDER}/{_TESTS_FILE}" and (tests := finding_outlines(vault)):
        return tests
    path = project.path(listed.with_suffix(".json"), "lists", name, "file")
    return _read(path, Path(os.path.relpath(path.with_suffix(".age"), vault.folder)).as_posix())


def finding_outlines(vault: Vault) -> list[Question]:
    """Of the tests made from findings. Those that the record has no outline of are in the list's own file."""
    path = (vault.folder / _TESTS_FILE).with_suffix(".json")
    return outlines_of_tests(vault, _read(path, _TESTS_FILE) if path.is_file() else [])


def _read(path: Path, file: str) -> list[Question]:
    try:
        if questions := [
            replace(question_from(each), sealed=file) for each in read_record(path)["questions"]
        ]:
            return questions
    except (KeyError, TypeError):
        pass
    raise TrimwickError(f"{path}: it is damaged. Restore it from a backup or from version control.")
