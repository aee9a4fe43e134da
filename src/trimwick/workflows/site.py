"""The state of a running web app."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from trimwick.config.project import Project, load_project
from trimwick.core.errors import TrimwickError
from trimwick.core.plugins import require_extra
from trimwick.core.textfile import file_stamp
from trimwick.store.site.database import SiteDatabase

T = TypeVar("T")


class Site:
    """A project that is reloaded when its file changes, with the web app's database of people."""

    def __init__(self, project: Project) -> None:
        require_extra("web")
        from trimwick.store.site.people import People

        self._project, self._stamp = project, file_stamp(project.file) if project.file else ()
        self.database = SiteDatabase(project.state)
        self.people = People(self.database)
        self._editing = threading.RLock()
        self._remembered: dict[Hashable, Any] = {}

    @property
    def project(self) -> Project:
        """The same object until the file changes."""
        if (file := self._project.file) and (stamp := file_stamp(file)) != self._stamp:
            self._project, self._stamp, self._remembered = load_project(file), stamp, {}
        return self._project

    @property
    def last_valid_project(self) -> Project:
        """The project as it last loaded, so that pages still work while the file has a mistake in it."""
        with suppress(TrimwickError):
            return self.project
        return self._project

    def remembered(self, key: Hashable, work: Callable[[], T]) -> T:
        """Caches the result of `work` until the project file changes."""
        memory: dict[Hashable, T] = self._remembered
        if key not in memory:
            memory[key] = work()
        return memory[key]

    @contextmanager
    def editing(self) -> Iterator[Project]:
        """Holds the lock for changing the project file, a draft or the marks."""
        with self._editing:
            yield self.project
