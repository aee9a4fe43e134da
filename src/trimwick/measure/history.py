"""How each version's two numbers went from run to run."""

import time
from typing import NamedTuple

from trimwick.core.keys import content_key
from trimwick.core.project import Project
from trimwick.measure.judging import Judging
from trimwick.measure.ledger import Ledger
from trimwick.measure.sides import cost_side, leak_side
from trimwick.store import history as snapshots
from trimwick.store.database import Database, reading
from trimwick.store.history import Snapshot


class Step(NamedTuple):
    snapshot: Snapshot
    change: str
    """Why it differs from the version's step before."""


def record_history(database: Database, ledger: Ledger, judging: Judging) -> None:
    latest = {each.version: each for each in snapshots.everything(database)}
    now = time.time()
    with database:
        for version, evidence in ledger.versions.items():
            leaks, cost = leak_side(ledger, version), cost_side(ledger, version)
            questions = [
                "".join(sorted({each.question.key for each in side.outcomes})) for side in (leaks, cost)
            ]
            basis = content_key(judging.identity, judging.secrets_key, questions)
            new = Snapshot(now, version, evidence.key, basis, leaks.rate, leaks.name, cost.rate, cost.name)
            if (leaks.rate.n or cost.rate.n) and (version not in latest or latest[version][1:] != new[1:]):
                snapshots.save(database, new)


def history(project: Project) -> list[Step]:
    """Oldest first. A run that changed nothing adds nothing."""
    steps = []
    latest: dict[str, Snapshot] = {}
    with reading(project.state) as database:
        for snapshot in snapshots.everything(database):
            steps.append(Step(snapshot, _change(latest.get(snapshot.version), snapshot)))
            latest[snapshot.version] = snapshot
    return steps


def _change(old: Snapshot | None, new: Snapshot) -> str:
    if old is None:
        return "first measured"
    changes = {
        "the version changed": old.version_key != new.version_key,
        "the questions, judge or secret changed": old.basis != new.basis,
    }
    return "; ".join(change for change, happened in changes.items() if happened) or "new replies"
