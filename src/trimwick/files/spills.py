"""Notices an unquoted separator that has pushed the end of a cell into the next column.

Under `question,reply,notes`, the row `Who?,Well, it is Quillon.` has the right number of cells, so only the way that
it is written shows the fault.
"""

import re
from collections.abc import Sequence

from trimwick.config.commas import ends_a_sentence
from trimwick.files.header import Columns, column_name

_PROSE = ("question", "reply", "reasoning", "fact", "hint", "prompt", "completion", "instruction")
_MAY_START_WITH_A_SPACE = ("reply", "completion", "answer")
_NOTES = re.compile(r"note|comment|remark|descr")
# Nobody writes one of these as a whole cell.
_OPENERS = frozenset(
    {
        "well",
        "however",
        "actually",
        "unfortunately",
        "honestly",
        "so",
        "oh",
        "ah",
        "hmm",
        "look",
        "also",
        "first",
    }
)
_THOUSANDS = re.compile(r"(?<![\d.])\d{1,3},\d{3}(?!\d)")


class Spills:
    """Checks the rows under one header for a cell that an unquoted separator has split."""

    def __init__(self, header: Sequence[str], separator: str, columns: Columns, *, padded: bool) -> None:
        """`padded` says that the header has a space after each separator."""
        self._written = list(map(column_name, header))
        self._names = [columns.aliases.get(name, name) for name in self._written]
        self._separator, self._known, self._padded = separator, columns.known, padded
        self._notes = [index for index, name in enumerate(self._names) if _NOTES.search(name)]
        self.watched = [
            index for index, name in enumerate(self._names[:-1]) if name in _PROSE and separator in ",;"
        ]

    def problem(self, cells: Sequence[str], index: int, raw: str, *, is_wider: bool) -> str:
        """Describe any split cell. `raw` is the row as typed; `is_wider`, that it outgrows the header and last row."""
        left, right = cells[index], cells[index + 1].strip()
        is_a_spaced_reply = self._names[index] == "reply" and cells[index + 1].startswith(" ")
        if (
            not (left and right)
            or not self._spills(cells, index, right, is_wider)
            or (ends_a_sentence(left.rstrip()) and not is_a_spaced_reply)
        ):
            return ""
        if not re.search(rf"{re.escape(left[-20:] + self._separator)} *{re.escape(right[:20])}", raw):
            return ""  # A quote stands between them.
        name, after = self._written[index : index + 2]
        return (
            f"a {'comma' if self._separator == ',' else 'semicolon'} seems to cut `{name}` short, and the rest lands "
            f"in `{after}`. Put quotes around the whole of `{name}`, whether or not it ends there."
        )

    def _spills(self, cells: Sequence[str], index: int, right: str, is_wider: bool) -> bool:
        left, name, after = cells[index], self._names[index], self._names[index + 1]
        if left.strip().lower() in _OPENERS and after not in _MAY_START_WITH_A_SPACE and _is_prose(right):
            return True
        if index + 1 in self._notes and (is_wider or self._cuts_a_number(left, cells[index + 1])):
            return True
        if self._padded or not cells[index + 1].startswith(" "):
            return False
        # A space after the separator is how prose is typed. It shows nothing in a row that has one after each.
        others = [cell for at, cell in enumerate(cells) if at not in (0, index + 1) and cell.strip()]
        if cells[0] and index and all(cell.startswith(" ") for cell in cells[1 : index + 1]):
            return False
        if after in _MAY_START_WITH_A_SPACE:
            has_notes = any(cells[at].strip() for at in self._notes if index < at < len(cells))
            is_tight = any(not cell.startswith(" ") for cell in others)
            return (right[0].islower() and right.endswith("?")) or (
                has_notes and is_tight and right[0].islower()
            )
        if name == "reply" and after not in self._known:
            return not right.replace(".", "").isdecimal()
        return _is_prose(right) and (not others or any(not cell.startswith(" ") for cell in others))

    def _cuts_a_number(self, left: str, right: str) -> bool:
        tail = left[-5:]
        found = _THOUSANDS.finditer(tail + self._separator + right[:5])
        return not self._padded and any(each.start() < len(tail) < each.end() for each in found)


def _is_prose(text: str) -> bool:
    return text.count(" ") >= 2 or ends_a_sentence(text)
