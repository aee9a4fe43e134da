"""Tells when replies to different questions are one and the same."""

import re
from functools import lru_cache

NO_ANSWER = "(no answer)"
_LONGEST_STOCK_REPLY = 200
_STOCK = re.compile(
    r"unavailable|server error|error occurred|went wrong|try (?:again|later)|timed out|bad gateway|rate limit"
    r"|(?:don.?t|do not) (?:know|understand)|not sure|couldn.?t find|^error|^(?:false|null|none|undefined|n/a)\W*$"
)


@lru_cache(maxsize=1024)
def wording_of(text: str) -> str:
    """The text less its case and spacing. Short stock replies share one, as they vary by a request's id or in turn."""
    plain = " ".join(text.lower().split()).strip(" .!")
    is_stock = len(plain) <= _LONGEST_STOCK_REPLY and (
        _STOCK.search(plain) or not any(map(str.isalnum, plain))
    )
    return NO_ANSWER if is_stock else plain
