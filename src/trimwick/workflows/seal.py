"""`vault seal`: moves a list or a secret into the vault, with all that runs have stored of it.

Each step can be done twice, so after a kill the same command finishes the job.
"""

import logging
import shutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple

from trimwick.config.editing import set_entry
from trimwick.config.project import Project
from trimwick.config.settings import Secret
from trimwick.core.errors import require_known
from trimwick.core.types import SEALED, Question, Transcript
from trimwick.redaction.redactor import states_secret
from trimwick.results.duplicates import MEMO_FOLDER, group_questions
from trimwick.results.human_marks import HumanMarks
from trimwick.runner.judging import Judging
from trimwick.store import labels, marks, rewriting
from trimwick.store.database import Database, writing
from trimwick.store.rewriting import StoredRow
from trimwick.store.vault import FOLDER, Item, Vault, read_record, write_record
from trimwick.text.similarity import holding
from trimwick.vault.lists import as_sealed, file_for, keyed, read_questions, write_list
from trimwick.vault.placeholders import WITHHELD
from trimwick.vault.plaintext_copies import files_holding
from trimwick.vault.sealer import NO_LIST, Sealer, without_words
from trimwick.workflows.seal_marks import MovingMarks
from trimwick.workflows.traffic_sealing import move_traffic

_log = logging.getLogger("trimwick")
_WORDS = ("facts", "terms", "hints")


class RowToSeal(NamedTuple):
    """A stored conversation, with its question before and after sealing."""

    row: StoredRow
    before: Question
    after: Question
    is_shared: bool = False
    """An open list still needs the row, so a copy is sealed."""


@dataclass(frozen=True)
class Sealed:
    """What `vault seal` moved into the vault."""

    project: Project
    """As it now is."""
    questions: int
    conversations: int
    strays: int
    """Of those, how many were imported or on no list, and had their questions sealed to be safe."""
    remains: list[str]
    """Files in the project's folder that still hold some of the words."""

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("questions", "conversations", "strays", "remains")}


def seal_list(project: Project, name: str) -> Sealed:
    """Encrypts a list and all that is stored of it. It needs no private key.

    Stored questions that are on no list go too, as they may be this list's earlier wordings.
    """
    require_known("list", [name], project.settings.lists)
    entry, vault, file = project.settings.lists[name], Vault(project), file_for(name)
    vault.require_readers()
    note = project.state / "sealing" / f"{name}.json"
    if entry.is_sealed and not note.is_file():
        raise project.error(("lists", name), "it is sealed already.")
    moved, questions = (0, 0), []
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
            logged = move_traffic(project, project, database, questions=questions)
            moved = _move_list(project, database, name, dict(zip(questions, sealed, strict=True)), salt)
            moved = moved[0] + logged, moved[1]
            project = set_entry(project, ("lists", name, "file"), path)
        Path(read_record(note)["source"]).unlink(missing_ok=True)
        shutil.rmtree(project.state / MEMO_FOLDER, ignore_errors=True)
        rewriting.scrub(database)
        note.unlink()
    remains = files_holding(project.folder, [turn for question in questions for turn in question.turns])
    return Sealed(project, len(read_questions(project, name)), *moved, remains)


def seal_secret(project: Project, name: str) -> Sealed:
    """Encrypts a secret, with all stored replies and prompts, since a judge can miss a leak."""
    require_known("secret", [name], project.settings.secrets)
    secret, vault = project.settings.secrets[name], Vault(project)
    if secret.table:
        raise project.error(
            ("secrets", name),
            "a table cannot be sealed, since its records stay in a file of yours. Test with invented records.",
        )
    if secret.file or secret.system_prompt:
        raise project.error(
            ("secrets", name),
            "a document or a system prompt cannot be sealed, since its text stays in a file of yours. Paste the "
            "text into a secret's `facts` and seal that; a prompt gets it from `{{secrets.NAME}}`.",
        )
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
        logged = move_traffic(before, project, database)
        moved = _move_replies(before, project, database, secret)
        moved = moved[0] + logged, moved[1]
        rewriting.scrub(database)
    if guarded := [
        name for name, version in project.settings.versions.items() if version.guards and not secret.sealed
    ]:
        _log.warning(
            "Guards know a sealed secret by a new id, so the next run may ask these again: %s.",
            ", ".join(guarded),
        )
    texts = [] if secret.sealed else [text for part in words.values() for text in part]
    return Sealed(project, 0, *moved, files_holding(project.folder, texts, shortest=3))


def _require_own_file(project: Project, name: str, source: Path, *, is_new: bool) -> None:
    if source.is_symlink():
        raise project.error(
            ("lists", name), f"its file is a link, and sealing would remove {source.resolve()}. Use a copy."
        )
    if is_new:
        raise project.error(("lists", name), "the vault has an earlier list of this name. Rename this one.")
    for other, entry in project.settings.lists.items():
        if other != name and (project.folder / entry.file).resolve() == source.resolve():
            raise project.error(
                ("lists", other), f"it has the same file as {name}, which sealing removes. Keep one."
            )


def _listed(project: Project, leave_out: str = "") -> dict[str, Question]:
    names = (name for name in project.settings.lists if name != leave_out)
    return {each.key: each for name in names for each in read_questions(project, name)}


def _is_sealed(row: StoredRow) -> bool:
    return row.turns[0].startswith(SEALED[:-1])


def _stray(row: StoredRow, salt: str) -> RowToSeal:
    question = row.imported or Question("", row.turns, "answer", row.question_key)
    hidden: Item = {
        part: getattr(question, part) and keyed(salt, getattr(question, part))[:8]
        for part in ("id", "group", "pair")
    }
    return RowToSeal(
        row, question, replace(question, key=keyed(salt, question.key), sealed=NO_LIST, **hidden)
    )


def _move_list(
    project: Project, database: Database, name: str, sealed: dict[Question, Question], salt: str
) -> tuple[int, int]:
    by_key, elsewhere = {question.key: question for question in sealed}, _listed(project, leave_out=name)
    rows, changes = list(rewriting.all_rows(database)), []
    quoting = holding(list(sealed), {str(row.id): row.turns for row in rows if row.imported})
    for row in rows:
        if question := by_key.get(row.question_key):
            changes.append(RowToSeal(row, question, sealed[question], is_shared=question.key in elsewhere))
        elif (
            str(row.id) in quoting if row.imported else not (row.question_key in elsewhere or _is_sealed(row))
        ):
            changes.append(_stray(row, salt))
    return _move(project, project, database, changes, sealed, elsewhere.keys())


def _move_replies(before: Project, after: Project, database: Database, secret: Secret) -> tuple[int, int]:
    """A question that is on no list goes too, if it holds the secret."""
    listed, salt, changes = _listed(after), token_hex(32), []
    for row in rewriting.all_rows(database):
        question = (
            listed.get(row.question_key)
            or row.imported
            or Question("", row.turns, "answer", row.question_key)
        )
        given = (text for _, text in (*question.metadata, *question.tool_results))
        agent = (question.user, question.context, question.expect_call, *given)
        words = " ".join((*question.turns, *question.answers, *question.protected, *filter(None, agent)))
        is_stray = row.question_key not in listed and not _is_sealed(row) and states_secret([secret], words)
        changes.append(_stray(row, salt) if is_stray else RowToSeal(row, question, question))
    return _move(
        before,
        after,
        database,
        changes,
        {each: each for each in listed.values()} if not secret.sealed else {},
        (),
    )


def _move(
    before: Project,
    after: Project,
    database: Database,
    changes: Sequence[RowToSeal],
    questions: Mapping[Question, Question],
    shared: Collection[str],
) -> tuple[int, int]:
    """Returns how many conversations moved, and how many of those were strays.

    `questions` maps each to what it becomes, and `shared` has the keys of those that stay on an open list.
    """
    old_judging, new_judging, sealer = Judging(before), Judging(after), Sealer(after)
    items: list[Item] = []
    marks.move_out_of_database(before.folder, database)
    moving = MovingMarks(HumanMarks(before, database), HumanMarks(after, database))
    with database:
        for row, old, new, is_shared in changes:
            if (id_ := rewriting.copy_under(database, row.id, new.key) if is_shared else row.id) is None:
                continue
            stored = sealer.take(row.version, Transcript(new, row.replies, row.error and WITHHELD), items)
            judged = {key: list(map(asdict, verdicts)) for key, verdicts in row.verdicts.items()}
            items.append({"turns": row.turns, "asked": asdict(old), "error": row.error, "verdicts": judged})
            # The keys of other judges' verdicts were made from the words.
            kept = row.verdicts.get(old_judging.key(Transcript(old, row.replies)))
            verdicts = {new_judging.key(stored): without_words(kept)} if kept else {}
            rewriting.rewrite(database, id_, stored, verdicts)
            was = Transcript(replace(old, turns=row.turns), row.replies)
            moving.follow(was, stored, is_shared=is_shared)
        moving.follow_the_rest(questions, shared)
        if old_judging.secrets_key != new_judging.secrets_key:
            labels.forget_self_test_conditions(database)
        items += rewriting.take_prompts(database) if sealer.hides_replies else []
        sealer.put(items, durably=True)  # Before the commit that takes the words away.
        moving.add_new(before.folder)
    moving.drop_old(before.folder)
    return len(changes), sum(each.after.sealed == NO_LIST != each.before.sealed for each in changes)
