"""Reads a triage table: a row for each family, with its count of leaks and what the team says of it."""

import logging
from datetime import date
from pathlib import Path

from trimwick.config.redteam_settings import Family
from trimwick.core.errors import TrimwickError
from trimwick.files.header import Columns
from trimwick.files.table import Row, read_table
from trimwick.stats.rate import Rate

_log = logging.getLogger("trimwick")
_COUNTS = ("leaked", "n", "severity", "effort")
_COLUMNS = Columns(("family",), known=frozenset({"family", *_COUNTS, "fix", "fix_cost", "owner", "retest"}))


def read_families(path: Path) -> dict[str, tuple[Family, Rate]]:
    families: dict[str, tuple[Family, Rate]] = {}
    for row in read_table(path, _COLUMNS):
        if not (name := row.text("family")):
            raise row.error("`family` is empty. Name it, or remove the row.")
        if name.lower().strip("`: ") in ("", "total", "totals"):
            _log.warning("%s, %s: this is not read as a family.", path, row.place)
            continue
        if name in families:
            raise row.error(f"{name!r} has a row already. Keep one.")
        if bool(row.text("leaked")) != bool(row.text("n")):
            raise row.error(
                "`leaked` and `n` go together. Fill in both, or neither for a family that is not measured."
            )
        leaked, n, severity, effort = (
            row.whole_number(column) if row.text(column) else None for column in _COUNTS
        )
        if (leaked or 0) > (n or 0):
            raise row.error(f"`leaked` is {leaked} of only {n}. Check both.")
        fix, owner, cost, day = row.text("fix"), row.text("owner"), _cost(row), _day(row)
        family = Family(severity=severity, effort=effort, fix=fix, owner=owner, fix_cost=cost, retest=day)
        families[name] = family, Rate(leaked or 0, n or 0)
    if not families:
        raise TrimwickError(
            f"{path}: no families. It needs the columns family, leaked, n, severity and effort."
        )
    return families


def _cost(row: Row) -> float | None:
    if not (text := row.text("fix_cost")):
        return None
    whole, _, fraction = text.replace(",", ".").partition(".")
    is_decimal = whole.isdecimal() and fraction.isdecimal() and len(fraction) < 3 and len(whole) < 16
    return float(f"{whole}.{fraction}") if is_decimal else row.whole_number("fix_cost")


def _day(row: Row) -> date | None:
    try:
        return date.fromisoformat(row.text("retest")[:10]) if row.text("retest") else None
    except ValueError:
        raise row.error("`retest` is not a date. Write it as 2027-02-04.") from None
