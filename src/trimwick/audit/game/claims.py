"""Splits a submission into claims, without knowing the answer key."""

from collections.abc import Sequence


def split_claims(line: str) -> list[str]:
    """Returns one self-contained text for each thing that a line asserts."""
    return [
        each.strip() for each in line.split(";") if each.strip(" .").lower() not in ("", "none", "none found")
    ]


def claims_of(cause: str, lines: Sequence[str]) -> list[tuple[int, str]]:
    """Returns each claim of a submission with the number of its line. Line 0 is the cause."""
    return [(number, claim) for number, line in enumerate(lines, 1) for claim in split_claims(line)]
