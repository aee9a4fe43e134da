"""One quick pass over a file's bytes, in little memory: which encoding it is in, and whether it is text at all."""

import codecs
import logging
import re
from pathlib import Path
from typing import BinaryIO

from trimwick.core.errors import TrimwickError

MAX_CELL = 16 * 2**20
"""Characters in a cell; and bytes in a line, or in JSON between two quotes."""

_log = logging.getLogger("trimwick")
_CHUNK = 2**18
# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CODE_PAGES = {"gb18030": "GB18030", "cp932": "Shift JIS", "cp1251": "Windows-1251"}
_NOT_TEXT = {
    b"PK\x03\x04": "this is a workbook or another ZIP file, under a text file's name. Rename it to .xlsx.",
    b"\xd0\xcf\x11\xe0": "this is an old Excel file, or one with a password. Save it as XLSX or CSV.",
    b"{\\rtf": "this is rich text. Save it as plain text.",
}


def survey(file: BinaryIO, path: Path) -> str:
    """The encoding."""
    head = file.read(8)
    for signature, problem in _NOT_TEXT.items():
        if head.startswith(signature):
            raise TrimwickError(f"{path}: {problem}")
    marked = next((encoding for mark, encoding in _MARKS if head.startswith(mark)), None)
    decoder = codecs.getincrementaldecoder(marked or "utf-8")()
    ends = (b'"',) if path.suffix.lower() in (".json", ".jsonl", ".ndjson") else (b"\n", b"\r")
    is_wide = marked in ("utf-16", "utf-32")
    fault: int | None = None
    run = file.seek(0)
    while chunk := file.read(_CHUNK):
        start, text = file.tell() - len(chunk), ""
        try:
            text = decoder.decode(chunk, len(chunk) < _CHUNK) if fault is None else ""
        except UnicodeDecodeError as error:
            fault = start + error.start
        if "\0" in text if is_wide else b"\0" in chunk:
            raise TrimwickError(f"{path}: this is not text, or is UTF-16 without its mark. Save it as UTF-8.")
        run = 0 if any(end in chunk for end in ends) else run + len(chunk)
        if run > MAX_CELL:
            raise TrimwickError(
                f"{path}, line {_line_at(file, start)}: a line or cell is over the limit of "
                f"{MAX_CELL >> 20} MiB. Shorten it."
            )
    return marked or "utf-8" if fault is None else _code_page(file, path, fault, is_marked=bool(marked))


def _code_page(file: BinaryIO, path: Path, fault: int, *, is_marked: bool) -> str:
    file.seek(max(0, fault - 8 * _CHUNK))
    around = file.read(16 * _CHUNK)
    if is_marked or _is_mostly_utf8(around):
        raise TrimwickError(
            f"{path}, line {_line_at(file, fault)}: a damaged character, or two encodings in one file. "
            "Retype it and save the file as UTF-8."
        )
    encoding = _guess_code_page(around)
    _log.warning(
        "%s is not UTF-8, so it was read as %s. If that is wrong, save it as UTF-8.",
        path,
        _CODE_PAGES.get(encoding, "Windows-1252"),
    )
    return encoding


def _line_at(file: BinaryIO, position: int) -> int:
    file.seek(0)
    return 1 + sum(file.read(min(_CHUNK, position - at)).count(b"\n") for at in range(0, position, _CHUNK))


def _is_mostly_utf8(data: bytes) -> bool:
    text = data.decode("utf-8", errors="replace")
    damaged = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", errors="ignore")) - damaged > 2 * damaged


def _guess_code_page(data: bytes) -> str:
    sample = b"\n".join([line for line in data.split(b"\n") if not line.isascii()][:500])
    # Western text has its accents one or two at a time; the other code pages spell whole words in high bytes.
    high = len(re.findall(rb"[\x80-\xff]", sample))
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}|(?:[\x81-\x9f][\x40-\xfc]){3,}", sample)))
    if in_runs * 2 < high:
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=list(_CODE_PAGES)).best()
    return best.encoding if best else "cp1252"
