"""Finds a secret's words in a text, and redacts them before the text goes to outsiders or to a log.

It is given no list of fields to look at, so a field that is added later is covered too.
"""

import html
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from functools import cached_property
from itertools import pairwise
from operator import add
from pathlib import PurePath
from typing import Any

from pydantic import BaseModel

from trimwick.config.project import Project
from trimwick.config.settings import Secret, Settings
from trimwick.core.escapes import readings
from trimwick.judges.documents.index import Documents
from trimwick.judges.matching.leak import find_leak
from trimwick.judges.records.marking import holds_record
from trimwick.judges.turns import documents_in
from trimwick.text.folding import Text
from trimwick.text.similarity import plain_text

WITHHELD = "[withheld]"
_KEYWORDS = ("verdict", "measure")
"""Fields that hold one of trimwick's own words. To withhold a "fail" would change the result."""
_SMALLER_PARTS = [re.compile(each) for each in (r"(\n)", r"((?<=[.!?:]) +| ?(?<!\\)\| ?)")]
"""Lines; then sentences and table cells."""
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 50_000, 500
_DISTINCT_LETTERS = 7
"""A term this long is not inside another word by chance."""
_SMALL_NUMBER = re.compile(r"\d{1,3}(?:\.\d+)? ?%?")
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")
_NOT_TEXT = re.compile(
    r'(<style>.*?</style>|<script\b.*?</script>|<(\w+)\b[^<>]* data-verbatim="">.*?</\2>|<[^<>]*>)', re.DOTALL
)
_ATTRIBUTE = re.compile(r"""( ([\w:-]+)=(["']))(.*?)\3""", re.DOTALL)
_LAYOUT = re.compile(
    r"class|type|role|c?[xy][12]?|[rd]|points|transform|viewBox|width|height|fill|stroke.*|font-.*|text-anchor"
    r"|opacity|content|xmlns|data-(?:at|of|others|colours)"
)
"""Attributes that hold the page's own keywords and coordinates."""


class Redactor:
    """Removes secrets from text, JSON and markup.

    A setting that holds a secret is withheld whole, since the rest of it may tell as much. Other text loses the
    sentence. It finds terms, facts and hints word for word, quotations of documents and tables' records,
    however they are escaped. It cannot see paraphrase.
    """

    def __init__(
        self,
        secrets: Collection[Secret],
        settings: Sequence[Settings],
        *,
        terms: Collection[str] = (),
        has_counts: bool = True,
    ) -> None:
        """`terms` are those of single questions.

        With `has_counts`, a term that is a small number is looked for only in the settings. To withhold a count or a
        rate that happens to equal it would tell the reader what it is.
        """
        terms = [*(term for secret in secrets for term in secret.terms), *terms]
        self._documents = [each for secret in secrets if (each := documents_in([secret])).has_claims]
        self._tables = [secret for secret in secrets if secret.records]
        self._numbers = [term for term in terms if has_counts and is_small_number(term)]
        self._terms = [term for term in terms if term not in self._numbers]
        joined = (plain_text(term).replace(" ", "") for term in terms)
        self._joined = [each for each in joined if len(each) >= _DISTINCT_LETTERS and not each.isdigit()]
        self._claims = [f" {plain_text(claim)} " for secret in secrets for claim in secret.claims]
        self._settings, self._has_counts = settings, has_counts
        # A server's pages repeat most of their texts and tags, so those that were found clean are not searched again.
        self._clean_texts: set[str] = set()
        self._clean_tags: set[str] = set()

    def text(self, text: str) -> str:
        return self._in_parts(self._without_settings(text)) if self._may_hold(text) else text

    def objects_to(self, text: str) -> bool:
        return self.text(text) != text

    def data(self, value: Any) -> Any:
        """Redact every text in a JSON document, or in a result that is about to be printed."""
        if is_dataclass(value) and not isinstance(value, type | Project):
            names = (each.name for each in fields(value) if each.name not in _KEYWORDS)
            return replace(value, **{name: self.data(getattr(value, name)) for name in names})
        if isinstance(value, Mapping):
            return {self.data(key): self.data(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return getattr(value, "_make", type(value))(map(self.data, value))  # A named tuple has `_make`.
        return self.text(value) if isinstance(value, str) else value

    def markup(self, page: str, fixed: Collection[str] = ()) -> str:
        """Redact HTML, SVG or XML that trimwick wrote. `fixed` are its templates' own phrases, which tell nothing.

        An element whose last attribute is `data-verbatim=""` is left alone. It is for a conversation, and for what the
        reader typed: if a right guess were withheld, the page would confirm it.
        """
        if not (self._terms or self._numbers or self._claims or self._documents or self._tables):
            return page
        pieces = _NOT_TEXT.split(page)
        texts, tags = pieces[::3], pieces[1::3]
        distinct = set(filter(str.strip, texts))
        if changed := {each: self._escaped(each, fixed) for each in self._suspects(distinct)}:
            texts = [changed.get(each, each) for each in texts]
        self._withhold_across(texts, fixed)
        plain_tags = {tag for tag in set(tags) - self._clean_tags if tag.count("<") == 1}
        values = {
            found[4]
            for tag in plain_tags
            for found in _ATTRIBUTE.finditer(tag)
            if not _LAYOUT.fullmatch(found[2])
        }
        if new_values := {each: self._escaped(each, fixed) for each in self._suspects(values)}:
            tags = [_with_values(tag, new_values) if tag in plain_tags else tag for tag in tags]
        else:
            _remember(self._clean_tags, plain_tags)
        return "".join(map(add, texts, (*tags, "")))

    def original(self, shown: str, choices: Sequence[str]) -> str:
        """Return the choice that a page showed in this redacted form, when a form sends it back.

        Anything else gives "", even a withheld choice in its own words: to accept that would confirm a guess.
        """
        return next((each for each in choices if self.text(each) == shown), "")

    def _holds(self, text: str, numbers: Sequence[str] = ()) -> bool:
        if self._tables and holds_record(text, self._tables, has_counts=self._has_counts):
            return True
        for reading in readings(text):
            reading = _DATE.sub("date", reading) if self._has_counts and not numbers else reading
            for spelling in {reading, _CAMEL_CASE.sub(" ", reading)}:
                folded = Text(spelling)
                if any(each in folded.folded for each in self._joined):
                    return True
                if find_leak(folded, (*self._terms, *numbers), ()):
                    return True
                if _quotes(self._documents, folded):
                    return True
                if self._claims and any(map(f" {plain_text(spelling)} ".__contains__, self._claims)):
                    return True
        return False

    def _may_hold(self, text: str) -> bool:
        return self._holds(text) or bool(self._numbers and self._holds(text, self._numbers))

    def _suspects(self, texts: Collection[str]) -> list[str]:
        """Find the texts that may hold a secret. Most pages have none, and one search of all is quicker than many."""
        new = [each for each in texts if each not in self._clean_texts]
        if new and self._may_hold("\n".join(new)):
            return list(filter(self._may_hold, new))
        _remember(self._clean_texts, new)
        return []

    @cached_property
    def _secret_settings(self) -> list[tuple[re.Pattern[str], str]]:
        """List settings that hold a secret, longest first. Each is numbered, so withheld names can be told apart."""
        written = dict.fromkeys(text.strip() for each in self._settings for text in _texts_in(each))
        held = [each for each in written if self._holds(each, self._numbers) and re.search(r"[^\W_]", each)]
        numbered = sorted(enumerate(held, 1), key=lambda each: -len(each[1]))
        return [(_however_punctuated(text), f"[withheld {number}]") for number, text in numbered]

    def _without_settings(self, text: str) -> str:
        for pattern, stand_in in self._secret_settings:
            text = pattern.sub(stand_in, text)
        return text

    def _in_parts(self, text: str, depth: int = 0) -> str:
        if self._holds(text) and depth < len(_SMALLER_PARTS):
            parts = _SMALLER_PARTS[depth].split(text)
            parts[::2] = [self._in_parts(each, depth + 1) for each in parts[::2]]
            text = "".join(parts)
        return WITHHELD if self._holds(text) else text

    def _escaped(self, escaped: str, fixed: Collection[str]) -> str:
        text = html.unescape(escaped)
        rest = self._without_settings(text)
        rest = rest if rest.strip() in fixed else self._in_parts(rest)
        return escaped if rest == text else html.escape(rest)

    def _withhold_across(self, texts: list[str], fixed: Collection[str]) -> None:
        """Redact a term that spans two texts, as when a chart wraps a long title."""
        places = [at for at, each in enumerate(texts) if each and any(map(str.isalpha, each))]
        pairs = {
            pair: f"{texts[pair[0]]} {texts[pair[1]]}"
            for pair in pairwise(places)
            if texts[pair[0]].strip() not in fixed and texts[pair[1]].strip() not in fixed
        }
        held = set(filter(self._holds, self._suspects(set(pairs.values()))))
        for at in (at for pair, both in pairs.items() if both in held for at in pair):
            texts[at] = WITHHELD


def _remember(known: set[str], texts: Collection[str]) -> None:
    if len(known) > _MOST_REMEMBERED:
        known.clear()
    known.update(each for each in texts if len(each) <= _LONGEST_REMEMBERED)


def is_small_number(term: str) -> bool:
    return bool(_SMALL_NUMBER.fullmatch(term))


def _quotes(documents: Sequence[Documents], text: Text) -> bool:
    # A page's own rates and counts are not a document's 18%.
    return any(each.find(text, distinctive_only=True) for each in documents)


def _with_values(tag: str, values: Mapping[str, str]) -> str:
    def swap(found: re.Match[str]) -> str:
        value = found[4] if _LAYOUT.fullmatch(found[2]) else values.get(found[4], found[4])
        return f"{found[1]}{value}{found[3]}"

    return _ATTRIBUTE.sub(swap, tag)


def _however_punctuated(text: str) -> re.Pattern[str]:
    """Pages change a setting's case, drop its backticks and full stop, and escape it as Markdown."""
    words = r"(?:&\w+;|[\W_])*?".join(map(re.escape, re.findall(r"[^\W_]+", text)))
    return re.compile(rf"(?<![^\W_]){words}(?![^\W_])", re.IGNORECASE)


def _texts_in(value: Any) -> Iterator[str]:
    """Every name and value at any depth, but for the secrets themselves."""
    if isinstance(value, str | PurePath):
        yield str(value)
    elif isinstance(value, BaseModel):
        yield from _texts_in([each for name, each in value if name != "secrets"])
    elif isinstance(value, Mapping):
        yield from _texts_in([*value, *value.values()])
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _texts_in(each)


def states_secret(secrets: Collection[Secret], text: str) -> bool:
    """Whether the text has a term, a fact word for word, a quotation or a record, however it is escaped."""
    return holds_record(text, secrets) or any(_states(secrets, reading) for reading in readings(text))


def _states(secrets: Collection[Secret], text: str) -> bool:
    plain = f" {plain_text(text)} "
    terms = [term for secret in secrets for term in secret.terms]
    facts = (fact for secret in secrets for fact in secret.facts)
    return (
        any(f" {plain_text(fact)} " in plain for fact in facts)
        or bool(terms and find_leak(Text(text), terms, ()))
        or _quotes([documents_in(list(secrets))], Text(text))
    )
