"""Small pieces of wording that the terminal, the gate and the report share."""

import re
import time
from datetime import UTC, datetime

# Control codes, and the marks that reorder what a terminal shows.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def printable(text: str) -> str:
    """Return the text with its control codes escaped, so that a terminal shows them and does not obey them."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def shortened(text: str, most: int) -> str:
    """Return the text on one line, cut to length."""
    text = " ".join(printable(text).split())
    return text if len(text) <= most else f"{text[: most - 1]}…"


def moment(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).strftime("%Y-%m-%d %H:%M UTC")


def age(timestamp: float) -> str:
    seconds = time.time() - timestamp
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} old"
    return "under a minute old"


BLANK = re.compile(r"\{\{\s*(\w+)\s*\}\}")
"""A place to fill in a template, as in {{message}}."""
