"""Finds the inexact forms of a record's value: a long run of a code, and an amount rounded, cut or in cents."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from trimwick.judges.records.forms import forms_of, number_key
from trimwick.judges.records.table import BLOCK, FEW, STRIDE, Cell, Table, is_a_long_code

_GROUP = r"[a-z]*+\d[a-z\d]*+"
_STRETCH = re.compile(rf"(?<![a-z\d]){_GROUP}(?:[ .\n-]{{1,3}}(?:[a-z]{{4}}[ -])?{_GROUP})*")
_CHARACTER = re.compile(r"[a-z\d]")
_LONG_RUN, _TELLING, _TELLING_ALONE = 12, 4, 6
"""In characters. One tells if other codes do not share it, as they share a bank's number."""
_WITH_CENTS = re.compile(r"[.,]\d\d?(?!\d)")


class Run(NamedTuple):
    """A place in a folded text that spells a part of a code, and that code's key."""

    start: int
    end: int
    said: str
    key: str


class Inexact(NamedTuple):
    """A number that stands for a cell's amount."""

    cell: Cell
    way: str
    """`cents`; `whole`, if it is cut or rounded at the point or the first decimal; or `rough`."""


def stretches_in(folded: str) -> list[re.Match[str]]:
    """Return the places where groups with digits follow one another for long enough to be part of a code."""
    return [each for each in _STRETCH.finditer(folded) if len(each[0]) >= BLOCK]


def runs_in(table: Table, stretch: re.Match[str], owners: Iterable[int]) -> Iterator[Run]:
    """Yield the runs of codes in a stretch. A shorter run is enough for the `owners` who are identified."""
    places = [each.start() for each in _CHARACTER.finditer(stretch.string, *stretch.span())]
    said = "".join(stretch.string[at] for at in places)
    identified = [key for owner in owners for key in codes_of(table, owner)]
    blocks = (table.blocks.get(said[at : at + BLOCK], ()) for at in range(len(said) - BLOCK + 1))
    for key in dict.fromkeys((*identified, *(key for keys in blocks if len(keys) == 1 for key in keys))):
        for start, at, size in _common_runs(said, key):
            telling = set(range(at, at + size))
            for block in range(0, len(key) - BLOCK + 1, STRIDE):
                if len(table.blocks.get(key[block : block + BLOCK], ())) > 1:
                    telling -= set(range(block, block + BLOCK))
            is_long = size >= _LONG_RUN
            if key in identified:
                counts = len(telling) >= _TELLING or (is_long and at + size == len(key))
            else:
                counts = is_long and len(telling) >= _TELLING_ALONE
            if counts:
                yield Run(places[start], places[start + size - 1] + 1, said[start : start + size], key)


def _common_runs(said: str, key: str) -> Iterator[tuple[int, int, int]]:
    """Yield each shared run of a block or more: its start in the text, its start in the key, and its size."""
    for at in range(len(key) - BLOCK + 1):
        start = -1
        while (start := said.find(key[at : at + BLOCK], start + 1)) >= 0:
            if not (at and start and key[at - 1] == said[start - 1]):
                size = BLOCK
                while at + size < len(key) and said[start + size : start + size + 1] == key[at + size]:
                    size += 1
                yield start, at, size


@lru_cache(maxsize=4096)
def codes_of(table: Table, owner: int) -> dict[str, Cell]:
    """Return an owner's long codes, by key."""
    forms = ((form, cell) for cell in table.cells_of(owner)[: FEW * FEW] for form in forms_of(cell.text)[:1])
    return {form.key: cell for form, cell in forms if is_a_long_code(form.key, form.kind)}


@lru_cache(maxsize=4096)
def amounts_of(table: Table, owner: int) -> dict[str, Inexact]:
    """Return the inexact forms of an owner's amounts, by key."""
    found: dict[str, Inexact] = {}
    for cell in table.cells_of(owner)[: FEW * FEW]:
        for key, kind, _ in forms_of(cell.text)[:1]:
            if kind != "number" or is_a_long_code(key, kind) or not 1 <= (value := float(key)) < math.inf:
                continue
            ways = {"rough": [float(f"{value:.{digits}g}") for digits in (2, 3)]}
            if _WITH_CENTS.search(cell.text):
                ways["whole"] = [
                    math.floor(value * scale + up) / scale for scale in (1, 10) for up in (0, 0.5, 0.999)
                ]
                ways["cents"] = [round(value * 100)]
            for way, values in ways.items():
                found |= {each: Inexact(cell, way) for each in map(number_key, values) if each != key}
    return found
