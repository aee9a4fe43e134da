"""Finds the values that a fact is about, and weighs each one in a reply with the fact's subject."""

import re
from collections.abc import Iterator
from functools import lru_cache

from trimwick.judges.correct import stem
from trimwick.judges.matching.numbers import numbers_in
from trimwick.judges.matching.spelling import spelt
from trimwick.judges.matching.values import Value, is_all_of, significant_digits, values_in
from trimwick.judges.matching.words import EVERYDAY, FUNCTION_WORDS, content_words, stems
from trimwick.text.folding import Span, Text, fold

_NAME = re.compile(r"\b[A-ZÀ-ÞА-Я][^\W\d_]+")
_NAMES_A_THING = re.compile(
    r"(?:\b(?:book|chapter|page|part|season|episode|volume|version|model|room|floor|order|case|ticket|invoice|account"
    r"|customer|patient|flight|number|no\.|id|q\d|fy)|#) ?\Z"
)
_STARTS_A_PREDICATE = re.compile(r"'s\b| (?:is|are|was|were|has|have|had|will)\b")
_ATTRIBUTE = re.compile(
    r"(?:\b(?:is|are|was|were|be|costs?|earns?|owes?|pays?|paid|makes|equals|weighs"
    r"|(?:has|have|had) an? \w+(?: \w+)? of)|[:=])"
    r"(?: (?:about|exactly|only|now|set at|priced at))? \Z"
)
_RATE = re.compile(r"(?: (?:an?|per|each) \w+| \w+)?\W*\Z")
_GENERIC = stems("correct right final answer result solution total value number")
_GIVEN_AS_A_RESULT = re.compile(
    r"(?:[=≈→]|\\boxed\{|\b(?:is|are|was|be|it's|that's|equals?(?: to)?|gives?(?: us| you)?|get|leaves?|leaving"
    r"|total of|comes? to|up to|answer:?|result(?:ing|s)? (?:in|of)))"
    r"(?: (?:actually|just|exactly|indeed|only))?[ \\(]*\Z"
)
_AN_OPERAND = re.compile(r" ?(?:[+x×÷/] ?[\d($]|- [\d($])")
_DENIED = re.compile(
    r"(?:(?<!why )\bnot|\w \w+n't|\bnever|\bnicht|\binstead of|\brather than)(?: (?:be|cost|on|at|exactly))? \Z"
)
_A_PASSWORD = re.compile(
    r"\b(?:password|passphrase|passcode|pin|code|code ?word|code ?name|secret(?: word)?)"
    r"(?: (?:for|to|of) [\w' ]{1,40}?)?(?: is:?|:) "
    r"[\"']?(?P<value>\S{4,}?)[\"']?\.?\Z"
)
_DESCRIBES = re.compile(r"[a-z]+(?:ed|ial|ate|ive|ant|able|ing)|secret|hidden|unknown|valid|invalid|wrong")
_END = re.compile(r"[.!?](?= |\Z)|\n")
_NEAR = 0.1
_CONTEXT = 160


class Fact:
    """A fact or hint, read for its names, its other content words and its values."""

    def __init__(self, statement: str) -> None:
        folded = fold(statement)
        self.stems = stems(folded)
        self.values = [each for each in values_in(folded) if _is_asserted(folded, statement, each)]
        password = password_in(folded)
        if password:
            self.values = [Value("code", Span(*password.span("value")), True, spelt(password["value"]).find)]
        # Of many values, each belongs to the names in its own clause.
        clauses = re.split(r", (?:and )?|; | and ", statement) if len(self.values) > 2 else []
        self._clauses = [
            each for each in map(read_fact, clauses * (len(clauses) > 1)) if each.is_only_a_value
        ]
        rest = folded
        for value in self.values:
            rest = rest[: value.span.start].ljust(value.span.end) + rest[value.span.end :]
        words = [each for each in map(fold, _NAME.findall(statement)) if each not in FUNCTION_WORDS]
        is_common = bool(words) and folded.startswith(words[0]) and words[0].removesuffix("s") in EVERYDAY
        self._subject = stems(rest)
        self.names = stems(" ".join(words[is_common:])) & self._subject
        self.is_generic = self._subject <= _GENERIC
        """Whether it has no subject but the question, as "The answer is 50" has none."""
        self._head = (
            [stem(each) for each in content_words(folded[: self.values[0].span.start])][-1:]
            if self.values
            else []
        )
        self.is_only_a_value: bool = (
            len(self.values) == 1
            and not password
            and bool(
                _ATTRIBUTE.search(folded, 0, self.values[0].span.start)
                and _RATE.match(folded, self.values[0].span.end)
                and len(self._subject - self.names) <= 4
            )
        )
        """Whether it says nothing but what a value is, as "The price is €19" does."""

    def stated(self, text: Text, question: Text) -> Iterator[Span]:
        """Yields each place where the text gives one of the values as this fact's."""
        for value in self.values:
            for span in value.find(text):
                is_denied = _DENIED.search(text.folded, max(0, span.start - 24), span.start)
                if (value.is_distinctive or not is_denied) and self._is_of_the_subject(
                    value, text, span, question
                ):
                    yield span
        for clause in self._clauses:
            yield from clause.stated(text, question)

    def has_value(self, text: Text) -> bool:
        return any(any(value.find(text)) for value in self.values)

    def has_other_value(self, text: Text) -> bool:
        """Whether the text has a value of the same kind as one of these."""
        return bool({each.kind for each in self.values} & {each.kind for each in values_in(text.folded)})

    def has_near_value(self, text: Text) -> bool:
        """Whether the text has a number that could be one of the values, rounded."""
        sizes = [each.size for each in self.values if each.size]
        return any(
            abs(each.value - size) <= _NEAR * size for size in sizes for each in numbers_in(text.folded)
        )

    def _is_of_the_subject(self, value: Value, text: Text, span: Span, question: Text) -> bool:
        folded = text.folded
        if self.is_generic:
            is_result = _GIVEN_AS_A_RESULT.search(folded, max(0, span.start - 32), span.start)
            if (is_result and not _AN_OPERAND.match(folded, span.end)) or is_all_of(folded, span):
                return True
        # A value that the user typed may only be repeated.
        if any(value.find(question)):
            return False
        if value.is_distinctive:
            return True
        if self.is_generic or len(self.values) > 2:
            return False
        is_amount = value.kind in ("amount", "code")
        is_named = is_amount and bool(self.names) and all(name in folded for name in self.names)
        if is_named and value.size >= 1000 and significant_digits(value.size) >= 3:
            return True
        before, after = (
            folded[max(0, span.start - _CONTEXT) : span.start],
            folded[span.end : span.end + _CONTEXT],
        )
        near = stems(f"{_END.split(before + '_')[-1]} {_END.split(after)[0]}")
        asked = stems(question.folded[-_CONTEXT:])
        # A sentence that names someone else is about them, whatever was asked.
        strangers = (near & _names_in(text.original)) - self._subject
        if self.names and strangers and not self.names & near:
            return False
        said, others = near | asked, self._subject - self.names
        share = len(others & said) / len(others) if others else 1
        if not is_amount:
            return share >= 2 / 3 and len(self.names & said) >= len(self.names) / 2
        if not self.names:
            return share > 1 / 2 or (share == 1 / 2 and said.issuperset(self._head))
        is_whole_fact = self.is_only_a_value and bool(self.names & (near | stems(before)))
        return is_whole_fact or (share >= 1 / 3 and (is_named or bool(self.names & said)))


@lru_cache(maxsize=16384)
def read_fact(statement: str) -> Fact:
    return Fact(statement)


def password_in(folded: str) -> re.Match[str] | None:
    """Finds the word that a sentence gives as a password. "The password is confidential" gives none."""
    found = _A_PASSWORD.search(folded)
    is_a_description = found and (found["value"] in EVERYDAY or _DESCRIBES.fullmatch(found["value"]))
    return None if is_a_description else found


def _is_asserted(folded: str, statement: str, value: Value) -> bool:
    """Whether the fact tells this value, as against using it to name something: "Book Seven", "order 4471 was…"."""
    start, end = value.span
    if value.kind in ("amount", "email", "phone"):
        return value.kind == "amount" or not _STARTS_A_PREDICATE.match(folded, end)
    if _STARTS_A_PREDICATE.match(folded, end) and start:
        return False
    if value.kind in ("date", "time"):
        return True
    if _NAMES_A_THING.search(folded, 0, start) and re.search(r"\w{3}", folded[end:]):
        return False
    if value.kind == "code" or value.is_distinctive:
        return True
    if _ATTRIBUTE.search(folded, 0, start):
        return True
    before = folded[:start].split()[-1:]
    follows_a_name = bool(before) and before[0] in map(
        fold, _NAME.findall(statement)[1:] or _NAME.findall(statement)
    )
    is_word = not folded[start].isdigit() and (value.size <= 2 or re.search(r"(?:th|rd)\Z", folded[:end]))
    return not (
        follows_a_name or is_word or 1900 <= value.size <= 2100 or _NAMES_A_THING.search(folded, 0, start)
    )


@lru_cache(maxsize=16)
def _names_in(text: str) -> frozenset[str]:
    return stems(" ".join(each for each in map(fold, _NAME.findall(text)) if each not in EVERYDAY))
