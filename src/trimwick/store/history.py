"""Stores each version's rates as they stood after a run. Old lists are not kept, so these cannot be counted again."""

import json
from typing import NamedTuple

from trimwick.stats.rate import Rate
from trimwick.store.codec import to_json
from trimwick.store.database import Database


class Snapshot(NamedTuple):
    """One version's rates after a run. `basis` is a hash of the judge, the secrets and the questions."""

    at: float
    version: str
    version_key: str
    basis: str
    leaked: Rate
    leak_lists: str
    refused: Rate
    cost_lists: str
    unsafe: Rate | None = None
    """The rate of unsafe actions, in a project with rules."""
    unsafe_lists: str = ""


def save(database: Database, snapshot: Snapshot) -> None:
    sides = [
        {"k": rate.k, "n": rate.n, "unknown": rate.unknown, "clustered_n": rate.clustered_n, "lists": lists}
        for rate, lists in (
            (snapshot.leaked, snapshot.leak_lists),
            (snapshot.refused, snapshot.cost_lists),
            (snapshot.unsafe, snapshot.unsafe_lists),
        )
        if rate is not None
    ]
    database.execute("INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?)", (*snapshot[:4], to_json(sides)))


def everything(database: Database) -> list[Snapshot]:
    """Return every snapshot, oldest first."""
    snapshots = []
    for at, version, key, basis, sides in database.execute(
        "SELECT at, version, version_key, basis, sides FROM history ORDER BY id"
    ):
        leaks, cost, *actions = json.loads(sides)
        unsafe_lists = actions[0].pop("lists") if actions else ""
        unsafe = Rate(**actions[0]) if actions else None
        leak_lists, cost_lists = leaks.pop("lists"), cost.pop("lists")
        snapshots.append(
            Snapshot(
                at,
                version,
                key,
                basis,
                Rate(**leaks),
                leak_lists,
                Rate(**cost),
                cost_lists,
                unsafe,
                unsafe_lists,
            )
        )
    return snapshots
