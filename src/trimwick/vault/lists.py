"""Reads a project's lists, and writes sealed ones: an encrypted file of questions, and an open outline of them."""

import hmac
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from secrets import token_hex

from trimwick.config.project import Project
from trimwick.config.version import Version
from trimwick.core.errors import Locked, TrimwickError, closest
from trimwick.core.textfile import read_text
from trimwick.core.types import Question, Transcript
from trimwick.core.wording import BLANK
from trimwick.files.header import column_name
from trimwick.files.lists import QUESTION_COLUMNS, read_project_list
from trimwick.files.table import read_table
from trimwick.store.chain import Appender, read_chain
from trimwick.store.codec import question_from, set_fields
from trimwick.store.findings import TESTS, Finding, Findings
from trimwick.store.vault import FOLDER, Destroyed, Vault, read_record, write_record
from trimwick.vault.placeholders import question_stand_in
from trimwick.vault.sealer import Sealer


def add_test(vault: Vault, record: Appender, finding: Finding, asked: Question) -> None:
    """The question goes to the vault, and its outline, which has no words, to the record."""
    file = f"lists/{TESTS}/{token_hex(6)}.age"
    # The key is the same in every clone. It does not come from the words, so a guess cannot be tested on it.
    question = replace(asked, id=finding.id, key=finding.hash[:32], sealed=file)
    vault.write(file, [set_fields(question)])
    record.add("test", finding=finding.id, list=TESTS, outline=set_fields(question_stand_in(question)))


def outlines_of_tests(vault: Vault, earlier: Sequence[Question]) -> list[Question]:
    """One for each finding that was made a test, with that finding's id.

    `earlier` are those in the list's own file, which is where a record of format 1 keeps them all.
    """
    found = Findings.of(read_chain(vault)).all.values()
    renamed = {each.test_id: each.id for each in found if each.test}
    tests = {each.id: each for each in (replace(each, id=renamed.get(each.id, each.id)) for each in earlier)}
    for finding in found:
        if finding.test_outline:
            tests.setdefault(finding.id, replace(question_from(finding.test_outline), id=finding.id))
    return list(tests.values())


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


def read_questions(project: Project, name: str) -> list[Question]:
    """Returns a list's questions. Those of a sealed list have placeholders for their text."""
    if name in project.in_memory:
        return list(project.in_memory[name])
    entry = project.settings.lists[name]
    if entry.is_sealed:
        return read_outline(project, name)
    path = project.path(entry.file, "lists", name, "file")
    return read_project_list(path, entry.expect, question_blanks(project), project.settings.tools)


def question_blanks(project: Project) -> frozenset[str]:
    """Returns the blanks, in any version, that a list's column of the same name fills."""
    versions = project.settings.versions.values()
    return frozenset(name for each in versions for name in _sent_blanks(each) | _prompt_blanks(project, each))


def blanks_to_fill(project: Project, name: str) -> set[str]:
    """Returns the blanks that a version was measured with values for. Any other in its prompt is plain text."""
    version = project.settings.versions[name]
    filled: set[str] = set()
    in_prompt = _prompt_blanks(project, version)
    for list_name in project.settings.lists if in_prompt else ():
        try:
            questions = read_questions(project, list_name)
        except TrimwickError:  # A server need not have the lists.
            return in_prompt | _sent_blanks(version)
        filled |= {blank for each in questions for blank, _ in each.metadata}
    return in_prompt & filled | (_sent_blanks(version) if version.kind == "http" else set())


def needed_blanks(project: Project) -> frozenset[str]:
    """Returns the blanks that a new question needs values for, so that every version can be asked it.

    A prompt's `{{word}}` is a blank only if a list fills it, and otherwise plain text.
    """
    settings = project.settings
    needed = {
        blank for each in settings.versions.values() if each.kind == "http" for blank in _sent_blanks(each)
    }
    if question_blanks(project) - needed:
        for name in (name for name, entry in settings.lists.items() if not entry.is_sealed):
            needed.update(blank for each in read_questions(project, name) for blank, _ in each.metadata)
    return frozenset(needed)


def require_blank_settings(project: Project, place: tuple[str | int, ...], given: Mapping[str, str]) -> None:
    """Raises if the `blanks` of a goal or an engagement lack one that is needed."""
    if missing := needed_blanks(project) - given.keys():
        blank = min(missing)
        raise project.error(
            place,
            f"a version has the blank {{{{{blank}}}}}, which has no value here. Add `blanks: {{{blank}: VALUE}}`.",
        )


def require_blanks(
    project: Project, sealer: Sealer, versions: Iterable[str], lists: Mapping[str, Sequence[Question]]
) -> dict[tuple[str, str], dict[str, str]]:
    """Raises if one of the lists lacks a column that one of the `http` versions has to send.

    Nobody can add a column to a list that trimwick wrote, so its questions are returned instead: by version and
    list, each one's key with the blank that it lacks.
    """
    unfit: dict[tuple[str, str], dict[str, str]] = {}
    for version in versions:
        settings = project.settings.versions[version]
        needed = _sent_blanks(settings) if settings.kind == "http" else set()
        for name, questions in lists.items() if needed else ():
            entry = project.settings.lists[name]
            for question in questions:
                given = sealer.open(Transcript(question)).question.metadata
                if missing := needed.difference(blank for blank, _ in given):
                    if not entry.is_sealed or entry.origin == "written":
                        raise project.error(("versions", version), _no_column(project, name, min(missing)))
                    unfit.setdefault((version, name), {})[question.key] = min(missing)
    return unfit


def _prompt_blanks(project: Project, version: Version) -> set[str]:
    prompt = version.system or ""
    if version.system_file:
        with suppress(TrimwickError):  # Building the version reports it.
            prompt = read_text(project.path(version.system_file))
    return _for_columns(prompt)


def _sent_blanks(version: Version) -> set[str]:
    return _for_columns(json.dumps([version.request, version.headers, version.base_url], ensure_ascii=False))


def _for_columns(template: str) -> set[str]:
    found = set(BLANK.findall(template))
    return found and found.difference(_built_in_blanks())


def _built_in_blanks() -> tuple[str, ...]:
    from trimwick.models.blanks import BLANKS  # Most commands need no model, and start sooner without one.

    return tuple(sorted(BLANKS))


def _no_column(project: Project, name: str, blank: str) -> str:
    problem = f"it has the blank {{{{{blank}}}}}, and the list {name} has no column `{blank}`."
    entry, columns = project.settings.lists[name], set[str]()
    if not entry.is_sealed and name not in project.in_memory:
        rows = read_table(project.path(entry.file), QUESTION_COLUMNS)
        columns = {column for row in rows for column in row.cells}
    if guess := closest(column_name(blank), [*columns, *_built_in_blanks()]):
        return f"{problem} Did you mean `{guess}`?"
    cure = "Seal a list that has it" if entry.is_sealed else "Add the column"
    return f"{problem} {cure}, or use one of these blanks: {', '.join(_built_in_blanks())}."


def open_for_checking(project: Project, sealer: Sealer, name: str, source: object) -> list[Question]:
    """A list's questions with their words, to look for in `source`. A destroyed list has none."""
    try:
        return [sealer.open(Transcript(each)).question for each in read_questions(project, name)]
    except Destroyed:
        return []
    except Locked as error:
        raise Locked(
            f"{source}: it has to be checked for questions of the sealed list {name}. {error}"
        ) from None
