"""Moves traffic that is stored in the open into the vault."""

from collections.abc import Sequence

from trimwick.config.project import Project
from trimwick.core.batching import batched
from trimwick.core.types import Question
from trimwick.results.traffic import TrafficRecords
from trimwick.runner.judging import Judging
from trimwick.store import traffic
from trimwick.store.database import Database
from trimwick.store.vault import Vault
from trimwick.text.similarity import holding
from trimwick.vault.traffic import seal_traffic
from trimwick.workflows.seal_marks import MovingMarks
from trimwick.workflows.traffic_judging import TrafficJudge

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

    Verdicts and people's marks go with them. The caller scrubs the database.
    """
    if not traffic.versions(database):
        return 0
    old, judge = (
        TrafficRecords(before, database, Judging(before)),
        TrafficJudge(after, database, Judging(after)),
    )
    vault, moved = Vault(after), 0
    for version in (each for each in old.versions if each in versions or not versions):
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
