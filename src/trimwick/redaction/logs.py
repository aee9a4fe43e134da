"""Keeps the secrets of the projects that are open out of every log."""

import logging
import threading
from collections.abc import Iterable
from weakref import WeakValueDictionary

from trimwick.config.project import Project
from trimwick.config.settings import Secret
from trimwick.redaction.redactor import Redactor

_LOGGERS = ("trimwick", "asyncio", "aiohttp.server", "uvicorn.error")
"""The loggers to filter: trimwick's, and those that log the tracebacks of the servers' handlers."""


class _OpenProjects(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._projects: WeakValueDictionary[int, Project] = WeakValueDictionary()
        self._latest: Project | None = None  # Its results can outlive every other reference to it.
        self._unsealed: dict[str, Secret] = {}
        self._lock = threading.Lock()

    def add(self, project: Project, unsealed: Iterable[Secret]) -> None:
        with self._lock:
            self._projects[id(project)] = self._latest = project
            self._unsealed.update((each.sealed, each) for each in unsealed if each.sealed)

    def redactor(self, *, has_counts: bool) -> Redactor:
        with self._lock:
            settings = [each.settings for each in self._projects.values()]
        listed = {each for own in settings for each in own.secrets.values()}
        secrets = [self._unsealed.get(each.sealed) if each.sealed else each for each in listed]
        return Redactor(list(filter(None, secrets)), settings, has_counts=has_counts)

    def filter(self, record: logging.LogRecord) -> bool:
        message = record.getMessage()
        if record.exc_info:
            message += f"\n{logging.Formatter().formatException(record.exc_info)}"
        if (redacted := self.redactor(has_counts=False).text(message)) != message:
            record.msg, record.args, record.exc_info, record.exc_text = redacted, (), None, None
        return True


_open = _OpenProjects()


def keep_out_of_logs(project: Project, unsealed: Iterable[Secret] = ()) -> None:
    """Redact the project's secrets from logs while it is in use. `unsealed` are sealed ones that were decrypted."""
    _open.add(project, unsealed)
    for name in _LOGGERS:
        logging.getLogger(name).addFilter(_open)


def redactor_of_open_projects(*, has_counts: bool = True) -> Redactor:
    """Return a redactor for every open project, for text that does not say which one it came from."""
    return _open.redactor(has_counts=has_counts)
