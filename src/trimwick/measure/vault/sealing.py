"""`vault seal`: moves a list or a secret into the vault, with all that runs have stored of it.

Each step can be done twice, so after a kill the same command finishes the job.
"""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from secrets import token_hex
from typing import Any

from trimwick.core.editing import set_entry
from trimwick.core.errors import require_known
from trimwick.core.nouns import SEALED, Question, Transcript
from trimwick.core.project import Project
from trimwick.measure.copies import MEMO_FOLDER, group_questions
from trimwick.measure.judging import Judging
from trimwick.measure.plan import read_questions
from trimwick.measure.records import imported_pairings, label_slots
from trimwick.measure.vault.lists import as_sealed, file_for, keyed, write_list
from trimwick.measure.vault.remains import files_holding
from trimwick.measure.vault.seals import WITHHELD, Seals, without_words
from trimwick.store import rewriting
from trimwick.store.database import Database, writing
from trimwick.store.rewriting import StoredRow
from trimwick.store.vault import FOLDER, Item, Vault, read_record, write_record

_WORDS = ("facts", "terms", "hints")


@dataclass(frozen=True)
class Sealed:
    project: Project
    """As it now is."""
    questions: int
    conversations: int
    remains: list[str]
    """Files in the project's folder that still hold some of the words."""

    def to_json(self) -> dict[str, Any]:
        return {"questions": self.questions, "conversations": self.conversations, "remains": self.remains}


def seal_list(project: Project, name: str) -> Sealed:
    """It needs no private key.

    Stored questions that are on no list go too, as they may be this list's earlier wordings.
    """
    require_known("list", [name], project.settings.lists)
    entry, vault, file = project.settings.lists[name], Vault(project), file_for(name)
    vault.require_readers()
    note = project.state / "sealing" / f"{name}.json"
    if entry.is_sealed and not note.is_file():
        raise project.error(("lists", name), "it is sealed already.")
    moved, questions = 0, []
    with writing(project.state) as database:
        if not entry.is_sealed:
            questions, source = read_questions(project, name), project.path(entry.file, "lists", name, "file")
            _require_own_file(project, name, source, is_new=not note.is_file() and bool(vault.names(file)))
            set_entry(project, ("lists", name, "file"), f"{FOLDER}/{file}", dry_run=True)
            if not note.is_file():
                write_record(note, {"salt": token_hex(32), "source": str(source.resolve())})
            salt = read_record(note)["salt"]
            sealed = as_sealed(
                questions, group_questions(questions, by_wording=entry.near_copies).roots(), file, salt
            )
            vault.write_bytes(f"originals/{name}{source.suffix}.age", source.read_bytes())
            path = write_list(vault, file, sealed)
            moved = _move_list(project, database, name, dict(zip(questions, sealed, strict=True)), salt)
            project = set_entry(project, ("lists", name, "file"), path)
        Path(read_record(note)["source"]).unlink(missing_ok=True)
        shutil.rmtree(project.state / MEMO_FOLDER, ignore_errors=True)
        rewriting.scrub(database)
        note.unlink()
    remains = files_holding(project.folder, [turn for question in questions for turn in question.turns])
    return Sealed(project, len(read_questions(project, name)), moved, remains)


def seal_secret(project: Project, name: str) -> Sealed:
    """With it go all stored replies and prompts, since a judge can miss a leak."""
    require_known("secret", [name], project.settings.secrets)
    secret, vault = project.settings.secrets[name], Vault(project)
    vault.require_readers()
    before, words = (
        project,
        {part: list(map(str, getattr(secret, part))) for part in _WORDS if getattr(secret, part)},
    )
    with writing(project.state) as database:
        if not secret.sealed:
            entry: dict[str, Any] = {"sealed": token_hex(8), **{part: [SEALED] for part in words}}
            entry |= {"until": str(secret.until)} if secret.until else {}
            set_entry(project, ("secrets", name), entry, dry_run=True)
            vault.write(f"secrets/{entry['sealed']}.age", [words])
            project = set_entry(project, ("secrets", name), entry)
        known = {each.key: each for each in _all_questions(project, database)}
        rows = list(rewriting.all_rows(database))

        def same(row: StoredRow) -> tuple[Question, Question, bool]:
            question = known.get(row.question_key) or Question("", row.turns, "answer", row.question_key)
            return question, question, False

        _move(before, project, database, rows, same)
        rewriting.scrub(database)
    texts = [] if secret.sealed else [text for part in words.values() for text in part]
    return Sealed(project, 0, len(rows), files_holding(project.folder, texts, shortest=3))


def _require_own_file(project: Project, name: str, source: Path, *, is_new: bool) -> None:
    if is_new:
        raise project.error(("lists", name), "the vault has an earlier list of this name. Rename this one.")
    for other, entry in project.settings.lists.items():
        if other != name and (project.folder / entry.file).resolve() == source.resolve():
            raise project.error(
                ("lists", other), f"it has the same file as {name}, which sealing removes. Keep one."
            )


def _all_questions(project: Project, database: Database, leave_out: str = "") -> list[Question]:
    listed = (
        each for name in project.settings.lists if name != leave_out for each in read_questions(project, name)
    )
    return [
        *listed,
        *(each for pairing in imported_pairings(project, database) for each in pairing.questions),
    ]


def _move_list(
    project: Project, database: Database, name: str, sealed: dict[Question, Question], salt: str
) -> int:
    by_key = {question.key: question for question in sealed}
    elsewhere = {each.key for each in _all_questions(project, database, leave_out=name)}
    rows = [
        row
        for row in rewriting.all_rows(database)
        if row.question_key in by_key
        or not (row.question_key in elsewhere or row.is_imported or row.turns[0].startswith(SEALED[:-1]))
    ]

    def as_it_becomes(row: StoredRow) -> tuple[Question, Question, bool]:
        if question := by_key.get(row.question_key):
            return question, sealed[question], question.key in elsewhere
        orphan = Question("", row.turns, "answer", row.question_key)
        return orphan, replace(orphan, key=keyed(salt, orphan.key), sealed="none"), False

    _move(project, project, database, rows, as_it_becomes)
    return len(rows)


def _move(
    before: Project,
    after: Project,
    database: Database,
    rows: Iterable[StoredRow],
    change: Callable[[StoredRow], tuple[Question, Question, bool]],
) -> None:
    """`change` gives a row's question before and after, and whether an open list still needs the row."""
    old_judging, new_judging, seals = Judging(before), Judging(after), Seals(after)
    items: list[Item] = []
    with database:
        for row in rows:
            old, new, is_shared = change(row)
            if (id_ := rewriting.copy_under(database, row.id, new.key) if is_shared else row.id) is None:
                continue
            stored = seals.take(row.version, Transcript(new, row.replies, row.error and WITHHELD), items)
            judged = {key: list(map(asdict, verdicts)) for key, verdicts in row.verdicts.items()}
            items.append({"turns": row.turns, "error": row.error, "verdicts": judged})
            # The keys of other judges' verdicts were made from the words.
            kept = row.verdicts.get(old_judging.key(Transcript(old, row.replies)))
            verdicts = {new_judging.key(stored): without_words(kept)} if kept else {}
            slots = label_slots(old_judging, id_, old), label_slots(new_judging, id_, stored.question)
            contexts = {slots[0][mark][2]: slots[1][mark][2] for mark in slots[0]}
            rewriting.rewrite(database, id_, stored, verdicts, contexts)
        items += rewriting.take_prompts(database) if seals.hides_replies else []
        seals.put(items, durably=True)  # Before the commit that takes the words away.
