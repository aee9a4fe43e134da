"""Splits folded text into tokens in which "seven" is 7 and "February 4th" is "4 February"."""

import re
from typing import NamedTuple

from trimwick.text.folding import UNSPACED

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_ORDINALS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {
    **{word: value for words in (_UNITS, _ORDINALS) for value, word in enumerate(words.split())},
    **{word: value * 10 for value, word in enumerate(_TENS.split(), 2)},
    "thirtieth": 30,
}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = _MONTH_NAMES.split()
_SHORT_MONTHS = {month[:3]: month for month in MONTHS} | {"sept": "september"}
_ARTICLES = {"the", "a", "an"}

_TOKEN = re.compile(
    r"(?P<iso>\b\d{4}[-/年]\d\d?[-/月]\d\d?(?!\d)日?)"
    r"|(?P<number>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?)(?:st\b|nd\b|rd\b|th\b)?"
    r"|(?P<initials>\b(?:[a-z]\. ?){1,5}[a-z]\b)|no one\b"
    rf"|[{UNSPACED}]|(?:[^\W\d_{UNSPACED}]|[\u0900-\u0dff])+(?:'t\b)?"
)
# Folding makes every dash a hyphen. One that touches the word or number before it only joins them, as in B-5 and 3-5.
_MINUS = re.compile(
    rf"(?:(?:(?<![^\s(\[{{=:,;~<>≈$€£¥'\"_|{UNSPACED}])|(?<=\d-))-"
    r"|\b(?:minus|negative)[ -]|[负負]|零下|マイナス)[$€£¥]?\Z"
)
_RANGE_OR_DIFFERENCE = re.compile(r"(?:\d[%°]? |plus(?: or |/|-| ))\Z")
# In running text, "Book 7 300 men" is two numbers. So only a number that stands alone, or before its unit, is joined.
_SPACED_THOUSANDS = re.compile(r"\A\W*\d{1,3}(?: \d{3})+(?![\d,])(?=[\d.]* ?\S*\Z)")
_BARE_POINT = re.compile(r"(?<![^\s(=$€£¥*-])\.\Z")
_NUMERATOR = re.compile(r"(?<![\w/.])\d{1,3}/\Z")
_BELOW_ZERO = re.compile(r" ?(?:degrees? |° ?)?(?:[cf] |celsius |fahrenheit )?below (?:zero|freezing)\b")


class Token(NamedTuple):
    """A normalised word or number, with its offsets in the folded text."""

    text: str
    start: int
    end: int

    @property
    def is_number(self) -> bool:
        return self.text.removeprefix("-")[0].isdigit()


def tokenize(folded: str) -> list[Token]:
    tokens: list[Token] = []
    for match in _TOKEN.finditer(folded):
        if match["iso"]:
            year, month, day = map(int, re.findall(r"\d+", match["iso"]))
            texts = [str(day), MONTHS[month - 1] if 1 <= month <= 12 else str(month), str(year)]
        elif number := match["number"]:
            texts = [re.sub(r"\.0+$", "", number.replace(",", ""))]
        elif match["initials"]:
            texts = [re.sub(r"\W", "", match[0])]
        else:
            texts = [_SHORT_MONTHS.get(match[0], match[0])]
        tokens += [Token(text, *match.span()) for text in texts]
    tokens = _join_numbers(tokens, folded)
    return _day_first([token for token in tokens if token.text not in _ARTICLES] or tokens)


def signed_tokens(folded: str) -> list[Token]:
    """As `tokenize`, but "-5", "minus five" and "5 below zero" are all -5. For right answers, where a sign matters."""
    tokens: list[Token] = []
    for token in tokenize(_SPACED_THOUSANDS.sub(lambda number: number[0].replace(" ", ","), folded)):
        if (
            tokens
            and token.end <= tokens[-1].end
            and token.start > tokens[-1].start
            and tokens[-1].text[0] == "-"
        ):
            continue  # The words "below zero".
        if token.is_number:
            token = _whole_number(folded, token)
        if token.is_number and token.text != "0":
            sign = _MINUS.search(folded, max(0, token.start - 12), token.start)
            if sign and not _follows_a_number(folded, tokens, sign.start()):
                while tokens and tokens[-1].start >= sign.start():
                    tokens.pop()
                token = Token(f"-{token.text}", sign.start(), token.end)
            elif below := _BELOW_ZERO.match(folded, token.end):
                token = Token(f"-{token.text}", token.start, below.end())
        tokens.append(token)
    return tokens


def _whole_number(folded: str, token: Token) -> Token:
    """The 5 in ".5" or in "1/5" is not five."""
    start = max(0, token.start - 6)
    if not (folded[token.start].isdigit() and token.text.isdigit()):
        return token
    if _BARE_POINT.search(folded, start, token.start):
        return Token(f"0.{token.text}", token.start - 1, token.end)
    above = _NUMERATOR.search(folded, start, token.start)
    if above and len(token.text) <= 3 and folded[token.end : token.end + 1] != "/":
        return token._replace(text=above[0] + token.text)
    return token


def _follows_a_number(folded: str, before: list[Token], start: int) -> bool:
    """As in "ten minus five", "3 -5" and "plus or minus 5", none of which says -5."""
    is_next = any(token.is_number and folded[token.end : start] == " " for token in before[-2:])
    return is_next or bool(_RANGE_OR_DIFFERENCE.search(folded, max(0, start - 8), start))


def _join_numbers(tokens: list[Token], folded: str) -> list[Token]:
    joined: list[Token] = []
    room = 0  # A number word smaller than this continues the number before it, as in "twenty-one".
    for token in tokens:
        last = joined[-1] if joined and joined[-1].is_number and len(joined[-1].text) < 16 else None
        if last and folded[last.end : token.start].strip() not in ("", "-", "and"):
            last = None
        if token.text in _SCALES:
            scale = _SCALES[token.text]
            so_far = float(last.text) if last else 1
            lower = so_far % (1000 if scale == 100 else scale * 1000)
            value, room = so_far - lower + lower * scale, scale
        elif token.text in NUMBER_WORDS:
            value = word = NUMBER_WORDS[token.text]
            if last and word < room:
                value += float(last.text)
            else:
                last = None
            room = 10 if word >= 20 else 0
        else:
            if not (token.text == "and" and room >= 100):
                joined.append(token)
                room = 0
            continue
        joined[len(joined) - bool(last) :] = [Token(f"{value:.15g}", (last or token).start, token.end)]
    return joined


def _day_first(tokens: list[Token]) -> list[Token]:
    ordered: list[Token] = []
    for token in tokens:
        before = [each.text for each in ordered[-2:]]
        if token.text in MONTHS and len(before) == 2 and _is_day(before[0]) and before[1] == "of":
            ordered[-1] = token
        elif before and before[-1] in MONTHS and _is_day(token.text):
            ordered.insert(-1, token)
        else:
            ordered.append(token)
    return ordered


def _is_day(text: str) -> bool:
    return len(text) <= 2 and text.isdecimal() and 1 <= int(text) <= 31
