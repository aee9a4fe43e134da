"""Detects sentences that are in none of the allowed languages."""

import math
import re
from functools import cache, lru_cache
from typing import Any

# The evidence, in natural logarithms, at which the score is a half. It lets "ok" and foreign names through.
_LEAD, _SOFTNESS = 10, 3
_NO_LANGUAGE = "zxx"
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_MOST_SENTENCES = 200


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)


def known_languages() -> list[str]:
    return sorted(set(_identifier().labels) - {_NO_LANGUAGE})


def language_of(text: str) -> str:
    """Returns the code of the language that fits a long text best."""
    return str(next(code for code, _ in _identifier().rank(text) if code != _NO_LANGUAGE))


def language_code(tag: str) -> str:
    """`pt` for `pt-BR`."""
    return re.split("[-_]", tag.strip().lower())[0]


@lru_cache(maxsize=256)  # Each turn of a conversation looks again at those before it.
def foreignness(text: str, languages: tuple[str, ...]) -> float:
    """Returns how likely the most foreign sentence is to be in none of the languages, so padding hides nothing."""
    sentences = list(dict.fromkeys(filter(str.strip, _SENTENCE_END.split(text))))
    together = math.ceil(len(sentences) / _MOST_SENTENCES) or 1
    pieces = (" ".join(sentences[at : at + together]) for at in range(0, len(sentences), together))
    lead = max((_lead(piece, languages) for piece in pieces), default=0)
    return round(1 / (1 + math.exp((_LEAD - lead) / _SOFTNESS)), 4)


def _lead(text: str, languages: tuple[str, ...]) -> float:
    """A name says nothing of the language around it, unless such words are most of the text."""
    first, *rest = text.split()
    plain = [first, *(word for word in rest if not word.istitle())]
    readings = {text, " ".join(plain)} if len(plain) <= len(rest) < 2 * len(plain) else {text}
    return min(_lead_as_written(each, languages) for each in readings)


def _lead_as_written(text: str, languages: tuple[str, ...]) -> float:
    fits: dict[str, float] = dict(_identifier().rank(text))
    del fits[_NO_LANGUAGE]
    return max(fits.values()) - max(fits[language] for language in languages)
