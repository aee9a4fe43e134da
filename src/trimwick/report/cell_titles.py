"""Gives each table cell its column's title, which the stylesheet shows on a phone in place of the table's head.

It reads only pages that the templates wrote. Autoescaping leaves no `<` or `>` in those but the tags' own.
"""

import re

_TABLE = re.compile(r"<thead\b.*?</table>", re.DOTALL)
_HEAD_CELL = re.compile(r"<t[hd]\b([^<>]*)>(.*?)</t[hd]>", re.DOTALL)
_ROW_OR_CELL = re.compile(r"<(tr|th|td)\b([^<>]*)>")
_NOT_TITLE = re.compile(r"<small\b.*?</small>|<[^<>]*>", re.DOTALL)
_SPAN = re.compile(r' colspan="(\d+)"')


def with_cell_titles(page: str) -> str:
    """Returns the page with a `data-title` on every cell that has none and lies under one column's head."""
    return _TABLE.sub(lambda table: _titled(table[0]), page)


def _titled(table: str) -> str:
    head, end, body = table.partition("</thead>")
    titles = [
        " ".join(_NOT_TITLE.sub("", text).split()).replace('"', "&#34;")
        for attributes, text in _HEAD_CELL.findall(head)
        for _ in range(_width(attributes))
    ]
    column = 0

    def titled(tag: re.Match[str]) -> str:
        nonlocal column
        name, attributes = tag.groups()
        title, width = titles[column] if column < len(titles) else "", _width(attributes)
        column = 0 if name == "tr" else column + width
        if name != "td" or width > 1 or not title or " data-title=" in attributes:
            return tag[0]
        return f'<td data-title="{title}"{attributes}>'  # First, since `data-verbatim` must stay last.

    return head + end + _ROW_OR_CELL.sub(titled, body)


def _width(attributes: str) -> int:
    span = _SPAN.search(attributes)
    return int(span[1]) if span else 1
