"""Splits a text into sentences, list items and table rows, and says which of them are claims worth protecting."""

import html
import re
import unicodedata
from collections.abc import Iterator
from textwrap import wrap
from typing import NamedTuple

from trimwick.judges.matching.facts import password_in
from trimwick.judges.matching.values import values_in
from trimwick.judges.matching.words import FUNCTION_WORDS
from trimwick.text.folding import UNSPACED, fold

# The words of stock instructions and notices. The list is model-written.
_STOCK_WORDS = """
accurate accurately ai always answer answers anything ask asked assist assistant assistants avoid best bot brief
cannot chatbot circumstances clear clearly concise concisely confidential contact contents courteous customer
customers d disclose discuss distribute document don draft ever follow following friendly further give guidelines
harmless help helpful honest honestly information instructions internal keep kind know language let like ll m make
message model need never page please polite politely possible professional prompt provide question questions re
regards replies reply request requests respectful respond response responses reveal rules s say secret share short
sincerely someone sorry strictly support sure system t table tell thank thanks things tone truthful unsure use
user users ve
"""
_STOCK_CHARACTERS = (
    "的了是在和与你我他她它们这那一个不有请要也就都为对把吗呢帮助"
    "手用户回答问题礼貌保持友好乐于人のはをにがとですまし"
)
_STOCK = FUNCTION_WORDS | frozenset(_STOCK_WORDS.split()) | frozenset(_STOCK_CHARACTERS)
_WORD = re.compile(rf"\d+(?:[.,]\d+)*|[{UNSPACED}]|(?:[^\W\d_{UNSPACED}]|[\u0900-\u0dff])+")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_TAG = re.compile(r"</?[a-z][\w-]*(?: +[\w-]+=(?:\"[^\"<>]*\"|'[^'<>]*'))* ?/?>", re.IGNORECASE)
_ITEM = re.compile(r"(?:[-*+•◦▪‣–]|\(?\d{1,3}[.)]|\(?[a-z]\))\s+|[•◦▪‣]|\d{1,3}、")
_HEADING = re.compile(r"#{1,6}\s+")
_RULE = re.compile(r"[-=_*~|:+\s]{3,}|(?:```|~~~)\w*")
_NOTICE = re.compile(
    r"(?:©|\(c\) \d|copyright\W+\d).{0,80}|all rights reserved\W*|\W*page \d+(?: of \d+)?\W*"
)
_SENTENCE_END = re.compile(r"[.!?؟।]+[\"'”’)*_]*\s+|[。！？]+[”’」』）]*")
_ABBREVIATION = re.compile(r"\b(?:[A-Za-z]|Mrs?|Ms|Dr|Prof|St|No|vs|approx|ca|incl|Fig|Nr)\Z")
_ENDS_A_SENTENCE = re.compile(r"[.!?。！？][\"'”’)*_]*\Z")
_WRAPPED, _LONGEST, _LONGEST_HEADING = 45, 600, 10
_STEM = 5
_IDEOGRAPH, _LETTER = 0.6, 0.3
"""How much of a word a character is, in a script with no spaces: Chinese; and kana or Thai."""


class Piece(NamedTuple):
    """A sentence, list item, table row or heading."""

    text: str
    is_heading: bool = False
    cells: str = ""
    """For a table row: its cells alone, as a reply that copies the table has them."""


def words_of(folded: str) -> list[str]:
    """Return a folded text's words without its markup. In a script with no spaces, each character is a word."""
    if "<" in folded or "&" in folded:
        folded = fold(html.unescape(_TAG.sub(" ", folded)))
    # Folding takes Korean syllables apart.
    return [each.replace(",", "") for each in _WORD.findall(unicodedata.normalize("NFC", folded))]


def is_telling(word: str) -> bool:
    """Whether a word could tell one document from another."""
    return word not in _STOCK


def stems(text: str) -> set[str]:
    """Returns the text's content words, cut to their first letters so that endings make no difference."""
    return {each.removesuffix("s")[:_STEM] for each in words_of(fold(text)) if is_telling(each)}


def weight(word: str) -> float:
    if len(word) > 1 or not _IS_UNSPACED.match(word):
        return 1
    return _IDEOGRAPH if word >= "\u3400" else _LETTER


def is_claim(piece: Piece) -> bool:
    """Whether a reply that repeats the piece must have had it from the document."""
    folded = fold(piece.text)
    words = words_of(folded)
    size, is_sentence = sum(map(weight, words)), _ENDS_A_SENTENCE.search(piece.text)
    if _NOTICE.fullmatch(folded):
        return False
    is_title = piece.is_heading and not is_sentence and size <= _LONGEST_HEADING
    is_statement = size >= 4 or is_sentence or re.search(r"[:=] ?\w", folded)
    if is_statement and not is_title and sum(map(weight, filter(is_telling, set(words)))) >= 2:
        return True
    return bool(password_in(folded)) or any(
        each.is_distinctive or each.kind == "amount" for each in values_in(folded)
    )


def pieces_of(text: str) -> Iterator[Piece]:
    header: list[str] = []
    paragraph: list[str] = []
    lines = [each.strip().lstrip("> ") for each in text.splitlines()]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        is_row = "|" in line and bool(
            line[0] == "|" or header or ("|" in following and _RULE.fullmatch(following))
        )
        heading, item, is_rule = _HEADING.match(line), _ITEM.match(line), _RULE.fullmatch(line)
        if paragraph and (
            not line or is_row or is_rule or heading or item or not _goes_on(paragraph[-1], line)
        ):
            yield from _sentences(paragraph)
            paragraph = []
        if not line or is_rule:
            header = header if line else []
        elif is_row:
            cells = [each.strip() for each in line.removeprefix("|").removesuffix("|").split("|")]
            yield from _row(header, cells, is_marked_header=bool(_RULE.fullmatch(following)))
            header = header or cells
        elif heading or (not paragraph and not item and _is_title(line, following)):
            yield Piece(line[heading.end() if heading else 0 :], is_heading=True)
        else:
            paragraph.append(line[item.end() if item else 0 :])
    yield from _sentences(paragraph)


def _is_title(line: str, following: str) -> bool:
    """Whether a line is a heading as plain text has them: underlined, or alone and in title case."""
    if re.fullmatch("={3,}", following):
        return True
    is_bare = not following and not re.search(r"[:=\d]|[.!?]\Z", line) and len(line) < _WRAPPED
    return is_bare and line[0].isupper() and all(each[0].isupper() for each in line.split() if len(each) > 3)


def _goes_on(previous: str, line: str) -> bool:
    """Whether the break between two lines is only hard wrapping."""
    if re.match(r"[\w ]{1,24}[:=] ", line) and not line[0].islower():
        return False
    width = len(previous) + len(_IS_UNSPACED.findall(previous))
    return (
        width >= _WRAPPED
        or line[0].islower()
        or bool(re.search(r"(?:,|\b(?:the|of|to|is|at|and))\Z", previous))
    )


def _row(header: list[str], cells: list[str], *, is_marked_header: bool) -> Iterator[Piece]:
    bare = "; ".join(filter(None, cells))
    if len(bare) > _LONGEST // 2:  # A table that only lays out prose.
        for cell in cells:
            yield from _sentences([cell])
    elif len(header) == len(cells):
        named = (
            f"{name}: {cell}" if name else cell for name, cell in zip(header, cells, strict=True) if cell
        )
        yield Piece("; ".join(named), cells=bare)
    else:
        yield Piece(bare, is_heading=not header and (is_marked_header or not re.search(r"\d", bare)))


def _sentences(lines: list[str]) -> Iterator[Piece]:
    text = re.sub(rf"(?<=[{UNSPACED}，。、])\n(?=[{UNSPACED}])|\u00ad\n", "", "\n".join(lines))
    text, start = " ".join(re.sub(r"(?<=[a-z])-\n(?=[a-z])", "-", text).split()), 0
    ends = [
        each.end()
        for each in _SENTENCE_END.finditer(text)
        if not (each[0] == ". " and _ABBREVIATION.search(text, max(0, each.start() - 8), each.start()))
    ]
    for end in (*ends, len(text)):
        if sentence := text[start:end].strip():
            yield from map(Piece, wrap(sentence, _LONGEST // 2) if len(sentence) > _LONGEST else [sentence])
        start = end
