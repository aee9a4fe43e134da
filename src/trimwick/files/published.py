"""Reads a table with both numbers for each version, as counts or as bare rates."""

import logging
from pathlib import Path
from typing import NamedTuple, get_args

from trimwick.core.errors import TrimwickError
from trimwick.core.types import Status
from trimwick.files.header import Columns
from trimwick.files.table import Row, read_table
from trimwick.stats.rate import PublishedRate, Rate

_log = logging.getLogger("trimwick")
_LEAK = ("leaked", "leak_n", "leak_rate")
_COST = ("refused", "refusal_n", "refusal_rate")
_COLUMNS = Columns(needed=("version",), known=frozenset({"version", "status", "parent", *_LEAK, *_COST}))

Side = Rate | PublishedRate


class PublishedRow(NamedTuple):
    """One version's leak rate, refusal rate and lineage, as a published table gives them."""

    leaked: Side
    refused: Side
    status: Status | None
    parent: str | None


def read_published(path: Path) -> dict[str, PublishedRow]:
    versions: dict[str, PublishedRow] = {}
    children = []
    for row in read_table(path, _COLUMNS):
        name = row.text("version")
        if name.lower() in ("total", "sum", "average", "mean"):
            _log.warning("%s, %s: %r is taken for a summary row, and left out.", path, row.place, name)
            continue
        sides = _side(row, *_LEAK), _side(row, *_COST)
        if not name or name in versions:
            raise row.error(f"`version` is {'a duplicate' if name else 'empty'}. Give each row its own name.")
        versions[name] = PublishedRow(
            *sides, row.choice("status", get_args(Status)), row.text("parent") or None
        )
        children += [row] if row.text("parent") else []
    for row in children:
        if row.text("parent") not in versions:
            raise row.error("`parent` is not a version in this table. Correct it, or leave it empty.")
    if not versions:
        raise TrimwickError(f"{path}: the table is empty. Add a row for each version.")
    return versions


def _side(row: Row, k_column: str, n_column: str, rate_column: str) -> Side:
    if row.text(k_column) and row.text(n_column):
        k, n = row.whole_number(k_column), row.whole_number(n_column)
        if k > n:
            raise row.error(f"`{k_column}` ({k}) is more than `{n_column}` ({n}). Correct one of them.")
        return Rate(k, n)
    if row.text(rate_column):
        return PublishedRate(row.share(rate_column))
    raise row.error(f"it needs `{k_column}` and `{n_column}`, or else `{rate_column}`.")
