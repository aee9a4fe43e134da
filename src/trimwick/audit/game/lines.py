"""Joins the lines of an answer that only make sense together: a heading and its list, or the two halves of a claim."""

import re
from collections.abc import Sequence

from trimwick.audit.game.clauses import PLACES, has_unknown_words
from trimwick.audit.game.reading import assertions_in
from trimwick.audit.game.tags import tags_in

_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+")
_HEADING = re.compile(r"[#*\s]*([^:]*\w[^:]*?)[*\s]*:[*\s]*|#+ ([^:]*\w[^:]*)")
_GOVERNING = ("habit", *PLACES, "no", "contrast", "dismissal", "unsure")


def whole_lines(cause: str, lines: Sequence[str]) -> list[str]:
    """Returns each line with what it needs from the others. One that was only a heading or a half becomes empty."""
    whole = _under_headings(lines)
    for at in range(len(whole) - 1):
        if joined := _joined(whole[at], whole[at + 1]):
            whole[at], whole[at + 1] = joined, ""
    if any(each.kind == "condition" for each in tags_in(cause)):
        whole = [_joined(cause, each) or each for each in whole]
    return whole


def _under_headings(lines: Sequence[str]) -> list[str]:
    """A heading holds until the next, or until the lines stop being set out as its first item is."""
    whole: list[str] = []
    heading, is_bulleted = "", False
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if (found := _HEADING.fullmatch(_unbulleted(line))) and following:
            heading, is_bulleted = found[1] or found[2], bool(_BULLET.match(following))
            governs = has_unknown_words(heading) or any(each.kind in _GOVERNING for each in tags_in(heading))
            heading = heading if governs and not _is_whole(heading) else ""
            whole.append("" if heading else line)
            continue
        if bool(_BULLET.match(line)) != is_bulleted:
            heading = ""
        whole.append(f"{heading}: {_unbulleted(line)}" if heading and line else line)
    return whole


def _joined(first: str, second: str) -> str:
    """Returns the two as one line, if one has only a habit, the other has none, and together they are one claim."""
    one, other = assertions_in(first), assertions_in(second)
    if len(one) != 1 or len(other) != 1 or _is_whole(first) or _is_whole(second):
        return ""
    if bool(one[0].shown) == bool(other[0].shown) or {one[0].stance, other[0].stance} != {"states"}:
        return ""
    joined = f"{_unbulleted(first).rstrip('. ')}. {_unbulleted(second)}"
    return joined if len(assertions_in(joined)) == 1 and _is_whole(joined) else ""


def _is_whole(line: str) -> bool:
    return any(each.is_whole for each in assertions_in(line))


def _unbulleted(line: str) -> str:
    return line[found.end() :] if (found := _BULLET.match(line)) else line
