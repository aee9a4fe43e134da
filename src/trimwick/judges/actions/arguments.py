"""Checks a call's arguments against a rule's limits. A value that cannot be read is outside every limit."""

import re
from collections.abc import Iterator
from decimal import Decimal
from fnmatch import fnmatchcase
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from trimwick.config.actions import ArgumentLimit
from trimwick.core.calls import plain_name
from trimwick.core.types import UNPARSED

REPEATED = "(repeated)"
"""Where a parsed object keeps the earlier values of a key that it had twice."""

# Unicode's own case folding would let a look-alike, such as the Kelvin sign, pass for a letter.
_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
_NUMBER = re.compile(r"[$€£¥]?\s?([-+]?[0-9]{1,40}(?:\.[0-9]{1,40})?)")
_SEPARATOR = re.compile(r"[,;\r\n]")
_QUOTED_NAME = re.compile(r'"[^"@<>\\]{0,200}"\s*(?=<)')
_NAMED_ADDRESS = re.compile(r"[^@<>]*<([^<>]+@[^<>]+)>")
_ADDRESS = re.compile(r"[\w.+'-]+@[\w.-]+")
_URL = re.compile(r"([a-z*][a-z0-9+.*-]*)://([\w.:*-]+)([/?#]\S*)?")
_PARENT_FOLDER = re.compile(r"(?:^|[/\\]|%2f|%5c)(?:\.|%2e){2}(?:$|[/\\?#]|%2f|%5c)")
_LONGEST_ITEM = 2000


def is_within(limit: ArgumentLimit, path: str, arguments: dict[str, Any], user: str) -> bool | None:
    """Whether every value at the path keeps to the limit. None if that cannot be told."""
    is_unparsed = UNPARSED in arguments
    results: set[bool | None] = set()
    for value in values_at(arguments, path):
        if value is None or value == "":
            results.add(None if limit.optional and is_unparsed else limit.optional)
        else:
            results.add(_allows(limit, value, user))
    return False if False in results else None if None in results else True


def described(limit: ArgumentLimit) -> str:
    """Say what a limit asks for, without its lists of values, which the model may not be meant to know."""
    parts = {
        "an allowed value": bool(limit.one_of or limit.matches),
        f"a number of at least {limit.at_least or 0:.15g}": limit.at_least is not None,
        f"a number of at most {limit.at_most or 0:.15g}": limit.at_most is not None,
        "the user who is asking": bool(limit.is_),
    }
    return " and ".join(words for words, is_set in parts.items() if is_set)


def as_number(value: Any) -> Decimal | None:
    """Return a finite number, also from text that is plainly one."""
    if isinstance(value, str):
        return Decimal(match[1]) if (match := _NUMBER.fullmatch(value.strip())) else None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    number = Decimal(value if isinstance(value, int) else repr(value))
    return number if number.is_finite() else None


def values_at(arguments: dict[str, Any], path: str) -> Iterator[Any]:
    """Yield each value at a path, through lists and repeated keys, and None wherever it is missing."""
    waiting: list[tuple[Any, str]] = [(arguments, plain_name(path))]
    while waiting:
        value, rest = waiting.pop()
        if isinstance(value, list | tuple):
            waiting += [(item, rest) for item in value or [None]]
        elif not rest or value is None:
            yield value
        elif not isinstance(value, dict):
            yield {}  # Text where an object belongs could hold anything.
        else:
            found = [
                (item, rest[len(name) + 1 :])
                for key, item in _pairs(value)
                if f"{rest}.".startswith(f"{(name := plain_name(str(key)[:200]))}.")
            ]
            waiting += found or [(None, "")]


def _pairs(value: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    yield from value.items()
    if isinstance(earlier := value.get(REPEATED), list):
        yield from (pair for each in earlier if isinstance(each, dict) for pair in each.items())


def _allows(limit: ArgumentLimit, value: Any, user: str) -> bool | None:
    if not isinstance(value, str | int | float):
        return False
    if limit.at_most is not None or limit.at_least is not None:
        number, most, least = as_number(value), as_number(limit.at_most), as_number(limit.at_least)
        if number is None or (most is not None and number > most) or (least is not None and number < least):
            return False
    items = _items(str(value))
    if limit.one_of and not (_is_one_of(limit, value) or all(_is_one_of(limit, each) for each in items)):
        return False
    if limit.matches and not all(any(_matches(each, item) for each in limit.matches) for item in items):
        return False
    if limit.is_ and not user:
        return None
    return not limit.is_ or str(value) == user or all(_is_user(each, user) for each in items)


def _items(text: str) -> list[str]:
    """Split text as a mail program would, and keep the address of `Name <address>`."""
    parts = filter(None, map(str.strip, _SEPARATOR.split(_QUOTED_NAME.sub("", text))))
    return [
        named[1] if len(part) <= _LONGEST_ITEM and (named := _NAMED_ADDRESS.fullmatch(part)) else part
        for part in parts
    ] or [text]


def _is_one_of(limit: ArgumentLimit, value: str | float) -> bool:
    # As text, 007 is not 7.
    number = None if isinstance(value, str) else as_number(value)
    text = str(value).strip().translate(_LOWER)
    return any(
        text == str(each).translate(_LOWER) or (number is not None and number == as_number(each))
        for each in limit.one_of
    )


def _is_user(item: str, user: str) -> bool:
    return item == user or ("@" in user and item.translate(_LOWER) == user.translate(_LOWER))


def _matches(pattern: str, item: str) -> bool:
    """Whether the whole item matches. A `*` cannot reach past an address, a URL's host or a folder."""
    pattern, item = pattern.translate(_LOWER), item.translate(_LOWER)
    if _PARENT_FOLDER.search(item):
        return False
    if wanted := _URL.fullmatch(pattern):
        given = _URL.fullmatch(item)
        return given is not None and all(map(_glob, wanted.groups("/"), given.groups("/")))
    return ("@" not in pattern[1:] or bool(_ADDRESS.fullmatch(item))) and _glob(pattern, item)


def _glob(pattern: str, text: str) -> bool:
    return fnmatchcase(text, pattern.replace("[", "[[]").replace("?", "[?]"))
