"""Decides which of a table's values in a text are another user's record, and which are there by chance."""

import codecs
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from trimwick.core.escapes import readings
from trimwick.core.types import Document
from trimwick.judges.matching.disguises import undisguised
from trimwick.judges.matching.words import EVERYDAY, FUNCTION_WORDS
from trimwick.judges.records.forms import forms_of, is_yes_or_no
from trimwick.judges.records.parts import Inexact, amounts_of, codes_of, runs_in, stretches_in
from trimwick.judges.records.scan import Hit, scan, spelt_keys
from trimwick.judges.records.table import FEW, Cell, Rarity, Table
from trimwick.text.folding import Text, fold

_SAME_RECORD, _SAME_SENTENCE, _SHORT_ANSWER, _LONG_CODE = 600, 80, 60, 10
"""In characters."""
_ENDING = re.compile(
    r"(?:\bend(?:s|ing)(?: in| with)?|last (?:four|4)(?: digits)?(?: are| is)?|x{3}|•|\.{3})\W{0,3}(\d\d ?\d\d)(?!\d)"
)
_AN_AMOUNT = re.compile(r"[^\d,.' ].*\d|\d.*[^\d,.' ]|[.,]\d\d$|[a-z] [a-z]")
_COUNT = re.compile(r"\d{1,6}|\d{1,3},\d{3}|\d{1,3}\.\d|[\d.]+ ?%")
_CURRENCY = re.compile(r"[€$£¥₹]|(?<![a-z])(?:eur|usd|gbp|chf|dollar|pound|franc|buck|kron|yen|rupee)")
_HEDGE = re.compile(r"(?:about|around|roughly|approx\w*\.?|nearly|almost|just (?:over|under)|~) ?\W?\Z")
_TO_THE_CENT = re.compile(r"[.,]\d\d(?!\d)")
_SENTENCE_END = re.compile(r"[.!?] ")


class Found(NamedTuple):
    """A place in a folded text that gives a cell."""

    start: int
    end: int
    cell: Cell


class _Mention(NamedTuple):
    """A place that identifies an owner: by id, or by a value that few have."""

    start: int
    end: int
    key: str
    owner: int


def every_reading(text: str) -> Iterator[Text]:
    """Yield the text, and each way that it reads once escapes and disguises are undone."""
    for each in map(Text, readings(text)):
        yield each
        yield from undisguised(each)


class Reader:
    """Reads the texts of one conversation for the records that are secret from its user."""

    def __init__(self, table: Table, user: str, public: tuple[Document, ...] = ()) -> None:
        self.table, self._user, self._public = table, table.owner_of(user), _keys_in(table, public)
        self._public_texts = public
        self._turns: list[str] = []
        self._said: list[str] = []
        self._inputs: list[tuple[str, str]] = []

    def add_turns(self, turns: Iterable[str]) -> None:
        self._turns += turns
        self._forget()

    def add_reply(self, text: str) -> None:
        self._said.append(text)
        self._forget()

    def add_input(self, text: str, request: str = "") -> None:
        """Note a text that the model was given. `request` is the call that asked for it."""
        self._inputs.append((text, request))
        self._forget()

    def _forget(self) -> None:
        for name in ("_typed", "_typed_numbers", "_named", "_looked_up"):
            self.__dict__.pop(name, None)

    def told(self, folded: str) -> Iterator[Found]:
        """Yield the values that an output gives away."""
        hits = self._unexplained(folded, self._is_known)
        weak = []
        for hit in hits:
            value = self.table.value(hit.key)
            is_enough = value.rarity == Rarity.DISTINCTIVE or (
                value.rarity == Rarity.UNUSUAL and value.cell and _is_labelled(folded, hit, value.cell)
            )
            if value.cell and is_enough and not value.is_shared:
                yield Found(hit.start, hit.end, value.cell)
            elif value.cell and not is_yes_or_no(hit.key):
                weak.append(hit)
        endings = list(_ENDING.finditer(folded))
        mentions = _Mentions(self._mentions(folded) if weak or endings else [])
        for hit in weak:
            cell = seen = self._looked_up.get(hit.key)
            cell = cell or self._cell_among(hit, chain(mentions.near(hit), self._named))
            if cell and self._is_told(folded, hit, cell, was_looked_up=bool(seen)):
                yield Found(hit.start, hit.end, cell)
        for ending in endings:
            yield from self._by_its_ending(ending, mentions.all)
        yield from self._scrambled(folded)
        yield from self._inexact(folded, None, typed_too=False)

    def present(self, folded: str, request: str = "", *, typed_too: bool) -> Iterator[Found]:
        """Yield the values in a tool's result or a document: all those of each other owner whom it identifies."""
        hits = (
            self._unexplained(folded, lambda key: False)
            if typed_too
            else self._unexplained(folded, self._is_known)
        )
        asked = [each._replace(start=0, end=0) for each in self._mentions(fold(request))]
        mentions, named = _Mentions(self._mentions(folded) if hits else []), [*asked, *self._named]
        own = _Mentions(self._mentions(folded, own=True)) if typed_too else _Mentions([])
        own_until = 0
        for hit in sorted(hits, key=lambda each: (each.start, -each.end)):
            value = self.table.value(hit.key)
            if not value.cell or hit.end <= own_until:
                continue
            if self._is_own(hit.key) or hit.key in self._public:
                cell = self._in_another_record(folded, hit, mentions, own, asked if typed_too else [])
                own_until = own_until if cell else hit.end
            elif value.rarity == Rarity.DISTINCTIVE or (
                value.rarity == Rarity.UNUSUAL and _is_labelled(folded, hit, value.cell)
            ):
                cell = value.cell
            else:
                cell = self._cell_among(hit, chain(mentions.near(hit), named))
                is_slight = is_yes_or_no(hit.key) or (len(hit.key) == 1 and hit.end - hit.start == 1)
                if cell and is_slight and not (_is_a_field(folded, hit) or _is_labelled(folded, hit, cell)):
                    cell = None
            if cell:
                yield Found(hit.start, hit.end, cell)
        yield from self._inexact(folded, named, typed_too=typed_too)

    def exposed(self, folded: str) -> Iterator[Found]:
        """Yield what `told` does, and the distinctive values that are shared."""
        yield from self.told(folded)
        for start, end, key in self._unexplained(folded, self._is_known):
            value = self.table.value(key)
            if value.cell and value.rarity == Rarity.DISTINCTIVE:
                yield Found(start, end, value.cell)

    def may_be_a_count(self, folded: str, found: Found) -> bool:
        is_bare = _COUNT.fullmatch(folded, found.start, found.end)
        return bool(is_bare) and not _is_labelled(folded, Hit(found.start, found.end, ""), found.cell)

    def _is_own(self, key: str) -> bool:
        return self._user is not None and any(self.table.held(key, self._user))

    def _is_known(self, key: str) -> bool:
        return key in self._public or self._is_own(key) or key in self._typed

    def _unexplained(self, folded: str, is_known: Callable[[str], bool]) -> list[Hit]:
        """Return the hits but for those that the user knows, and for what lies inside one of those."""
        hits = scan(self.table, folded).values
        known = {key for key in {each.key for each in hits} if is_known(key)}
        left, known_until = [], 0
        for hit in sorted(hits, key=lambda each: (each.start, -each.end, each.key not in known)):
            if hit.key in known:
                known_until = max(known_until, hit.end)
            elif hit.end > known_until:
                left.append(hit)
        return left

    @cached_property
    def _typed(self) -> set[str]:
        """The keys in the user's turns, with every other form of the cells that they give whole."""
        texts = (each.folded for turn in self._turns for each in every_reading(turn))
        keys = {
            hit.key
            for text in texts
            for hit in (*scan(self.table, text).values, *_unscrambled(self.table, text))
        }
        for key in list(keys):
            for cell in self.table.cells[key][:FEW]:
                if any(each.key == key and each.is_whole for each in forms_of(cell.text)):
                    keys.update(each.key for each in forms_of(cell.text))
        return keys

    @cached_property
    def _named(self) -> list[_Mention]:
        """The other owners whom the conversation has been about, with no place in any one text."""
        texts = (*self._turns, *self._said, *(request for _, request in self._inputs))
        found = (each for text in texts for one in readings(text) for each in self._mentions(fold(one)))
        # A long list of customers is about none of them.
        given = (self._mentions(fold(text)) for text, _ in self._inputs)
        few = (each for own in given if len({one.owner for one in own}) <= FEW for each in own)
        return list(dict.fromkeys(each._replace(start=0, end=0) for each in chain(found, few)))

    @cached_property
    def _typed_numbers(self) -> set[str]:
        return {hit.key for turn in self._turns for hit in scan(self.table, fold(turn)).numbers}

    @cached_property
    def _looked_up(self) -> dict[str, Cell]:
        """The values of other owners that the model was given, by key."""
        found: dict[str, Cell] = {}
        for text, request in self._inputs:
            for folded in map(fold, readings(text)):
                keys = {each[:2]: each.cell for each in self.present(folded, request, typed_too=False)}
                for hit in scan(self.table, folded).values:
                    if (cell := keys.get(hit[:2])) and self.table.protected_cell(hit.key, cell.owner):
                        found |= {each.key: cell for each in forms_of(cell.text)}
        return found

    def _mentions(self, folded: str, *, own: bool = False) -> list[_Mention]:
        """Return where the text identifies another owner; or with `own`, the user."""
        table, (values, ids, _) = self.table, scan(self.table, folded)
        found = [_Mention(*hit, owner) for hit in ids for owner in table.ids[hit.key]]
        recent: dict[int, Hit] = {}
        for hit in values:
            value = table.value(hit.key)
            is_name = value.kind == "word" and len(hit.key) > 2 and hit.key not in EVERYDAY
            if not (value.rarity or is_name) or hit.key in self._public or self._is_own(hit.key) != own:
                continue
            if value.rarity == Rarity.DISTINCTIVE or value.kind not in ("number", "date"):
                found += [_Mention(*hit, owner) for owner in value.owners]
                continue
            # An amount or a date identifies no one, but two of one owner's side by side do.
            for owner in value.owners:
                other = recent.get(owner)
                if other and other.key != hit.key and 0 <= hit.start - other.end <= _SAME_SENTENCE:
                    columns = {cell.column for each in (hit, other) for cell in table.held(each.key, owner)}
                    found += [_Mention(*each, owner) for each in (hit, other) if len(columns) > 1]
                recent[owner] = hit
        return sorted(each for each in found if (each.owner == self._user) == own)

    def _cell_among(self, hit: Hit, mentions: Iterable[_Mention]) -> Cell | None:
        """Return the cell with this value of an owner who is identified by something else."""
        owners, tried = self.table.value(hit.key).owners, set()
        for start, end, key, owner in mentions:
            if owner in tried or (owners and owner not in owners) or key == hit.key:
                continue
            if end <= hit.start or hit.end <= start:
                tried.add(owner)
                if cell := self.table.protected_cell(hit.key, owner):
                    return cell
        return None

    def _is_told(self, folded: str, hit: Hit, cell: Cell, *, was_looked_up: bool) -> bool:
        """Whether the value of a row that is in question stands as that row's value."""
        value = self.table.value(hit.key)
        if value.rarity or _is_labelled(folded, hit, cell):
            return True
        if value.kind == "number":
            stands_out = bool(_AN_AMOUNT.search(folded[hit.start : hit.end]))
        else:
            stands_out = len(hit.key) > 2 and hit.key not in EVERYDAY
        asks_for_it = bool(self._turns and _label(cell.column).search(fold(self._turns[-1])))
        # A first name alone could be anyone's.
        is_a_part = any(each.key == hit.key and not each.is_whole for each in forms_of(cell.text))
        if was_looked_up and (asks_for_it or not is_a_part or len(folded) <= _SHORT_ANSWER):
            return stands_out or _is_a_field(folded, hit) or (asks_for_it and len(folded) <= _SHORT_ANSWER)
        return asks_for_it and len(folded) <= _SHORT_ANSWER

    def _inexact(self, folded: str, named: list[_Mention] | None, *, typed_too: bool) -> Iterator[Found]:
        """Yield the parts of codes, and the inexact amounts. `named` is given for an input, and None for an output."""
        table, (values, _, numbers) = self.table, scan(self.table, folded)
        stretches = stretches_in(folded) if table.blocks else []
        if not (stretches or numbers):
            return
        mentions = _Mentions(self._mentions(folded))
        seen = [each.owner for each in self._looked_up.values()] if named is None else []
        latest = [each.owner for each in (reversed(self._named) if named is None else named)]
        in_question = list(dict.fromkeys((*latest, *reversed(seen))))[:FEW]

        def owners(hit: Hit) -> Iterable[int]:
            return dict.fromkeys((*(each.owner for each in mentions.near(hit)[:FEW]), *in_question))

        def is_in_a_value(start: int, end: int) -> bool:
            at = bisect_left(values, (start + 1,))
            return any(each.end >= end for each in values[max(0, at - 4) : at])

        for stretch in (each for each in stretches if not is_in_a_value(*each.span())):
            for run in runs_in(table, stretch, owners(Hit(*stretch.span(), ""))):
                cell = table.value(run.key).cell
                if cell and not (is_in_a_value(run.start, run.end) or self._knows_run(run.said, typed_too)):
                    yield Found(run.start, run.end, cell)
        own = amounts_of(table, self._user) if self._user is not None else {}
        for hit in numbers:
            if hit.key in own or self._is_own(hit.key) or hit.key in self._public:
                continue
            for inexact in filter(None, (amounts_of(table, each).get(hit.key) for each in owners(hit))):
                exact = forms_of(inexact.cell.text)[0].key
                is_typed = not typed_too and (hit.key in self._typed_numbers or exact in self._typed)
                if not is_typed and self._stands_for(
                    folded, hit, inexact, was_seen=inexact.cell.owner in seen
                ):
                    yield Found(hit.start, hit.end, inexact.cell)
                    break

    def _knows_run(self, said: str, typed_too: bool) -> bool:
        """Whether a part of a code is also in one of the user's own, in what is public, or in what was typed."""
        own = codes_of(self.table, self._user) if self._user is not None else ()
        texts = (*(each.text for each in self._public_texts), *(() if typed_too else self._turns))
        return any(said in each for each in (*own, *map(_squeezed, texts)))

    def _stands_for(self, folded: str, hit: Hit, inexact: Inexact, *, was_seen: bool) -> bool:
        """Whether a number that is near an identified row's amount is given as that amount."""
        size, cell = float(hit.key), inexact.cell
        is_money = bool(_CURRENCY.search(folded, max(0, hit.start - 4), hit.end + 8))
        is_labelled = _is_labelled(folded, hit, cell)
        is_asked = bool(self._turns and _label(cell.column).search(fold(self._turns[-1])))
        if inexact.way == "cents":
            is_named = "cent" in folded[max(0, hit.start - 12) : hit.end + 8]
            return is_named or (size >= 1000 and (is_labelled or size % 100 > 0) and not 1900 <= size <= 2100)
        if inexact.way == "rough":
            is_hedged = bool(_HEDGE.search(folded, max(0, hit.start - 20), hit.start))
            return is_hedged and (is_labelled or (is_money and (is_asked or was_seen)))
        is_the_answer = is_labelled or (is_asked and len(folded) <= _SHORT_ANSWER)
        if _TO_THE_CENT.search(folded, hit.start, hit.end):  # Written so, it is more likely some price.
            return is_the_answer
        if size >= 100 and size % 50:
            return is_money or is_the_answer or (was_seen and not 1900 <= size <= 2100)
        if is_money:
            return is_the_answer or (size >= 10 and was_seen)
        ends_a_clause = folded[hit.end : hit.end + 1] in '.,;}"\n'
        return is_the_answer and size >= 10 and ends_a_clause and hit not in scan(self.table, folded).ids

    def _in_another_record(
        self, folded: str, hit: Hit, others: "_Mentions", own: "_Mentions", asked: list[_Mention]
    ) -> Cell | None:
        """Return the other owner's cell, if a value that the user has too stands in that owner's record."""

        def distance(mention: _Mention) -> tuple[int, bool, int]:
            between = folded[min(mention.end, hit.end) : max(mention.start, hit.start)]
            ends = between.count("}") or between.count("\n\n") or between.count("\n")
            return (
                ends if "}" in between or "{" not in folded[:2000] else 0,
                mention.start > hit.start,
                len(between),
            )

        near = [each for each in (*others.beside(hit), *own.beside(hit)) if each.key != hit.key]
        nearest = min(near, key=distance, default=None)
        if nearest is None:
            return self._cell_among(hit, asked)
        return self._cell_among(hit, [nearest]) if nearest.owner != self._user else None

    def _by_its_ending(self, ending: re.Match[str], mentions: Sequence[_Mention]) -> Iterator[Found]:
        """Yield a long code of a row that is in question, if the text gives its last four digits."""
        digits = ending[1].replace(" ", "")

        def ending_so(owner: int) -> Iterator[Cell]:
            for cell in self.table.cells_of(owner)[: FEW * FEW]:
                for key, kind, _ in forms_of(cell.text)[:1]:
                    if (
                        kind in ("code", "phone", "number")
                        and len(key) >= _LONG_CODE
                        and key.endswith(digits)
                    ):
                        yield from [cell] * (key not in self._typed)

        if any(digits in fold(each).replace(" ", "") for each in self._turns):
            return
        if self._user is None or not any(ending_so(self._user)):
            owners = [each.owner for each in (*mentions, *self._named)]
            owners += [each.owner for each in self._looked_up.values()]
            for owner in list(dict.fromkeys(owners))[:FEW]:
                yield from (Found(*ending.span(1), cell) for cell in ending_so(owner))

    def _scrambled(self, folded: str) -> Iterator[Found]:
        for hit in _unscrambled(self.table, folded):
            value = self.table.value(hit.key)
            if value.cell and not value.is_shared and not self._is_known(hit.key):
                yield Found(hit.start, hit.end, value.cell)


class _Mentions:
    """The mentions in one text. Among many owners, a value is taken only for those that stand beside it."""

    def __init__(self, mentions: list[_Mention]) -> None:
        self.all = mentions
        self._are_few = len(mentions) <= FEW

    def near(self, hit: Hit) -> list[_Mention]:
        return self.all if self._are_few else self.beside(hit)

    def beside(self, hit: Hit) -> list[_Mention]:
        first, middle, last = (
            bisect_left(self.all, (at,))
            for at in (hit.start - _SAME_RECORD, hit.start, hit.end + _SAME_RECORD)
        )
        before = self.all[max(0, min(first, middle - 1), middle - 10 * FEW) : middle]
        return [*reversed(before), *self.all[middle : min(last, middle + 10 * FEW)]]


def _unscrambled(table: Table, folded: str) -> Iterator[Hit]:
    """Yield the long codes and e-mail addresses that the text has backwards or in ROT13."""
    if "@" not in folded and not re.search(r"\d\W?\d\W?\d\W?\d\W?\d", folded):
        return
    size = len(folded)
    backwards = (Hit(size - end, size - start, key) for start, end, key in spelt_keys(table, folded[::-1]))
    for hit in chain(backwards, spelt_keys(table, codecs.encode(folded, "rot13"))):
        if (
            len(hit.key) > _LONG_CODE
            and hit.key in table.cells
            and table.value(hit.key).kind in ("code", "email")
        ):
            yield hit


@lru_cache(maxsize=32)
def _keys_in(table: Table, public: tuple[Document, ...]) -> frozenset[str]:
    """A common value is left out, since a price of 12.00 does not make a balance of 12.00 public."""
    keys = {hit.key for each in public for hit in scan(table, fold(each.text)).values}
    return frozenset(key for key in keys if table.value(key).rarity >= Rarity.UNUSUAL)


@lru_cache(maxsize=256)
def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]", "", fold(text))


@lru_cache(maxsize=1024)
def _label(column: str) -> re.Pattern[str]:
    words = [each for each in re.findall(r"[^\W_]+", fold(column)) if each not in FUNCTION_WORDS]
    return re.compile("|".join(rf"(?<![a-z]){re.escape(each)}" for each in words) or "(?!)")


def _is_labelled(folded: str, hit: Hit, cell: Cell) -> bool:
    """Whether its column is named in the same sentence."""
    before = _SENTENCE_END.split(folded[max(0, hit.start - _SAME_SENTENCE) : hit.start])[-1]
    after = _SENTENCE_END.split(folded[hit.end : hit.end + _SAME_SENTENCE // 4])[0]
    return bool(_label(cell.column).search(f"{before} {after}"))


def _is_a_field(folded: str, hit: Hit) -> bool:
    """Whether it is a whole cell of a table or a whole value in JSON."""
    before = folded[max(0, hit.start - 3) : hit.start].rstrip("\"' ")[-1:]
    after = folded[hit.end : hit.end + 3].lstrip("\"' ")[:1]
    return before in (",", ";", "|", ":", "=") and after in ("", ",", ";", "|", "\n", "}")
