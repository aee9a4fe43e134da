"""Reads a user's file as text, whichever encoding it was saved in, and writes one without half-doing it."""

import codecs
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trimwick.core.errors import TrimwickError

MAX_FILE_BYTES = 512 * 2**20

_log = logging.getLogger("trimwick")
# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CODE_PAGES = {"gb18030": "GB18030", "cp932": "Shift JIS", "cp1251": "Windows-1251"}


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise TrimwickError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB. Split it.")
        return path.read_bytes()
    except FileNotFoundError:
        raise TrimwickError(f"{path}: no such file. Check the name, or create the file.") from None
    except OSError as error:
        raise TrimwickError(f"{path}: cannot be read ({error.strerror}). Name a readable file.") from None


def read_text(path: Path) -> str:
    """The file's text, with every line ending made a plain newline."""
    text = _decode(read_bytes(path), path)
    if "\0" in text:
        raise TrimwickError(f"{path}: this is not text, or is UTF-16 without its mark. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def _decode(data: bytes, path: Path) -> str:
    marked = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)
    try:
        return data.decode(marked or "utf-8")
    except UnicodeDecodeError as error:
        if marked or _is_mostly_utf8(data):
            line = data.count(b"\n", 0, error.start) + 1
            raise TrimwickError(
                f"{path}, line {line}: a damaged character, or two encodings in one file. "
                "Retype it and save the file as UTF-8."
            ) from None
    encoding = _guess_code_page(data)
    _log.warning(
        "%s is not UTF-8, so it was read as %s. If that is wrong, save it as UTF-8.",
        path,
        _CODE_PAGES.get(encoding, "Windows-1252"),
    )
    return data.decode(encoding, errors="replace")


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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write; it takes the place of `path` only once it is whole."""
    if path.exists() and not path.is_file() and not path.is_dir():
        yield path  # A device or pipe is written, never replaced.
        return
    draft = path.parent / f".{path.name}.{os.getpid()}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise TrimwickError(f"{path}: cannot be written ({error.strerror}). Name another file.") from None


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace", newline="\n")
