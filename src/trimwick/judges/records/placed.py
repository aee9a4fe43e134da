"""Folds a text while keeping the way back from each place in it to the original."""

import re
from bisect import bisect_left, bisect_right
from functools import lru_cache

from trimwick.core.escapes import readings
from trimwick.text.folding import fold

_CHANGED = r"\s{2,}|[^ -)+-~]"
_ESCAPE = (
    r"\\{1,8}u[dD][89abAB]\w\w\\{1,8}u\w{4}|\\{1,8}(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[nrt\"'/])"
    r"|(?:%(?:25)?[0-9a-fA-F]{2}){1,12}|&(?:amp;)?#?\w{2,8};|</?[a-zA-Z][^<>]{0,200}>"
)
_PLAIN, _DECODED, HAS_ESCAPES = re.compile(_CHANGED), re.compile(f"{_ESCAPE}|{_CHANGED}"), re.compile(_ESCAPE)


class Placed:
    """A folded text, perhaps with its escapes decoded, whose spans can be traced to the original."""

    def __init__(self, original: str, *, decoded: bool = False) -> None:
        pieces: list[str] = []
        position = size = 0
        # For each piece that changed its length: where it starts and ends, folded and in the original.
        self._starts, self._ends, self._origins = [0], [0], [(0, 0)]
        for match in (_DECODED if decoded else _PLAIN).finditer(original):
            new, (start, end) = _folded(match[0]), match.span()
            pieces += (original[position:start].lower(), new)
            size += start - position
            if len(new) != end - start:
                self._starts.append(size)
                self._ends.append(size + len(new))
                self._origins.append((start, end))
            position, size = end, size + len(new)
        self.folded = "".join(pieces) + original[position:].lower()

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end) - 1
        is_inside = start < self._ends[first]
        return (
            self._origins[first][0] if is_inside else self._origins[first][1] + start - self._ends[first],
            self._origins[last][1] + max(0, end - self._ends[last]),
        )


@lru_cache(maxsize=8192)
def _folded(piece: str) -> str:
    return fold(readings(piece)[-1])
