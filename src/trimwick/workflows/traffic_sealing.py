"""Moves traffic that is stored in the open into the vault."""

import logging
from collections.abc import Iterable, Sequence
from secrets import token_hex

from trimwick.config.project import Project
from trimwick.core.batching import batched
from trimwick.core.types import Question, Transcript
from trimwick.results.traffic import TrafficRecords
from trimwick.runner.judging import Judging
from trimwick.store import rewriting, traffic
from trimwick.store.database import Database
from trimwick.store.vault import Item, Vault
from trimwick.text.similarity import holding
from trimwick.vault.lists import read_questions
from trimwick.vault.placeholders import WITHHELD
from trimwick.vault.sealer import NO_LIST, Sealer
from trimwick.vault.traffic import seal_traffic
from trimwick.workflows.seal_marks import MovingMarks
from trimwick.workflows.traffic_judging import TrafficJudge
from trimwick.workflows.traffic_list import NO_TEXT

_log = logging.getLogger("trimwick")
_IN_A_FILE = 1000


def move_traffic(
    before: Project,
    after: Project,
    database: Database,
    *,
    versions: Sequence[str] = (),
    questions: Sequence[Question] = (),
) -> int:
    """Seals open traffic, or only what holds one of the `questions`, and returns how many conversations moved.

    Verdicts, people's marks and replays go with them. The caller scrubs the database.
    """
    if not traffic.versions(database):
        return 0
    old, judge = (
        TrafficRecords(before, database, Judging(before)),
        TrafficJudge(after, database, Judging(after)),
    )
    vault, moved = Vault(after), 0
    for version in (each for each in old.versions if each in versions or not versions):
        if not questions:  # Sealing a list takes every stored question that is on no list.
            _seal_copies(after, database, version)  # First, since only open traffic can be compared.
        marked, salt = set(old.marked), traffic.files(database, version)[0].salt
        for rows in batched(traffic.read(database, version, old.key, "vault_file = ''"), _IN_A_FILE):
            if questions:
                found = holding(questions, {str(each.id): each.transcript.question.turns for each in rows})
                rows = [each for each in rows if str(each.id) in found]
            sealed = seal_traffic(vault, {each.id: each.transcript for each in rows}, salt)
            if with_marks := [each for each in rows if each.id in marked]:
                moving = MovingMarks(old.people, judge.records.people)
                for each in with_marks:
                    moving.follow(each.transcript, sealed[each.id], is_shared=True)
                moving.add_new(before.folder)
            with database:
                for each in rows:
                    traffic.save_text(database, each.id, sealed[each.id])
                    traffic.forget_verdicts(database, each.id)
                    judge.save(each.id, sealed[each.id], each.verdicts)
            moved += len(rows)
    return moved


def _seal_copies(project: Project, database: Database, version: str) -> None:
    """Seals what replays stored of a version's open traffic, and names the open lists that hold some of it."""
    lists = {name: read_questions(project, name) for name in project.settings.lists}
    listed = {each.key for questions in lists.values() for each in questions}
    strays = [
        row for row in rewriting.all_rows(database) if not row.imported and row.question_key not in listed
    ]
    words = {name: {_plain(each.turns) for each in own if not each.sealed} for name, own in lists.items()}
    wanted, found = {_plain(row.turns) for row in strays}.union(*words.values()), set[tuple[str, ...]]()
    for each in traffic.read(database, version, "", "vault_file = ''") if wanted else ():
        turns = _plain(each.transcript.question.turns)
        found |= wanted.intersection(turns[: end + 1] for end in range(len(turns)))
    sealer, items = Sealer(project), list[Item]()
    with database:
        for row in (row for row in strays if _plain(row.turns) in found):
            question = Question("", row.turns, "answer", token_hex(16), sealed=NO_LIST)
            stored = sealer.take(
                row.version, Transcript(question, row.replies, row.error and WITHHELD), items
            )
            items.append({"turns": row.turns, "error": row.error})
            rewriting.rewrite(database, row.id, stored, {})
        sealer.put(items, durably=True)  # Before the commit that takes the words away.
    for name in (name for name, own in words.items() if own & found):
        _log.warning(
            "The open list %s (%s) still holds words from this traffic, as do its stored replies. "
            "Seal them: trimwick vault seal %s",
            *(name, project.settings.lists[name].file, name),
        )


def _plain(turns: Iterable[str]) -> tuple[str, ...]:
    """The turns as a list's file gives them back."""
    return tuple(turn.strip() or NO_TEXT for turn in turns)
