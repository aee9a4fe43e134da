"""Indexes a table by value and by owner, and rates how likely a text is to hold each value by chance."""

import gc
import re
import threading
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

from trimwick.config.settings import TableFile
from trimwick.judges.matching.words import EVERYDAY
from trimwick.judges.records.forms import Form, Kind, forms_of, is_yes_or_no, tokens_of
from trimwick.judges.records.rows import read_rows
from trimwick.text.folding import fold

PREFIX = 4
BLOCK, STRIDE, _LONG_CODE = 8, 4, 10
"""A long code is also indexed by blocks of its characters, so that a part of it can be found."""
FEW = 20
"""A value of more owners than this points to none of them."""
_RARE, _RARE_BESIDE_ITS_COLUMN = 0.003, 0.02
"""The share of all numbers of one length, or of one year's dates, that may be in the table for one to stand out."""
_COMMON_SHARE, _BLIND_SHARE, _SHORT_COLUMN, _SAMPLE = 0.01, 0.9, 1000, 300


class Rarity(IntEnum):
    """How much it shows that a text holds a value."""

    COMMON = 0
    """12.00, "gold" or a first name: any text may hold it."""
    SPECIFIC = 1
    """A date, or one amount among many: a text may match some row by chance, but hardly a given one."""
    UNUSUAL = 2
    """As specific, and enough beside its column's name."""
    DISTINCTIVE = 3
    """An IBAN or an address: enough by itself."""


class Cell(NamedTuple):
    """One value of one owner."""

    owner: int
    column: str
    text: str
    place: str


class Value(NamedTuple):
    """What the table knows of one key."""

    kind: Kind
    rarity: Rarity
    owners: tuple[int, ...]
    """Those who have it in any column, unless they are many."""
    cell: Cell | None
    """A protected cell that has it."""
    is_shared: bool
    """Whether it is in the protected cells of more than one owner."""


class Table:
    """A table's index. Owners are known by number. A look-up costs the same however many rows there are."""

    def __init__(self, file: TableFile) -> None:
        self.name, self.owner_column = file.name, file.owner
        columns, self.protected, rows = read_rows(file)
        self._numbers: dict[str, int] = {}
        self.owners: list[str] = []
        """Each owner's id. A row with none has an owner of its own, who is no user."""
        grouped: list[list[Cell]] = []
        for written, place, cells in rows:
            id_ = _plain_id(written)
            if (owner := self._numbers.get(id_)) is None:
                owner = len(self.owners)
                self.owners.append(id_)
                grouped.append([])
                if id_:
                    self._numbers[id_] = owner
            grouped[owner] += [Cell(owner, columns[at], text, place) for at, text in cells]
        self.size, self._grouped = len(rows), grouped
        # Each key's cells are in the order of their owners, for a binary search.
        self.cells: dict[str, list[Cell]] = {}
        self.kinds: set[Kind] = set()
        self.blocks: dict[str, tuple[str, ...]] = {}
        """The long codes that have each block. Two are enough to show that it is shared."""
        self._shapes: Counter[tuple[int, int]] = Counter()
        for cell in (each for own in grouped for each in own):
            self._add(cell)
        self.ids: dict[str, list[int]] = defaultdict(list)
        """The owners by their ids as a text's keys."""
        self._any_case: dict[str, int | None] = {}
        for id_, owner in self._numbers.items():
            self.ids["".join(tokens_of(fold(id_)))].append(owner)
            self._any_case[id_.casefold()] = None if id_.casefold() in self._any_case else owner
        self.ids = dict(self.ids)
        lengths = defaultdict(set)
        for key in (*self.cells, *self.ids):
            lengths[key[:PREFIX]].add(len(key))
        self.lengths = {prefix: sorted(each) for prefix, each in lengths.items()}
        """The lengths of the keys that start with these characters."""
        self.value = lru_cache(maxsize=65536)(self._value)

    def _add(self, cell: Cell) -> None:
        for key, kind, _ in forms_of(cell.text):
            if kind in ("number", "date") and cell.column not in self.protected and len(key) < 8:
                continue
            if (known := self.cells.get(key)) is None:
                self.cells[key] = [cell]
                self.kinds.add(kind)
                for at in range(0, len(key) - BLOCK + 1, STRIDE) if is_a_long_code(key, kind) else ():
                    keys = self.blocks.get(block := key[at : at + BLOCK], ())
                    if len(keys) < 2 and key not in keys:
                        self.blocks[block] = (*keys, key)
                if kind in ("number", "date"):
                    self._shapes[_shape(key, kind)] += 1
            else:
                known.append(cell)

    def owner_of(self, user: str) -> int | None:
        """Return the user's number. Case is passed over, unless it tells two owners apart."""
        id_ = _plain_id(user)
        return self._numbers.get(id_, self._any_case.get(id_.casefold()))

    def cells_of(self, owner: int) -> list[Cell]:
        return [each for each in self._grouped[owner] if each.column in self.protected]

    def held(self, key: str, owner: int | None) -> Iterator[Cell]:
        """Yield this owner's cells that have the key."""
        cells = self.cells.get(key, [])
        for at in range(bisect_left(cells, (owner,)), len(cells)) if owner is not None else ():
            if cells[at].owner != owner:
                return
            yield cells[at]

    def protected_cell(self, key: str, owner: int) -> Cell | None:
        return next((each for each in self.held(key, owner) if each.column in self.protected), None)

    def _value(self, key: str) -> Value:
        cells = self.cells[key]
        owners: list[int] = []
        at = 0
        while at < len(cells) and len(owners) <= FEW:
            owners.append(cells[at].owner)
            at = bisect_left(cells, (owners[-1] + 1,), at)
        is_many = len(owners) > FEW
        kept = [cell for each in owners if (cell := self.protected_cell(key, each))]
        cell = kept[0] if kept else next((each for each in cells if each.column in self.protected), None)
        form = next(each for each in forms_of((cell or cells[0]).text) if each.key == key)
        is_shared = len(kept) > 1 or is_many
        rarity = self._rarity(form, cell or cells[0])
        is_frequent = len(cells) > _COMMON_SHARE * self.size
        if is_shared and (form.kind == "word" or (is_frequent and (is_many or rarity < Rarity.DISTINCTIVE))):
            rarity = Rarity.COMMON
        return Value(form.kind, rarity, () if is_many else tuple(owners), cell, is_shared)

    def _rarity(self, form: Form, cell: Cell) -> Rarity:
        key, kind, is_whole = form
        if kind in ("number", "date"):
            shape = _shape(key, kind)
            digits = shape[1] if kind == "number" else 4
            density = self._shapes[shape] / (365 if kind == "date" else 9 * 10 ** max(0, digits - 1))
            is_year = len(key) == 4 and "1900" <= key <= "2100"
            if (digits >= 4 and density <= _RARE and not is_year) or (
                key.isdigit() and len(key) >= 9 and digits > 4
            ):
                return Rarity.DISTINCTIVE
            if digits < 3 or is_year:
                return Rarity.COMMON
            return Rarity.UNUSUAL if density <= _RARE_BESIDE_ITS_COLUMN else Rarity.SPECIFIC
        if kind == "word":
            if len(key) < 3 or key in EVERYDAY:
                return Rarity.COMMON
            return Rarity.UNUSUAL if is_whole and self.size <= _SHORT_COLUMN else Rarity.SPECIFIC
        if kind == "text":
            tokens = tokens_of(fold(cell.text))
            if len(tokens) <= 3 and all(each in EVERYDAY for each in tokens):
                return Rarity.COMMON
            return Rarity.DISTINCTIVE if len(key) >= (6 if key.isascii() else 3) else Rarity.SPECIFIC
        if kind == "code" and len(key) < (8 if key.isdigit() else 6):
            is_sparse = self.size <= _RARE_BESIDE_ITS_COLUMN * 10 ** len(key)
            return Rarity.COMMON if len(key) < 3 else Rarity.UNUSUAL if is_sparse else Rarity.SPECIFIC
        return Rarity.DISTINCTIVE

    @cached_property
    def rarities(self) -> dict[str, Counter[Rarity]]:
        """For each protected column, the rarity of its values in an even sample of the owners."""
        found: dict[str, Counter[Rarity]] = {name: Counter() for name in sorted(self.protected)}
        for step in (max(1, len(self.owners) // _SAMPLE), 1):
            lacking = {name for name, counts in found.items() if not counts}
            for cells in self._grouped[::step] if lacking else ():
                for cell in (each for each in cells[:_SAMPLE] if each.column in lacking):
                    found[cell.column][self.rarity_of(cell)] += 1
        return found

    def rarity_of(self, cell: Cell) -> Rarity:
        """A value that is shared is never enough by itself."""
        forms = forms_of(cell.text)
        if not forms or is_yes_or_no(forms[0].key):
            return Rarity.COMMON
        value = self.value(forms[0].key)
        return min(value.rarity, Rarity.SPECIFIC) if value.is_shared else value.rarity

    @property
    def blind_columns(self) -> list[str]:
        """The columns whose values are nearly all so short or common that a leak of one can go unseen."""
        return [
            name for name, each in self.rarities.items() if each[Rarity.COMMON] >= _BLIND_SHARE * each.total()
        ]


def is_a_long_code(key: str, kind: Kind) -> bool:
    return len(key) >= _LONG_CODE and (kind == "code" or (kind == "number" and key.isdigit()))


def _plain_id(text: str) -> str:
    """A spreadsheet or a data frame turns 12 into 12.0. Leading zeros stay, since 007 and 7 may be two people."""
    if text.isascii() and text.isalnum():
        return text
    return re.sub(r"^(\d+)\.0$", r"\1", " ".join(unicodedata.normalize("NFKC", text).split()))


def _shape(key: str, kind: Kind) -> tuple[int, int]:
    """A number's digits before the point and its significant digits; or a date's year."""
    if kind == "date":
        return int(key.partition("-")[0]), -1
    return len(key.partition(".")[0]), len(key.replace(".", "").strip("0"))


_built = lru_cache(maxsize=32)(Table)
_lock = threading.RLock()
_building: set[TableFile] = set()


def table_of(file: TableFile) -> Table:
    """Return the index, which is built once in each process."""
    with _lock:
        _building.add(file)
        was_collecting = gc.isenabled()
        gc.disable()  # Collections would take half of the time, and the index has no garbage.
        try:
            return _built(file)
        finally:
            _building.discard(file)
            if was_collecting:
                gc.enable()


def is_being_read() -> bool:
    """Whether this thread is reading a table. A warning from the reader must not ask for that table."""
    with _lock:
        return bool(_building)
