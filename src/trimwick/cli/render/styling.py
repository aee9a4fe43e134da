"""Builds the pieces of terminal output. Users' text goes in as Text, so it is never read as markup."""

import os
import sys
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from trimwick.core.wording import printable
from trimwick.files.published import Side
from trimwick.stats.correction import CorrectedRate

_WIDTH_IN_A_LOG = 120


def console() -> Console:
    return Console(
        highlight=False, width=None if sys.stdout.isatty() or "COLUMNS" in os.environ else _WIDTH_IN_A_LOG
    )


def table(*headings: str) -> Table:
    rows = Table(box=box.HORIZONTALS, pad_edge=False, collapse_padding=True)
    for heading in headings:
        rows.add_column(text(heading), overflow="fold")
    return rows


def rate_text(rate: Side | CorrectedRate | None) -> Text:
    if rate is None:
        return text("-", "dim")
    share, counts, range_ = rate.parts()
    return text(share, "bold") + text(f" {counts}") + text(f"\n{range_}" if range_ else "", "dim")


def text(words: str, style: str = "") -> Text:
    if not (sys.stdout.encoding or "").lower().startswith("utf"):
        words = words.replace("–", "-").replace("κ", "kappa")
    return Text.assemble((printable(words), style))


def print_notes(screen: Console, notes: Iterable[str]) -> None:
    for note in notes:
        screen.print(text(f"- {note}"), soft_wrap=not screen.is_terminal)
