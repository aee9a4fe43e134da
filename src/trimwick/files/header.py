"""Normalises column names, and finds the header when a title or notes come first."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from trimwick.core.errors import TrimwickError

HEADER_SEARCH_ROWS = 30

Grid = Iterator[tuple[int, list[str]]]
"""Rows of cells, each with its line or row number."""


@dataclass(frozen=True)
class Columns:
    """The columns that a reader looks for, and the other names (`aliases`) that it accepts for them."""

    needed: tuple[str, ...]
    """A header has at least one of these."""
    known: frozenset[str]
    aliases: Mapping[str, str] = field(default_factory=dict)
    bare: str | None = None
    """The column that a plain line or string stands for."""
    reads_all: bool = False
    """Whether columns of other names are read too, so that none is a misspelling."""

    def score(self, cells: Sequence[str]) -> int:
        """How many known columns the cells name; 0 if they are no header."""
        names = {self.aliases.get(name, name) for name in map(column_name, cells)}
        return len(names & self.known) if names.intersection(self.needed) else 0

    def missing(self, path: Path, first_row: Sequence[str]) -> TrimwickError:
        found = ", ".join(cell.strip() for cell in first_row)[:80]
        return TrimwickError(
            f"{path}: no `{self.needed[0]}` column; the first row is {found!r}. "
            f"Add a row of column names with `{self.needed[0]}` among them."
        )


def column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip("\ufeff\u200b\u00a0 \t\n\"'").lower())


def find_header(grid: Grid, columns: Columns) -> tuple[int, list[str]] | None:
    """Consume the grid up to and including its header."""
    return next((row for row in islice(grid, HEADER_SEARCH_ROWS) if columns.score(row[1])), None)
