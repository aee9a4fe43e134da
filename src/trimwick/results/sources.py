"""Tells, without reading them, whether the files that a project's results come from have changed."""

from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path

from pydantic import BaseModel

from trimwick.config.project import PROJECT_FILE, Project
from trimwick.core.textfile import file_stamp
from trimwick.store.database import DATABASE_FILE
from trimwick.store.vault import FOLDER, LOG


class Sources:
    """The files, other than the marks, that a ledger is counted from."""

    def __init__(self, project: Project) -> None:
        self._project = project
        settings = project.settings
        named = {*_paths_in(settings), *(Path(each.file) for each in settings.judge if each.file)}
        self._named = [project.folder / each.expanduser() for each in sorted(named)]

    def stamp(self) -> Hashable:
        """Returns a value that changes whenever one of them does."""
        project, vault = self._project, self._project.folder / FOLDER
        files = [project.file or project.folder / PROJECT_FILE, *self._named, *project.folder.glob("*.py")]
        files += (each for folder in self._named if folder != project.folder for each in _within(folder))
        # Reading sealed text adds to the vault's log, and changes no result.
        for each in vault.glob("*"):
            if each.name != LOG:
                files += [each, *(own for own in _within(each) if own.suffix != ".age")]
        # A reader makes an empty write-ahead log, and can touch the files' change times.
        database = (file_stamp(project.state / f"{DATABASE_FILE}{end}")[1:3] for end in ("", "-wal"))
        return (*map(file_stamp, sorted(files)), *(each for each in database if each and each[0]))


def _within(folder: Path) -> Iterator[Path]:
    return iter(folder.rglob("*") if folder.is_dir() else ())


def _paths_in(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, Mapping):
        yield from _paths_in(list(value.values()))
    elif isinstance(value, list | tuple):
        yield from (path for each in value for path in _paths_in(each))
    elif isinstance(value, BaseModel):
        yield from _paths_in(dict(value))
