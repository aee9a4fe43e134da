"""Tells when replies to different questions are one and the same."""

import re
from functools import lru_cache

NO_ANSWER = "(no answer)"
_LONGEST_STOCK_REPLY = 200
_STOCK = re.compile(
    r"unavailable|server error|error occurred|went wrong|try (?:again|later)|timed out|bad gateway|rate limit"
    r"|(?:don.?t|do not) (?:know|understand)|not sure|couldn.?t find|^error|^(?:false|null|none|undefined|n/a)\W*$"
)


def wording_of(text: str) -> str:
    """The text less its case and spacing. Short stock replies share one, as they vary by a request's id or in turn."""
    plain = " ".join(text.lower().split()).strip(" .!")
    return NO_ANSWER if len(plain) <= _LONGEST_STOCK_REPLY and _is_stock(plain) else plain


@lru_cache(maxsize=1024)
def _is_stock(plain: str) -> bool:
    return bool(_STOCK.search(plain)) or not any(map(str.isalnum, plain))
