"""Finds a file's encoding and checks that it is text within the limits, without holding the file in memory."""

import codecs
import logging
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from trimwick.core.errors import TrimwickError

MAX_CELL = 16 * 2**20
"""The most characters in a cell, and the most bytes in a line or between two quotes in JSON."""

_log = logging.getLogger("trimwick")
_CHUNK, _SAMPLE = 2**18, 2**12
_CODE_PAGES = {"cp1252": "Windows-1252", "cp1251": "Windows-1251", "gb18030": "GB18030", "cp932": "Shift JIS"}
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", *_CODE_PAGES)
# It spares the context on each side, and matches four bytes at a time so that UTF-16 and UTF-32 stay aligned.
_LONG_ASCII = re.compile(rb"(?<=[\1-\177]{32})(?:[\1-\177]{4})+(?=[\1-\177]{32})")
_NOT_TEXT = {
    b"PK\x03\x04": "this is a workbook or another ZIP file, under a text file's name. Rename it to .xlsx.",
    b"\xd0\xcf\x11\xe0": "this is an old Excel file, or one with a password. Save it as XLSX or CSV.",
    b"{\\rtf": "this is rich text. Save it as plain text.",
}


def survey(file: BinaryIO, path: Path) -> str:
    """Return the file's encoding. Raise if it is not text, is damaged, or has a line over the limit."""
    import chardet

    head = file.read(8)
    for signature, problem in _NOT_TEXT.items():
        if head.startswith(signature):
            raise TrimwickError(f"{path}: {problem}")
    sample = _sample(file)
    encoding = chardet.detect(sample, max_bytes=_SAMPLE, include_encodings=_ENCODINGS, compat_names=False)[
        "encoding"
    ]
    not_text = TrimwickError(f"{path}: this is not text, or is UTF-16 without its mark. Save it as UTF-8.")
    if encoding is None:
        raise not_text
    if encoding in _CODE_PAGES and _is_mostly_utf8(sample):
        encoding = "utf-8"  # It is then refused at its stray byte. Read as a code page, every accent would be garbled.
    elif encoding == "cp1251" and not re.search(rb"[\xc0-\xff]{2}", sample):
        encoding = "cp1252"  # A lone à is also a Russian word, but Russian text has longer ones too.
    decoder = codecs.getincrementaldecoder(encoding)()
    ends = (b'"',) if path.suffix.lower() in (".json", ".jsonl", ".ndjson") else (b"\n", b"\r")
    run = 0
    for chunk in _chunks(file):
        start = file.tell() - len(chunk)
        try:
            if "\0" in decoder.decode(chunk, len(chunk) < _CHUNK):
                raise not_text
        except UnicodeDecodeError as error:
            raise TrimwickError(
                f"{path}, line {_line_at(file, start + error.start)}: a damaged character, or two encodings in one "
                "file. Retype it and save the file as UTF-8."
            ) from None
        run = 0 if any(end in chunk for end in ends) else run + len(chunk)
        if run > MAX_CELL:
            raise TrimwickError(
                f"{path}, line {_line_at(file, start)}: a line or cell is over the limit of "
                f"{MAX_CELL >> 20} MiB. Shorten it."
            )
    if name := _CODE_PAGES.get(encoding):
        _log.warning("%s is not UTF-8, so it was read as %s. If that is wrong, save it as UTF-8.", path, name)
    return encoding


def _is_mostly_utf8(data: bytes) -> bool:
    text = data.decode("utf-8", errors="replace")
    damaged = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", errors="ignore")) - damaged > 2 * damaged


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    file.seek(0)
    return iter(partial(file.read, _CHUNK), b"")


def _sample(file: BinaryIO) -> bytes:
    """Return the start of the file without its long stretches of ASCII, which say nothing about the encoding.

    chardet reads only so far, and would miss the one accent at the end of a long English list.
    """
    sample = b""
    for chunk in _chunks(file):
        sample += b"" if chunk.isascii() else _LONG_ASCII.sub(b"", chunk)
        if len(sample) > _SAMPLE:
            break
    return sample.replace(b"\x1a", b" ")  # DOS ends a file with this byte, which chardet takes for binary.


def _line_at(file: BinaryIO, position: int) -> int:
    file.seek(0)
    return 1 + sum(file.read(min(_CHUNK, position - at)).count(b"\n") for at in range(0, position, _CHUNK))
