"""Writes the small project that a new user starts from."""

from importlib.resources import files
from pathlib import Path

from trimwick.core.errors import TrimwickError
from trimwick.core.project import PROJECT_FILE
from trimwick.core.textfile import write_text

_FILES = (PROJECT_FILE, "lists/fishing.yaml", "lists/harmless.csv")


def init(folder: str | Path = ".") -> list[Path]:
    """Returns the files it wrote. It overwrites nothing."""
    paths = [Path(folder) / name for name in _FILES]
    for path in paths:
        if path.exists():
            raise TrimwickError(f"{path}: already exists, so nothing was written. Name an empty folder.")
    for name, path in zip(_FILES, paths, strict=True):
        write_text(path, (files(__package__) / "starter_project" / name).read_text(encoding="utf-8"))
    return paths


def copy_demo(folder: Path) -> None:
    """The book-series example, unless the folder has it already."""
    package = Path(__file__).parents[1]
    source = package / "book-series"  # In a wheel. A checkout has it among the examples.
    source = source if source.is_dir() else package.parents[1] / "examples" / "book-series"
    for path in (source / PROJECT_FILE, *source.glob("lists/*"), *source.glob("prompts/*")):
        if not (copy := folder / path.relative_to(source)).exists():
            write_text(copy, path.read_text(encoding="utf-8"))
