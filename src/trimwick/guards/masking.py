"""Takes the secrets out of a text and leaves the rest: for redacting a reply, and for withholding from the model."""

import re
from collections.abc import Awaitable, Callable, Iterable

from trimwick.core.types import REDACTED

Find = Callable[[str], Awaitable[str | None]]
"""Reads a text. It gives None if the text is clean, and otherwise the words that are the whole secret, or ""."""

# Between sentences, between lines, and between the values of JSON that is on one line.
_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\s*\n\s*|(?<=[\"\]}],)\s*")
_MOST_IN_A_SENTENCE = 20


def masked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Returns the text with each of these places replaced. They may overlap."""
    kept, at = [], 0
    for start, end in sorted(spans):
        if start >= at:
            kept += [text[at:start], REDACTED]
        at = max(at, end)
    return "".join([*kept, text[at:]])


async def without_secrets(text: str, find: Find) -> str:
    """Returns the text less each sentence or term that leaks. Halving it spares a judge most of a long text."""
    if not text.strip() or (words := await find(text)) is None:
        return text
    breaks = [each for each in _BREAK.finditer(text) if 0 < each.start() <= each.end() < len(text)]
    if not breaks:
        return await _without_terms(text, words, find)
    middle = breaks[len(breaks) // 2]
    before, after = text[: middle.start()], text[middle.end() :]
    rest = f"{await without_secrets(before, find)}{middle[0]}{await without_secrets(after, find)}"
    # A secret can lie across the cut.
    return rest if (words := await find(rest)) is None else await _without_terms(rest, words, find)


def is_mostly_gone(text: str, rest: str) -> bool:
    """Whether so little of a reply is left that it is more honest to refuse."""
    return 2 * sum(map(str.isalpha, rest.replace(REDACTED, ""))) <= sum(map(str.isalpha, text))


async def _without_terms(text: str, words: str | None, find: Find) -> str:
    for _ in range(_MOST_IN_A_SENTENCE):
        if not words or words not in text:
            break
        text = text.replace(words, REDACTED)
        if (words := await find(text)) is None:
            return text
    return REDACTED
