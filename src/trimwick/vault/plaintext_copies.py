"""Finds plaintext copies, in the project's folder, of text that was just sealed."""

import gzip
import os
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from trimwick.core.escapes import readings
from trimwick.text.folding import UNSPACED

_SKIPPED = {".git", ".venv", "node_modules", "__pycache__"}
_NO_TEXT = (".age", ".safetensors", ".gguf", ".onnx", ".pt", ".pth", ".bin", ".npy", ".npz", ".png", ".jpg")
_WORD = re.compile(rf"[{UNSPACED}]|\d+|[^\W\d_{UNSPACED}]+")
_BLOCK, _OVERLAP = 4 * 2**20, 2**18
_MOST_WORDS = 200
"""Of a longer text, only this many are compared, so that they fit in the overlap of two blocks."""
_FEWEST_BYTES = 3


class _Wanted:
    """Texts are compared by their words, since each file format quotes and escapes punctuation in its own way."""

    def __init__(self, texts: Sequence[str], shortest: int) -> None:
        self._runs: set[tuple[str, ...]] = set()
        self._lengths: dict[tuple[str, ...], set[int]] = defaultdict(set)
        short: set[str] = set()
        for text in (each.strip() for whole in set(texts) for each in readings(whole)):
            if len(text) >= shortest and (words := tuple(_WORD.findall(text.casefold())[:_MOST_WORDS])):
                self._runs.add(words)
                self._lengths[words[:2]].add(len(words))
            elif len(text.encode(errors="replace")) >= _FEWEST_BYTES:
                short |= {text, text.replace('"', '""'), text.replace("'", "''")}
        self._longest_words = {max(words, key=len) for words in self._runs}
        # A short text could be in a sentence by chance, so it counts only as a whole line, cell or value.
        choices = "|".join(map(re.escape, short))
        self._short = short and re.compile(
            rf"(?:^|[\"',;\t>|]|[-:] ) *(?:{choices}) *(?:$|[\"',;\t\r<|])", re.MULTILINE
        )

    def __bool__(self) -> bool:
        return bool(self._runs or self._short)

    def is_in(self, text: str) -> bool:
        if self._short and self._short.search(text):
            return True
        words = _WORD.findall(text.casefold())
        if self._longest_words.isdisjoint(words):
            return False
        return any(
            tuple(words[at : at + length]) in self._runs
            for at, word in enumerate(words)
            for start in ((word,), tuple(words[at : at + 2]))
            for length in self._lengths.get(start, ())
        )


def files_holding(folder: Path, texts: Sequence[str], shortest: int = 12) -> list[str]:
    """The files that hold any of the texts, however they are quoted, escaped, encoded or zipped.

    A text of fewer than `shortest` characters counts only where it stands alone.
    """
    wanted, found = _Wanted(texts, shortest), []
    for path in _files(folder) if wanted else ():
        with suppress(OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
            decoded = (text for block in _blocks(path) for text in _decodings(block))
            if any(wanted.is_in(each) for text in decoded for each in readings(text)):
                found.append(path.relative_to(folder).as_posix())
    return sorted(found)


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name for name in folders if name not in _SKIPPED and not Path(parent, name, "pyvenv.cfg").exists()
        ]
        paths = (Path(parent, name) for name in names if not name.endswith(_NO_TEXT))
        yield from (path for path in paths if path.is_file())


def _blocks(path: Path) -> Iterator[bytes]:
    if zipfile.is_zipfile(path):  # Also a workbook, or a Word file.
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                with archive.open(member) as file:
                    yield from _overlapping(file)
    else:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as opened:
            yield from _overlapping(opened)


def _overlapping(file: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    block = b""
    while more := file.read(_BLOCK):
        yield (block := block[-_OVERLAP:] + more)


def _decodings(block: bytes) -> Iterator[str]:
    yield (text := block.decode(errors="replace").removeprefix("\ufeff"))
    if "\ufffd" in text:
        yield block.decode("cp1252", "replace")
    if b"\0" in block or block.startswith((b"\xff\xfe", b"\xfe\xff")):
        for encoding in ("utf-16-le", "utf-16-be"):
            yield block.decode(encoding, "replace").removeprefix("\ufeff")
