"""Reads users' files within a size limit and in any supported encoding, and writes files atomically."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, TextIO

from trimwick.core.errors import TrimwickError
from trimwick.core.survey import survey

MAX_FILE_BYTES = 512 * 2**20


@contextmanager
def open_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> Iterator[BinaryIO]:
    """Open a file as seekable bytes, and refuse one over `limit` bytes.

    A pipe has to be held in memory, so its limit is an eighth of that.
    """
    try:
        with path.open("rb") as opened:
            file = opened if path.is_file() else io.BytesIO(opened.read(limit // 8 + 1))
            if file.seek(0, os.SEEK_END) > (limit := limit if file is opened else limit // 8):
                raise TrimwickError(f"{path}: larger than the limit of {limit >> 20} MiB. Split it.")
            file.seek(0)
            yield file
    except FileNotFoundError:
        raise TrimwickError(f"{path}: no such file. Check the name, or create the file.") from None
    except OSError as error:
        raise TrimwickError(f"{path}: cannot be read ({error.strerror}). Name a readable file.") from None


@contextmanager
def open_text(path: Path, limit: int = MAX_FILE_BYTES) -> Iterator[TextIO]:
    """Open a file as text in its detected encoding. Every line ending reads as a plain newline."""
    with open_bytes(path, limit) as file:
        encoding = survey(file, path)
        file.seek(0)
        with io.TextIOWrapper(file, encoding, errors="replace") as text:
            yield text


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """Return a file's text, without the end-of-file mark that DOS programs add."""
    with open_text(path, limit) as file:
        return file.read().removesuffix("\x1a")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write, which replaces `path` only if the block ends without an error."""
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
        raise TrimwickError(
            f"{path}: cannot be written ({error.strerror}). Free some disk space, or name another file."
        ) from None


def write_durably(path: Path, content: bytes) -> None:
    """Write a file atomically and flush it to the disk. Use it for the only copy of something."""
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def write_text(path: Path, text: str) -> None:
    """Write a UTF-8 file atomically."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace", newline="\n")


def file_stamp(path: Path) -> tuple[int, ...]:
    """Return a value that changes whenever the file does. It is empty if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def file_digest(path: Path) -> str:
    """Hash a file's content. It is read again only once it has changed."""
    return _digest(path, file_stamp(path))


@lru_cache(maxsize=256)
def _digest(path: Path, stamp: tuple[int, ...]) -> str:
    with open_bytes(path) as file:
        return hashlib.sha256(file.read()).hexdigest()
