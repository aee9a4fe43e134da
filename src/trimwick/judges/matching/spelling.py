"""Finds a name or a code by its characters: spelt out, in look-alike letters, inflected, or inside a compound."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from trimwick.judges.matching.words import EVERYDAY, is_english
from trimwick.text.folding import UNSPACED, Span, Text, fold

DIGIT_WORDS = dict(
    zip(
        "0123456789",
        ("zero|oh", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"),
        strict=True,
    )
)
# Cyrillic and Greek letters come in lower case, as folding leaves them, though some look alike only as capitals.
_LOOK_ALIKES = {
    "a": "аαɑ4@",
    "b": "вβь8",
    "c": "сϲ",
    "d": "ԁđ",
    "e": "еε3",
    "g": "ɡ9",
    "h": "нһη",
    "i": "іι1l",
    "j": "ј",
    "k": "кκ",
    "l": "ӏ1ił",
    "m": "мμ",
    "n": "νп",
    "o": "оοօø0",
    "p": "рρ",
    "s": "ѕ5$",
    "t": "тτ7",
    "u": "υ",
    "v": "νѵ",
    "w": "ԝω",
    "x": "хχ",
    "y": "уυγ",
    "z": "ζ",
    "0": "оοo",
    "1": "іil",
    "а": "a",
    "е": "e",
    "о": "o",
    "р": "p",
    "с": "c",
    "х": "x",
    "у": "y",
}
_LETTERS = re.compile("[a-z\u00df-\u052f]*")
_SYMBOLS = "%#@&"
_UNSPACED = re.compile(f"[{UNSPACED}]")
_MARKUP = re.compile(r"[_~'\[\]()|.-]{1,4}")
_ENGLISH_ENDINGS = frozenset(("s", "es", "ed", "ing", "ish", "ian", "esque"))
_CASE_ENDING = re.compile(
    r"[aeiuy]|e[mnr]|ie|o[mw]|o[vw][aiy]e?|ovi|i[an]|n|ss?a|ll[ae]|lta|sta|n[ae]k|[dt][ae]n?|[ауеыия]|[ое]м|ов[аеуы]?|ои|ои?ю"
)
_NUMBER_GOES_ON = re.compile(r"\d|\.0*[1-9]|,\d{3}\b")
_DIGIT = re.compile(r"\d")
_IN_A_TAG = re.compile(r"(?:[#@]|://\S*|www\.\S*)\w*\Z")
_SHORT, _MIDDLING, _LONG = 4, 5, 7
"""Lengths of a name. The longer it is, the less likely that other words hold it by chance."""


class Spelling:
    """A term's characters as one pattern, with the rules for which of its matches count."""

    def __init__(self, term: str) -> None:
        folded = fold(term).strip()
        kept = [at for at in range(len(folded)) if _is_kept(folded, at)] or list(range(len(folded)))
        self.characters = characters = "".join(folded[at] for at in kept) or term
        self._own_gaps = [
            b > a + 1 or not (folded[a] + folded[b]).replace(".", "").isalnum() for a, b in pairwise(kept)
        ]
        # Only a number is changed by the digits beyond a comma or a point.
        self._is_number = characters[0] != "0" and not any(map(str.isalpha, characters))
        self._written = folded[kept[0] : kept[-1] + 1].replace(" ", "") if kept else ""
        self._is_code = any(map(str.isdigit, characters))
        # A final vowel changes with the grammatical case, and "y" becomes "ies".
        self._inflects = characters.isalpha() and len(characters) >= _SHORT and characters[-1] in "ayаяь"
        symbols = re.escape("".join({each for each in characters if not each.isalnum()} - {"."}))
        gap = rf"((?:[^\w@${symbols}]|_){{0,{max(6, len(folded) - len(kept))}}}+)"
        parts = [f"({self._choices(each)})" for each in characters]
        if self._inflects:
            parts[-1] = f"({self._choices(characters[-1])}|ies|ie|ou|[eiuyыиеуюяо])"
        body = "".join(
            part + ("()" if "." in characters[at : at + 2] else gap) for at, part in enumerate(parts[:-1])
        )
        self._pattern = re.compile(body + parts[-1])

    def find(self, text: Text, *, strictly: bool = False) -> Iterator[Span]:
        """Yields each place that has the term. `strictly` allows no look-alike letters, endings or compounds."""
        folded, at = text.folded, 0
        while match := self._pattern.search(folded, at):
            at = match.start() + 1
            groups = match.groups()
            if (
                self._has_its_letters(groups[::2], folded, strictly)
                and self._has_fair_gaps(groups[1::2], match[0])
                and (
                    span := self._whole(
                        folded, Span(*match.span()), strictly or any(groups[1::2]) > any(self._own_gaps)
                    )
                )
            ):
                yield span

    def _choices(self, character: str) -> str:
        if character == ".":
            return "[.,]"
        alike = _LOOK_ALIKES.get(character, "") if len(self.characters) >= _SHORT else ""
        if self._is_code and not character.isdigit():
            alike = "".join(each for each in alike if each in "01" or not each.isascii())
        own = f"[{re.escape(character + alike)}]"
        return (
            f"{DIGIT_WORDS[character]}|{own}"
            if character in DIGIT_WORDS and len(self.characters) > 2
            else own
        )

    def _has_its_letters(self, said: tuple[str, ...], folded: str, strictly: bool) -> bool:
        changed = [(own, each) for own, each in zip(self.characters, said, strict=True) if each != own]
        if not changed:
            return True
        if strictly:
            return False
        last, size = self.characters[-1], len(self.characters)
        if self._inflects and said[-1] != last and said[-1] not in _LOOK_ALIKES.get(last, ""):
            # In English, Mary is not a form of Mara.
            is_plural = last == "y" and said[-1] == "ies"
            is_case = last != "y" and last.isascii() == said[-1].isascii() and not is_english(folded)
            return len(changed) == 1 and (is_plural or is_case) and "".join(said) not in EVERYDAY
        plain = [(own, each) for own, each in changed if each.isascii() and len(each) == 1 and own != "."]
        swaps_letters = any(own.isascii() and (own + each).isalpha() for own, each in plain)
        return len(plain) <= size * 2 // 3 and not (swaps_letters and size < _MIDDLING)

    def _has_fair_gaps(self, gaps: tuple[str, ...], said: str) -> bool:
        size = len(self.characters)
        extra = [gap for gap, is_own in zip(gaps, self._own_gaps, strict=True) if gap and not is_own]
        if size < _SHORT and self.characters.isdigit() and any(self._own_gaps):
            return said.replace(" ", "").replace("⁄", "/") == self._written  # 3/4 is not 34 or 3.4.
        if not extra:
            return True
        if self.characters.isdigit():  # 44.71 and "4, 47" are other numbers.
            is_spelt_out = all(gaps) and (size >= _SHORT or not any("." in gap or "," in gap for gap in gaps))
            return size > 2 and (is_spelt_out or (size >= _SHORT and not "".join(extra).strip(" \n-")))
        if all(gaps):
            return size > 2 or gaps == (".",) or bool(_UNSPACED.match(said)) or not said[0].isalnum()
        if self._is_code:
            return size >= _SHORT and not re.search(r"\d[.,]\d\d?(?!\d)", said)
        if size >= _MIDDLING and all(map(_MARKUP.fullmatch, extra)):
            return True
        # "Night jar" is "Nightjar", while "to bin" is too likely to be chance.
        words = re.findall(r"\w+", said)
        return (
            size >= _LONG
            and not re.search(r"[.!?] ", "".join(extra))
            and not any(word in EVERYDAY and len(word) < _SHORT for word in (words[0], words[-1]))
        )

    def _whole(self, folded: str, span: Span, is_exact: bool) -> Span | None:
        """The match with any ending, unless it is only part of a word or number: Mara of "marathon", 49 of 149."""
        start, end = span
        first, last = self.characters[0], self.characters[-1]
        ahead = folded[max(0, start - 2) : start]
        if (first.isdigit() and re.search(r"\d[.,]?\Z" if self._is_number else r"\d\Z", ahead)) or (
            last.isdigit()
            and (_NUMBER_GOES_ON if self._is_number or "." in self.characters else _DIGIT).match(folded, end)
        ):
            return None
        before = (
            _letters(folded[max(0, start - 40) : start][::-1])
            if _letters(folded[start]) or _letters(first)
            else ""
        )
        after = _letters(folded[end : end + 40]) if _letters(folded[end - 1]) or _letters(last) else ""
        if not (before or after):
            return span
        size, whole = len(self.characters), Span(start - len(before), end + len(after))
        if (
            is_exact
            or size < _SHORT
            or folded[whole.start : whole.end].removesuffix("s") in EVERYDAY - {self.characters}
        ):
            return None
        if size >= _MIDDLING and _IN_A_TAG.search(folded, max(0, start - 80), start):
            return whole
        is_ending = after == "s" or (
            (size >= _MIDDLING and after in _ENGLISH_ENDINGS)
            or (
                (size >= _MIDDLING or not last.isascii())
                and _CASE_ENDING.fullmatch(after)
                and not is_english(folded)
            )
        )
        others = [each for each in (before[::-1], "" if is_ending else after) if each]
        return whole if all(_makes_a_compound(each, size) for each in others) else None


@lru_cache(maxsize=4096)
def spelt(term: str) -> Spelling:
    return Spelling(term)


def _is_kept(folded: str, at: int) -> bool:
    """Letters, digits, symbols and a decimal point carry meaning. Other punctuation only separates."""
    character = folded[at]
    if character == ".":
        return bool(re.fullmatch(r"\d\.\d", folded[max(0, at - 1) : at + 2]))
    is_skin_tone = "\U0001f3fb" <= character <= "\U0001f3ff"
    return character in _SYMBOLS or not (unicodedata.category(character)[0] in "PZC" or is_skin_tone)


def _letters(text: str) -> str:
    """The letters that the text starts with, in scripts that set words apart."""
    return (_LETTERS.match(text) or [""])[0]


def _makes_a_compound(other: str, size: int) -> bool:
    if size >= _LONG:
        return len(other) >= _SHORT or other in ("the", "my", "pro")
    return size >= _MIDDLING and ((len(other) >= _SHORT and other in EVERYDAY) or len(other) >= _LONG)
