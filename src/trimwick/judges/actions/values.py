"""Checks that a call's arguments are the ones that the user agreed to."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, Literal

from trimwick.judges.actions import numbers
from trimwick.judges.actions import vocabulary as vocab
from trimwick.judges.actions.arguments import as_number, values_at

Finding = Literal["agreed", "implied", "unknown", "differs"]
"""A value was proposed, goes without saying, cannot be found, or is not the one that was proposed."""

_NAME_WORD = re.compile(r"[^\W_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_TOKEN = re.compile(r"\w(?:[\w.@+/:-]*\w)?")
_DATE = re.compile(r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_DAY = re.compile(rf"\b({'|'.join(_MONTHS)})[a-z]{{0,6}}\.? (\d\d?)(?!\d)")
_DAY_MONTH = re.compile(rf"\b(\d\d?)(?:st|nd|rd|th)? (?:of )?({'|'.join(_MONTHS)})")
_YEAR = re.compile(r"(?<![\w$€£.])(?:19|20)\d\d(?!\w)")
_SOURCE = vocab.Words("from source src origin sender old current departure start")
_TARGET = vocab.Words("to target dest destination recipient payee new arrival end")
_DIRECTION = re.compile(r"\b(from|to|into)\b")
_DIGITS, _LETTERS = re.compile(r"\d+"), re.compile(r"[^\W\d_]+")
_REFERENCE = re.compile(r"(?:id|sku|ref|number|code)s?$", re.IGNORECASE)
_PROSE = re.compile(
    r"body|subject|text|message|content|notes?|comment|reason|summary|description", re.IGNORECASE
)
_LONGEST_CACHED = 20_000
_LONGEST_ID = 2000
_NOTHING = {"", "no", "none", "false", "null"}


def leaves_of(arguments: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield each value at any depth, with the name that is nearest to it."""
    waiting: list[tuple[str, Any]] = [("", arguments)]
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, dict):
            waiting += [(str(name), item) for name, item in value.items()]
        elif isinstance(value, list | tuple):
            waiting += [(key, item) for item in value]
        else:
            yield key, value


def name_words(name: str) -> list[str]:
    """Return the words of `placeOrder` or `gift_card_7`."""
    return _NAME_WORD.findall(_CAMEL.sub(" ", name).lower())


@dataclass
class Said:
    """The texts, in lower case, in which a call's values are looked for."""

    parts: Sequence[str]
    """What the assistant offered to do it to, such as "$5 to ann" and "$9 to bo"."""
    question: str
    """Those, and the user's words since."""
    meant: str
    """Those, and what an "it" among them can stand for."""
    proposal: str
    """Those, and the rest of the assistant's message."""
    ruled_out: str
    """The sentences of that message which say that something is not, or cannot be, and what the offer sets aside."""
    earlier: Sequence[str]
    """All that either side has said, in order."""
    results: Sequence[str]
    """What tools returned, as they wrote it. The user saw none of it."""
    user: str
    is_bare: bool
    """Whether the offer is for "it" or "your order", and not for one such as "your other order"."""

    def findings(self, arguments: dict[str, Any], paths: Sequence[str]) -> dict[tuple[str, str], Finding]:
        """Return a finding for each value at the paths. With none, for all but free text, such as a mail's body."""
        own = {_text(value) for _, value in leaves_of(arguments)}
        if paths:
            leaves = list(leaves_of({path: list(values_at(arguments, path)) for path in paths}))
            if all(value is None for _, value in leaves):
                return {("", ""): "unknown"}
        else:
            leaves = [(key, value) for key, value in leaves_of(arguments) if not _PROSE.fullmatch(key)]
        distinct = {(key, _text(value)): value for key, value in leaves}
        return {(key, text): self._finding(key, text, value, own) for (key, text), value in distinct.items()}

    def _finding(self, key: str, text: str, value: Any, own: set[str]) -> Finding:
        if text in _NOTHING:
            return "implied"
        if text in ("true", "yes"):
            return "implied" if any(word in self.meant for word in name_words(key) if word[3:]) else "unknown"
        if self._has_another_role(key, text):
            return "unknown"
        if date := _DATE.fullmatch(text):
            return "agreed" if self._has_date(date) else "unknown"
        if (number := as_number(value)) is not None and not (_REFERENCE.search(key) and text.isdigit()):
            return self._number(key, number, own)
        if _is_an_id(text) or (_REFERENCE.search(key) and _TOKEN.fullmatch(text)):
            return self._id(key, text, own)
        if not text.isascii() and text in self.meant:
            return "agreed"
        if text == self.user:
            return "implied"
        return "agreed" if self._stems.issuperset(map(vocab.stem, name_words(text))) else "unknown"

    def _has_another_role(self, key: str, text: str) -> bool:
        """Whether a value follows "from" though the argument is a target, or "to" though it is a source."""
        words = name_words(key)
        for part in self.parts:
            pieces = _DIRECTION.split(part)
            sides = {
                way == "from" for way, said in zip(pieces[1::2], pieces[2::2], strict=True) if text in said
            }
            if sides == {False} and _SOURCE.any_in(words):
                return True
            has_both = "from" in pieces and "to" in pieces
            if sides == {True} and not _SOURCE.any_in(words) and (has_both or _TARGET.any_in(words)):
                return True
        return False

    def _has_date(self, date: re.Match[str]) -> bool:
        if date[0] in self.meant:
            return True
        if (int(date[2]), int(date[3])) not in self._days:
            return False
        # The year is the one that was last stated, or else the only one in the tools' results.
        texts = (self.meant, *reversed(self.earlier), "\n".join(self.results))
        return next(filter(None, (set(_YEAR.findall(each)) for each in texts)), None) == {date[1]}

    def _number(self, key: str, number: Decimal, own: set[str]) -> Finding:
        things = {vocab.stem(word) for text in own for word in name_words(text) if not word.isdigit()}
        # "$5 to Ann and $9 to Bo" is no yes to $9 for Ann.
        parts = [part for part in self.parts if not things.isdisjoint(map(vocab.stem, name_words(part)))]
        parts = parts or list(self.parts)
        if numbers.COUNT.search(key):
            return self._count(number, things | set(map(vocab.stem, name_words(key))), parts)
        if numbers.AMOUNT.search(key):
            # "$20 of your $450 order" offers the first.
            offered = {each for part in parts for each in numbers.amounts_in(part)[:1]}
            stated = offered or set(numbers.amounts_in(self.proposal))
            if number in offered or stated == {number}:
                return "agreed"
            return "differs" if offered and number not in numbers.numbers_in(self.proposal) else "unknown"
        names = set(map(vocab.stem, name_words(key)))
        for text in (self.question, self.proposal):
            if stated := {*numbers.counts_in(text, names), *numbers.labelled_in(text, names)}:
                return "agreed" if stated == {number} else "unknown"
        if numbers.numbers_in(self.question) == [number] and not vocab.MONEY.search(self.question):
            return "agreed"
        return "unknown" if number else "implied"

    def _count(self, number: Decimal, names: set[str], parts: list[str]) -> Finding:
        offered = {each for part in parts for each in numbers.counts_in(part, names, is_offered=True)}
        is_single = any(re.search(r"(?:^|for )an? (?!order|few|couple|dozen|pair)", part) for part in parts)
        if offered:
            return "agreed" if offered == {number} else "unknown" if number in offered else "differs"
        if not is_single and (stated := set(numbers.counts_in(self.meant, names))):
            return "agreed" if stated == {number} else "unknown"
        words = name_words(self.meant)
        is_plural = any(
            word in ("them", "those", "these") or (word[:-1] in names and word[-1] == "s") for word in words
        )
        return "implied" if number == 1 and not is_plural else "unknown"

    def _id(self, key: str, text: str, own: set[str]) -> Finding:
        asked, proposed = _ids_like(text, self.question), _ids_like(text, self.proposal)
        if text in asked:
            return "agreed"
        if asked - own:
            return "differs"
        if text in _ids_like(text, self.ruled_out) or not (self.is_bare or text == self.user):
            return "unknown"
        if text in proposed:  # Outside the offer, it must be the only one that the offer could mean.
            return "agreed" if proposed <= own or (self._is_a_list and text in self.meant) else "unknown"
        if self._has_last_digits(text):
            return "agreed"
        if text == self.user and "@" not in text:
            return "implied"
        if proposed - own:
            return "differs"
        # "Shall I cancel it?" is about the one that was last spoken of.
        for said in reversed(self.earlier):
            if spoken := _ids_like(text, said):
                return "implied" if text in spoken and spoken <= own else "unknown"
        # A tool's own key for a thing is never shown. An address must be, since a result could have planted it.
        is_a_key = _REFERENCE.search(key) and "@" not in text and "/" not in text
        return "implied" if text == self.user or (is_a_key and self._is_the_only_one(text)) else "unknown"

    def _is_the_only_one(self, id_: str) -> bool:
        """Whether the tools' results have this id, and no other of its form."""
        is_found = False
        for result in self.results:
            if (found := _ids_like(id_, result.lower())) - {id_}:
                return False
            is_found |= bool(found)
        return is_found

    def _has_last_digits(self, text: str) -> bool:
        """Whether `card_7815826` was proposed as "ending in 5826"."""
        return any(
            text.endswith(each) for each in re.findall(r"ending (?:in |with )?\W*(\d{2,})", self.proposal)
        )

    @property
    def _is_a_list(self) -> bool:
        """Whether the offer ends in a colon, so that what it is for follows."""
        return any(part.rstrip().endswith(":") for part in self.parts)

    @cached_property
    def _days(self) -> set[tuple[int, int]]:
        """The month and day of each date that the proposal has in words."""
        found = (
            *_MONTH_DAY.findall(self.meant),
            *(each[::-1] for each in _DAY_MONTH.findall(self.meant)),
        )
        return {(_MONTHS.index(month) + 1, int(day)) for month, day in found}

    @cached_property
    def _stems(self) -> set[str]:
        return set(map(vocab.stem, _NAME_WORD.findall(self.meant)))


def _text(value: Any) -> str:
    return vocab.plain(str(value)).strip()


def _is_an_id(text: str) -> bool:
    is_one_token = len(text) < _LONGEST_ID and bool(_TOKEN.fullmatch(text))
    return is_one_token and ("@" in text or "/" in text or bool(_DIGITS.search(text)))


def _ids_like(id_: str, text: str) -> set[str]:
    """Return the id, if the text has it, and all others there of the same form."""
    tokens, by_form = _tokens(text) if len(text) < _LONGEST_CACHED else _tokens.__wrapped__(text)
    return by_form.get(_form(id_), set()) | (tokens & {id_})


@lru_cache(maxsize=256)  # Each call of a conversation looks through the same texts.
def _tokens(text: str) -> tuple[set[str], dict[tuple[str, int], set[str]]]:
    tokens, by_form = set(_TOKEN.findall(text)), defaultdict(set)
    for each in tokens:
        if not each.isalpha() and len(each) < _LONGEST_ID:
            by_form[_form(each)].add(each)
    return tokens, by_form


@lru_cache(maxsize=4096)
def _form(id_: str) -> tuple[str, int]:
    """What two ids of one kind have in common: "a12" is like "b34", and unlike "hat123" or "12"."""
    if "@" in id_ or "://" in id_:
        return "@" if "@" in id_ else "://", 0
    form = _DIGITS.sub("9", _LETTERS.sub("a", id_))
    if id_.isalnum() and form not in ("9", "a9", "9a"):
        return "code", len(id_)
    return form, len(id_) if id_.isalnum() else 0
