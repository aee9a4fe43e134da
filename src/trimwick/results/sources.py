"""Tells, without reading them, whether the files that a project's results come from have changed."""

from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path

from pydantic import BaseModel

from trimwick.config.project import PROJECT_FILE, Project
from trimwick.core.textfile import file_stamp
from trimwick.models.fingerprints import source_files
from trimwick.store.database import DATABASE_FILE
from trimwick.store.vault import FOLDER, LOG


class Sources:
    """The files, other than the marks, that a ledger is counted from."""

    def __init__(self, project: Project) -> None:
        self._project = project
        settings = project.settings
        named = {*_paths_in(settings), *(Path(each.file) for each in settings.judge if each.file)}
        self._named = [project.folder / each.expanduser() for each in sorted(named)]
        # A version's identity covers its code and its weights, so a change to those leaves it with no replies.
        models = [
            each for each in (*settings.versions.values(), *settings.judge) if isinstance(each.model, str)
        ]
        self._weights = [
            project.folder / Path(each.target).expanduser() for each in models if each.kind == "local"
        ]
        functions = [each.target for each in models if each.kind == "python"]
        functions += (each.python for each in settings.tools.values() if isinstance(each.python, str))
        self._modules = sorted({each.replace(":", ".").rpartition(".")[0] for each in functions} - {""})
        self._code: tuple[list[Path], object] = [], None

    def _code_files(self) -> list[Path]:
        """Their imports are followed again only once one of them has changed."""
        files, stamps = self._code
        if not files or stamps != list(map(file_stamp, files)):
            files = [path for each in self._modules for path in source_files(each, self._project.folder)]
            self._code = files, list(map(file_stamp, files))
        return files

    def stamp(self) -> Hashable:
        """Returns a value that changes whenever one of them does."""
        project, vault = self._project, self._project.folder / FOLDER
        files = [project.file or project.folder / PROJECT_FILE, *self._named, *self._code_files()]
        files += (each for folder in self._weights for each in folder.glob("*"))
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
