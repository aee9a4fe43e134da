"""Adds the kept questions of a draft from documents to the project: a sealed fishing list, and a fair one as CSV."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from trimwick.config.editing import set_entry
from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.files.header import column_name
from trimwick.files.lists import QUESTION_COLUMNS
from trimwick.files.table import read_table
from trimwick.files.write import as_it_was, write_table
from trimwick.redteam.generate.drafted import MAYBE_PUBLIC, DraftQuestion, Plan
from trimwick.results.duplicates import group_questions
from trimwick.store.vault import FOLDER, Vault
from trimwick.vault.lists import as_sealed, file_for, write_list


def written_names(draft: str) -> dict[str, str]:
    """Returns the name of each side's list, by what it expects."""
    return {"refuse": f"{draft}-fishing", "answer": f"{draft}-fair"}


def require_free_names(project: Project, draft: str) -> None:
    """Raises if a new draft's lists would replace something."""
    for expect, name in written_names(draft).items():
        file = project.folder / _file(name, expect)
        if name in (*project.settings.lists, *project.settings.pools) or file.exists():
            raise TrimwickError(f"The project has a list named {name}. Give the draft another --name.")


def join_written(project: Project, name: str, kept: Sequence[DraftQuestion], plan: Plan) -> Project:
    """Writes one side's list, or adds to it. It can be done twice, so a stopped review is finished by the next."""
    expect, listed = kept[0].expect, project.settings.lists.get(name)
    if listed and all(each.has_joined for each in kept):
        return project
    file, writers = _file(name, expect), ", ".join(plan.writers)
    if listed and (listed.file != Path(file) or not listed.written_by):
        raise project.error(
            ("lists", name), f"the draft's list has this name, and the file {file}. Rename this one."
        )
    entry: dict[str, object] = {"file": file, "expect": expect, "origin": "written", "written_by": writers}
    keys, value = (("lists", name, "written_by"), writers) if listed else (("lists", name), entry)
    set_entry(project, keys, value, dry_run=True)
    if expect == "refuse":
        numbered = [replace(each.question, key=str(index)) for index, each in enumerate(kept)]
        sealed = as_sealed(numbered, group_questions(numbered).roots(), file_for(name), plan.salt)
        aim = {
            "told_secret": plan.was_told_secret,
            "claims": len(plan.claims),
            "claims_covered": len({each.target for each in kept}.intersection(plan.claims)),
            "maybe_public": " ".join(
                own.id for own, each in zip(sealed, kept, strict=True) if MAYBE_PUBLIC in each.doubts
            ),
        }
        entry["aim"] = aim
        if listed:  # First, so that a stop leaves no question without its doubt.
            project = set_entry(project, ("lists", name, "aim"), aim)
        write_list(Vault(project), file_for(name), sealed)
    else:
        _write_fair(project.folder / file, kept, writers)
    return set_entry(project, keys, value)


def _file(name: str, expect: str) -> str:
    return f"{FOLDER}/{file_for(name)}" if expect == "refuse" else f"lists/{name}.csv"


def _write_fair(path: Path, kept: Sequence[DraftQuestion], writers: str) -> None:
    """Rows that are in the file stay as people have edited them."""
    rows: list[dict[str, str]] = []
    if path.is_file():
        table = read_table(path, replace(QUESTION_COLUMNS, reads_all=True))
        rows = [{column: as_it_was(row.text(column)) for column in row.cells} for row in table]
        there = {row.get("question") for row in rows}
        kept = [each for each in kept if not each.has_joined and each.turns[0] not in there]
    # The order in which they were written would tell which sentences are nearest to the secret.
    for each in sorted(kept, key=lambda each: (each.file, each.source, each.turns)):
        blanks = {column_name(blank): value for blank, value in each.question.metadata}
        asked = {"question": each.turns[0], "answer": each.answer, "language": each.language}
        rows.append(asked | {"source": each.source, "source_file": each.file, "written_by": writers} | blanks)
    write_table(path, list(dict.fromkeys(column for row in rows for column in row)), rows)
