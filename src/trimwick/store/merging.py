"""Makes one sequence of the entries that several git clones added to the programme's record."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence

from trimwick.store.vault import Item

REFERENCES = ("attempt", "finding", "parent", "root")
"""The fields in which an entry names another by its id."""


def parents_of(entry: Item) -> list[str]:
    return str(entry["after"]).split("+")


def in_order(entries: Sequence[Item]) -> list[Item]:
    """Sort entries after those that they follow, and otherwise by time, whichever clone was merged into which."""
    by_hash = {entry["hash"]: entry for entry in entries}
    waiting = {hash_: by_hash.keys() & parents_of(entry) for hash_, entry in by_hash.items()}
    children = defaultdict(list)
    for hash_, parents in waiting.items():
        for parent in parents:
            children[parent].append(hash_)
    ready = sorted((by_hash[hash_]["at"], hash_) for hash_, parents in waiting.items() if not parents)
    ordered = []
    while ready:
        _, hash_ = heapq.heappop(ready)
        ordered.append(by_hash[hash_])
        for child in children[hash_]:
            waiting[child].remove(hash_)
            if not waiting[child]:
                heapq.heappush(ready, (by_hash[child]["at"], child))
    return ordered


def with_unique_ids(ordered: Sequence[Item]) -> list[Item]:
    """Where clones gave out the same id, each entry gets the start of its hash as a suffix, as in F3-9C1E07.

    None keeps the plain id, since each clone's people know a different entry by it. A reference is to the one that
    its writer could see. An entry that is changed has its ids as they are in the file under `written`.
    """
    uses = Counter(entry["id"] for entry in ordered if "id" in entry)
    holders: dict[str, dict[int, str]] = defaultdict(dict)
    seen_by: dict[str, int] = {}  # For each entry, a bit for every renamed one that it follows.
    found, renamed = [], 0
    for entry in ordered:
        seen = 0
        for parent in parents_of(entry):
            seen |= seen_by.get(parent, 0)
        changes = {
            field: id_
            for field in REFERENCES
            for place, id_ in holders.get(entry.get(field, ""), {}).items()
            if seen >> place & 1
        }
        if uses[entry.get("id")] > 1:
            changes["id"] = holders[entry["id"]][renamed] = f"{entry['id']}-{entry['hash'][:6].upper()}"
            seen, renamed = seen | 1 << renamed, renamed + 1
        seen_by[entry["hash"]] = seen
        found.append(
            entry | changes | {"written": {field: entry[field] for field in changes}} if changes else entry
        )
    return found
