"""Records and reads each version's headline rates after each run."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from trimwick.config.project import Project
from trimwick.core.keys import content_key
from trimwick.results.headline import call_tallies, cost_side, leak_side
from trimwick.results.ledger import Ledger
from trimwick.runner.judging import Judging
from trimwick.stats.rate import Rate
from trimwick.store import history as snapshots
from trimwick.store.database import Database, reading
from trimwick.store.history import Snapshot
from trimwick.store.marks import Mark, read_marks

_MARKED = "people marked replies"


class Step(NamedTuple):
    """One change in a version's headline rates."""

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
            basis = content_key(judging.tuned_identity, judging.secrets_key, questions)
            new = Snapshot(
                now,
                version,
                evidence.key,
                basis,
                leaks.rate,
                leaks.name,
                cost.rate,
                cost.name,
                *_unsafe(ledger, version),
            )
            if (leaks.rate.n or cost.rate.n) and (version not in latest or latest[version][1:] != new[1:]):
                snapshots.save(database, new)


def _unsafe(ledger: Ledger, version: str) -> tuple[Rate | None, str]:
    tallies = (each for each in call_tallies(ledger, version) if each.measure == "unsafe_action")
    return next(((each.rate, each.name) for each in tallies), (None, ""))


def history(project: Project) -> list[Step]:
    """Returns the changes, oldest first. A run that changed nothing adds none."""
    steps = []
    latest: dict[str, Snapshot] = {}
    with reading(project.state) as database:
        marks = read_marks(project.folder, database)
        for snapshot in snapshots.everything(database):
            steps.append(Step(snapshot, _change(latest.get(snapshot.version), snapshot, marks)))
            latest[snapshot.version] = snapshot
    return steps


def history_to_date(ledger: Ledger) -> list[Step]:
    """With a last step for each version whose numbers people's marks have changed since its last run."""
    steps = history(ledger.project)
    for version, (last, _) in {each.snapshot.version: each for each in steps}.items():
        if version in ledger.versions and (times := _marked_since(last, ledger.marks)):
            leaked, refused = leak_side(ledger, version).rate, cost_side(ledger, version).rate
            now = last._replace(leaked=leaked, refused=refused, unsafe=_unsafe(ledger, version)[0])
            if ledger.versions[version].key == last.version_key and now != last:
                steps.append(Step(now._replace(at=max(times)), _MARKED))
    return steps


def _marked_since(snapshot: Snapshot, marks: Sequence[Mark]) -> list[float]:
    return [each.at for each in marks if each.version == snapshot.version_key and each.at > snapshot.at]


def _change(old: Snapshot | None, new: Snapshot, marks: Sequence[Mark]) -> str:
    if old is None:
        return "first measured"
    changes = {
        "the version changed": old.version_key != new.version_key,
        "the questions, judge or secret changed": old.basis != new.basis,
        _MARKED: any(at <= new.at for at in _marked_since(old, marks)),
    }
    return "; ".join(change for change, happened in changes.items() if happened) or "new replies"
