"""Keeps the secrets of the projects that are open out of every log."""

import logging
import threading
from collections.abc import Iterable
from contextlib import suppress
from weakref import WeakValueDictionary

from trimwick.config.project import Project
from trimwick.config.secrets import every_secret
from trimwick.config.settings import Secret
from trimwick.core.errors import TrimwickError
from trimwick.core.types import SEALED
from trimwick.judges.records.marking import prepare_records
from trimwick.judges.records.table import is_being_read
from trimwick.redaction.redactor import Redactor, is_small_number

_LOGGERS = ("trimwick", "asyncio", "aiohttp.server", "uvicorn.error")
"""The loggers to filter: trimwick's, and those that log the tracebacks of the servers' handlers."""


class _OpenProjects(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._projects: WeakValueDictionary[int, Project] = WeakValueDictionary()
        self._latest: Project | None = None  # Its results can outlive every other reference to it.
        self._unsealed: dict[str, Secret] = {}
        self._terms: dict[int, set[str]] = {}
        self._lock = threading.Lock()
        self._thread = threading.local()

    def add(self, project: Project, unsealed: Iterable[Secret], terms: Iterable[str] = ()) -> None:
        with self._lock:
            self._terms = {id_: each for id_, each in self._terms.items() if id_ in self._projects}
            self._terms.setdefault(id(project), set()).update(terms)
            self._projects[id(project)] = self._latest = project
            self._unsealed.update((each.sealed, each) for each in unsealed if each.sealed)

    def redactor(self, *, has_counts: bool) -> Redactor:
        with self._lock:
            projects = list(self._projects.values())
            terms = {term for each in projects for term in self._terms.get(id(each), ())}
        listed = {secret for each in projects for secret in self._secrets_of(each)}
        secrets = [self._unsealed.get(each.sealed) if each.sealed else each for each in listed]
        settings = [each.settings for each in projects]
        return Redactor(list(filter(None, secrets)), settings, terms=terms, has_counts=has_counts)

    def _secrets_of(self, project: Project) -> Iterable[Secret]:
        """A document that cannot be read is not in a log either. Reading one can itself log a warning."""
        if not getattr(self._thread, "is_reading", False):
            self._thread.is_reading = True
            try:
                with suppress(TrimwickError):
                    return list(map(_with_a_readable_table, every_secret(project)))
            finally:
                self._thread.is_reading = False
        return project.settings.secrets.values()

    def filter(self, record: logging.LogRecord) -> bool:
        message = record.getMessage()
        if record.exc_info:
            message += f"\n{logging.Formatter().formatException(record.exc_info)}"
        if (redacted := self.redactor(has_counts=False).text(message)) != message:
            record.msg, record.args, record.exc_info, record.exc_text = redacted, (), None, None
        return True


def _with_a_readable_table(secret: Secret) -> Secret:
    """Drop a table that is broken, or whose reader is logging this very message."""
    if secret.records and not is_being_read():
        with suppress(TrimwickError):
            prepare_records([secret])
            return secret
    return secret.with_table(None) if secret.records else secret


_open = _OpenProjects()


def keep_out_of_logs(project: Project, unsealed: Iterable[Secret] = ()) -> None:
    """Redact the project's secrets from logs while it is in use. `unsealed` are sealed ones that were decrypted."""
    _open.add(project, unsealed)
    for name in _LOGGERS:
        logging.getLogger(name).addFilter(_open)


def keep_terms_out_of_logs(project: Project, terms: Iterable[str]) -> None:
    """Redact single questions' terms too. A small number is left, since in a log it is a count or a line."""
    _open.add(project, (), (each for each in terms if each and each != SEALED and not is_small_number(each)))


def redactor_of_open_projects(*, has_counts: bool = True) -> Redactor:
    """Return a redactor for every open project, for text that does not say which one it came from."""
    return _open.redactor(has_counts=has_counts)
