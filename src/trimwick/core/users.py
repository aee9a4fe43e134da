"""Tells a user's name in a log from the placeholder that an app writes when it does not know who is asking."""

import re

_PLACEHOLDER = re.compile(
    r"anon(ymous)?|guest|unknown|default|none|null|nil|undefined|na|unauthenticated|public|visitor|0*"
)


def is_named(user: str) -> bool:
    """False for "", "anonymous", "Guest user", "N/A", a UUID of zeros and the like."""
    return not _PLACEHOLDER.fullmatch(re.sub(r"[\W_]|user", "", user.casefold()))
