"""Writes the projects that a new user starts from."""

from pathlib import Path

from trimwick.config.project import PROJECT_FILE, Project, load_project
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.plugins import require_extra
from trimwick.core.textfile import replacing

_EXAMPLES = ("book-series", "shop-agent", "support-assistant")


def init(folder: str | Path = ".", example: str | None = None) -> list[Path]:
    """Writes a starter project or an example, and returns its files, the project file first. It overwrites nothing."""
    require_known("example", [example] if example else [], _EXAMPLES)
    copies = _copies(example, Path(folder))
    for path in (each for each in copies if each.exists()):
        raise TrimwickError(f"{path}: already exists, so nothing was written. Name an empty folder.")
    _write(copies)
    return list(copies)


def demo_project(folder: Path) -> Project:
    """The book-series example, as the folder has it or else written there."""
    require_extra("local")
    copies = _copies("book-series", folder)
    if not (folder / PROJECT_FILE).exists():
        init(folder, "book-series")
    elif not all(each.exists() for each in copies):
        raise TrimwickError(f"{folder}: it holds another project. Name an empty folder.")
    return load_project(folder)


def _copies(example: str | None, folder: Path) -> dict[Path, Path]:
    """Where each file goes, and where it is from."""
    package = Path(__file__).parents[1]
    # A wheel has the examples inside the package, and a checkout beside it.
    examples = package / "examples" if (package / "examples").is_dir() else package.parents[1] / "examples"
    source = examples / example if example else Path(__file__).with_name("starter_project")
    others = (
        each for pattern in ("lists/*", "prompts/*", "*.py", "*.csv") for each in sorted(source.glob(pattern))
    )
    return {folder / each.relative_to(source): each for each in (source / PROJECT_FILE, *others)}


def _write(copies: dict[Path, Path]) -> None:
    for path, source in copies.items():
        with replacing(path) as draft:
            draft.write_bytes(source.read_bytes())
