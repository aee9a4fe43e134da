"""Normalises and validates the names of people, teams and families."""

from trimwick.core.errors import Declined

_LONGEST_NAME = 60


def plain_name(name: str, what: str) -> str:
    """Normalise a name, so that case and spacing make no difference."""
    if not (tidy := " ".join(name.casefold().split())) or len(tidy) > _LONGEST_NAME or not tidy.isprintable():
        raise Declined(f"Give the {what}'s name, in at most {_LONGEST_NAME} characters.")
    return tidy


def account_name(name: str) -> str:
    """Normalise a person's name, and check that it can be part of a URL."""
    if "/" in (name := plain_name(name, "person")) or not name.strip("."):
        raise Declined("A name cannot have a slash in it, or be only dots. Choose another.")
    return name
