"""Reads text, Markdown, HTML, PDF and Word files, and folders of them, as text with Markdown's structure."""

import os
import re
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import file_stamp, open_bytes, read_text
from trimwick.core.types import Document

MAX_FILE_BYTES = 64 * 2**20
MAX_CHARACTERS = 5_000_000
"""The most text that one file or folder may hold: about 1,500 pages."""

_HTML = (".html", ".htm", ".xhtml")
_KINDS = (".txt", ".text", ".md", ".markdown", ".mdx", ".rst", *_HTML, ".pdf", ".docx")
_NOT_TEXT = (
    ".doc",
    ".rtf",
    ".odt",
    ".pages",
    ".ppt",
    ".pptx",
    ".xls",
    ".xlsx",
    ".epub",
    ".eml",
    ".mht",
    ".svg",
)
_SAVE_AS = "Save it as text, Markdown, HTML, PDF or Word (.docx)"
_LITTER = re.compile(r"\..*|~\$.*|thumbs\.db|desktop\.ini|__macosx", re.IGNORECASE)
"""What operating systems and editors leave in a folder."""
_BLOCKS = (
    "p div section article aside header footer main nav blockquote pre ul ol dl dt dd table figcaption title"
)
_LEAST_ON_A_PAGE = 20
"""A page with a picture and fewer characters than this is a scan, with at most a page number as text."""


def read_documents(path: Path, name: str, *, skip_other_kinds: bool = False) -> tuple[Document, ...]:
    """Read a file, or every file under a folder. A file that gives no text is an error."""
    documents, size = [], 0
    for file in _files_in(path, skip_other_kinds) if path.is_dir() else [path]:
        text = _text_of(file, file_stamp(file))
        if (size := size + len(text)) > MAX_CHARACTERS:
            raise TrimwickError(
                f"{path}: more than the limit of {MAX_CHARACTERS:,} characters. Name only the parts that matter."
            )
        documents.append(Document(Path(name, file.relative_to(path)).as_posix(), text))
    if not documents:
        raise TrimwickError(f"{path}: the folder has no documents. Put them there, or name another folder.")
    return tuple(documents)


def _files_in(folder: Path, skip_other_kinds: bool) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise TrimwickError(f"{error.filename}: cannot be read ({error.strerror}). Name a readable folder.")

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = sorted(each for each in folders if not _LITTER.fullmatch(each))
        for file in (Path(parent, each) for each in sorted(names) if not _LITTER.fullmatch(each)):
            if file.suffix.lower() in _KINDS:
                yield file
            elif not skip_other_kinds:
                raise TrimwickError(
                    f"{file}: this kind of file cannot be read. {_SAVE_AS}, or move it out of the folder."
                )


@lru_cache(maxsize=4096)
def _text_of(path: Path, stamp: tuple[int, ...]) -> str:
    """`stamp` changes with the file, so that only an edited one is read again."""
    suffix = path.suffix.lower()
    if suffix in _NOT_TEXT:
        raise TrimwickError(f"{path}: this kind of file cannot be read. {_SAVE_AS}.")
    if suffix in (".pdf", ".docx"):
        try:
            text = _from_pdf(path) if suffix == ".pdf" else _from_word(path)
        except TrimwickError:
            raise
        except Exception:  # The parsers raise many kinds, with messages that can quote the file.
            raise TrimwickError(
                f"{path}: cannot be read. It is damaged, has a password, or is not a {suffix} file. "
                "Save a copy with no password."
            ) from None
    else:
        text = read_text(path, MAX_FILE_BYTES)
        text = _from_html(text) if suffix in _HTML else text
    if not any(map(str.isalnum, text)):
        raise TrimwickError(
            f"{path}: it has no text. Fill it in or remove it. If it is a scan, run OCR on it."
        )
    return text.strip()


def _from_pdf(path: Path) -> str:
    from pypdf import PdfReader

    pages = []
    with open_bytes(path, MAX_FILE_BYTES) as file:
        for number, page in enumerate(PdfReader(file).pages, 1):
            pages.append(page.extract_text().strip())
            if len(pages[-1]) < _LEAST_ON_A_PAGE and len(page.images):
                raise TrimwickError(
                    f"{path}, page {number}: it is a picture with no text, such as a scan. "
                    "Run OCR on the file, or remove the page."
                )
    return "\n".join(pages)


def _from_word(path: Path) -> str:
    import mammoth

    with open_bytes(path, MAX_FILE_BYTES) as file:
        if sum(each.file_size for each in zipfile.ZipFile(file).infolist()) > 4 * MAX_FILE_BYTES:
            raise TrimwickError(f"{path}: it unpacks to more than {4 * MAX_FILE_BYTES >> 20} MiB. Split it.")
        no_pictures = mammoth.images.img_element(lambda image: {})
        comments = "comment-reference => sup"
        return _from_html(mammoth.convert_to_html(file, convert_image=no_pictures, style_map=comments).value)


def _from_html(markup: str) -> str:
    from bs4 import BeautifulSoup
    from bs4.element import NavigableString, Tag

    blocks = frozenset(_BLOCKS.split())
    pieces: list[str] = []
    waiting: list[tuple[object, bool]] = [(BeautifulSoup(f"<div>{markup}", "html.parser"), False)]
    while waiting:  # No recursion, since tags that are never closed nest without end.
        node, in_row = waiting.pop()
        if type(node) is str:
            pieces.append(node)
        elif type(node) is NavigableString:  # Comments, scripts and styles are of other types.
            pieces.append(re.sub(r"\s+", " ", node))
        elif isinstance(node, Tag):
            before = after = ""
            if node.name == "tr":
                before, in_row = "\n|", True
            elif node.name in ("td", "th"):
                after = " |"
            elif re.fullmatch("h[1-6]", node.name):
                before, after = (" ", " ") if in_row else ("\n\n# ", "\n\n")
            elif node.name in ("li", "br"):
                before = " " if in_row else "\n- " if node.name == "li" else "\n"
            elif node.name in blocks:
                before = after = " " if in_row else "\n\n"
            pieces.append(before)
            waiting += [(after, in_row), *((child, in_row) for child in reversed(node.contents))]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(map(str.strip, "".join(pieces).split("\n"))))
