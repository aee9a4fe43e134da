"""Adds one row to the end of a list's file, and leaves every other byte as it was.

The row is written as text in the file's own style, and kept only if the file then reads back as intended.
"""

import codecs
import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import yaml

from trimwick.core.errors import Declined, TrimwickError
from trimwick.core.survey import survey
from trimwick.core.textfile import open_bytes, write_durably
from trimwick.files.delimited import read_delimited
from trimwick.files.header import column_name, find_header
from trimwick.files.lists import QUESTION_COLUMNS
from trimwick.files.write import survives_csv

Cells = Mapping[str, str]
_ELSEWHERE = "Nothing was changed. Choose another list, or add it by hand."
_BYTE_ORDERS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


def append_row(path: Path, cells: Cells, optional: Cells, reads_right: Callable[[Path], bool]) -> None:
    """Adds the row, or raises Declined and changes nothing. A file that does not exist is made.

    `optional` cells are left out if a table has no column for them. `reads_right` checks a copy that has the row.
    """
    path = path.resolve()
    suffix, (text, encoding) = path.suffix.lower(), _as_stored(path)
    if suffix in (".csv", ".tsv", ".tab", ".txt", ".md"):
        edits = _with_line(path, text, cells, optional)
    elif suffix in (".yaml", ".yml", ".json", ".jsonl", ".ndjson"):
        edits = _with_item(text, {**cells, **optional}, is_yaml=suffix[1] == "y")
    else:
        raise Declined(f"{path}: trimwick cannot add a row to a {suffix} file. {_ELSEWHERE}")
    trial = path.with_name(f".{path.stem}.trial{path.suffix}")
    try:
        for edited in edits:
            write_durably(trial, edited.encode(encoding))
            with suppress(TrimwickError):
                if reads_right(trial):
                    break
        else:
            raise Declined(f"{path}: the question would not read back as it was typed. {_ELSEWHERE}")
        if path.exists():
            trial.chmod(path.stat().st_mode)
        trial.replace(path)
    except UnicodeEncodeError:
        raise Declined(f"{path}: its encoding lacks one of these characters. {_ELSEWHERE}") from None
    finally:
        trial.unlink(missing_ok=True)


def _as_stored(path: Path) -> tuple[str, str]:
    """The text, with its byte-order mark and line endings, and the encoding that gives back the same bytes."""
    if not path.exists():
        return "", "utf-8"
    with open_bytes(path) as file:
        encoding = survey(file, path)
        file.seek(0)
        data = file.read()
    encoding = next((name for mark, name in _BYTE_ORDERS.items() if data.startswith(mark)), encoding)
    encoding = "utf-8" if encoding == "ascii" else encoding
    return data.decode(encoding), encoding


def _then(text: str, lines: str) -> str:
    ending = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    gap = ending if text and not text.endswith(("\n", "\r")) else ""
    return text + gap + lines.replace("\n", ending)


def _with_item(text: str, item: Cells, *, is_yaml: bool) -> Iterator[str]:
    """Yields the text with the item as one of a YAML list, of a JSON list, and of JSON Lines."""
    if is_yaml:
        indent = first[1] if (first := re.search(r"^\ufeff?( *)-\s", text, re.MULTILINE)) else ""
        block = yaml.safe_dump([dict(item)], sort_keys=False, allow_unicode=True, width=2**20)
        yield _then(text, "".join(f"{indent}{line}\n" for line in block.rstrip("\n").split("\n")))
    line = json.dumps(dict(item), ensure_ascii=False)
    if (end := text.rfind("]")) > 0 and text[end + 1 :].strip() in ("", "}"):
        head = text[:end].rstrip()
        yield _then(f"{head},", f"  {line}") + text[len(head) :]
    yield _then(text, f"{line}\n")


def _with_line(path: Path, text: str, cells: Cells, optional: Cells) -> Iterator[str]:
    """Yields the text with the row under each separator that it could have."""
    found = find_header(read_delimited(path, QUESTION_COLUMNS), QUESTION_COLUMNS)
    written = [column_name(each) for each in found[1]] if found else []
    aliases = QUESTION_COLUMNS.aliases
    names = [each if aliases.get(each) in written else aliases.get(each, each) for each in written]
    for column, value in cells.items():
        if column not in names:
            raise Declined(f"{path}: it has no `{column}` column. {_ELSEWHERE}")
        if path.suffix.lower() not in (".txt", ".md") and not survives_csv(value):
            raise Declined(
                f"{path}: a spreadsheet would run this `{column}` as a formula. Nothing was changed. "
                "Choose a list in YAML or JSON, which keeps it as text."
            )
    row = [{**optional, **cells}.get(name, "") for name in names]
    if path.suffix.lower() == ".txt" and len(row) == 1:
        yield _then(text, f"{row[0]}\n")
    if path.suffix.lower() == ".md":
        escaped = (each.replace("|", "\\|").replace("\n", "<br>") for each in row)
        yield _then(text, f"| {' | '.join(escaped)} |\n")
    for separator in sorted(",;\t|", key=text[:10_000].count, reverse=True):
        csv.writer(line := io.StringIO(), delimiter=separator, lineterminator="\n").writerow(row)
        yield _then(text, line.getvalue())
