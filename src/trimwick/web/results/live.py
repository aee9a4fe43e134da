"""Keeps a project's results in memory, and in step with its files."""

import threading
from collections.abc import Callable, Hashable
from concurrent import futures
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from trimwick.config.project import PROJECT_FILE, Project, load_project
from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import file_stamp
from trimwick.labels.sampling import ItemMaker
from trimwick.results.index import Index
from trimwick.results.ledger import Ledger
from trimwick.results.sources import Sources
from trimwick.store.database import DATABASE_FILE, reading
from trimwick.store.marks import MARKS_FILE

T = TypeVar("T")
LARGE = 10_000
"""From this many conversations, a page does not wait for a recount."""
_PATIENCE, _BYTES_EACH = 0.1, 1000


class Snapshot:
    """The conversations as they were read at one time, with the marks kept up to date."""

    def __init__(self, project: Project, stamp: Hashable) -> None:
        self.stamp, self._marks_file = stamp, project.folder / MARKS_FILE
        self._marks_stamp, self._following = file_stamp(self._marks_file), threading.Lock()
        with reading(project.state) as database:
            self.index = Index(project, database)
        self.items = ItemMaker(project)

    def follow_marks(self) -> Hashable:
        """Returns the stamp of the marks that the index then has."""
        with self._following:
            if (stamp := file_stamp(self._marks_file)) != self._marks_stamp:
                self.index.follow_marks()
                self._marks_stamp = stamp
            return stamp


class _Computed(NamedTuple):
    stamp: Hashable
    """Of the files, taken before they were read. So a change during the work makes the value out of date."""
    value: Any


class LiveResults:
    """A project, its conversations and its ledger. Each use checks the files, and reads again only what changed."""

    def __init__(self, project: Project) -> None:
        self._file = project.file or project.folder / PROJECT_FILE
        self._loaded = file_stamp(self._file), project, Sources(project)
        self._snapshot: Snapshot | None = None
        self._ledger: _Computed | None = None
        self._computed: dict[Hashable, _Computed] = {}
        self._jobs: dict[Hashable, Future[Any]] = {}
        self._reading, self._counting, self._starting = (threading.Lock() for _ in range(3))
        self.marking = threading.Lock()
        """Held while the marks file is changed."""

    def start_reading(self) -> None:
        """Starts to read the conversations, without waiting for them."""
        self._in_background("snapshot", self._read)

    def _load(self) -> tuple[Project, Sources]:
        if (stamp := file_stamp(self._file)) != self._loaded[0]:
            project = load_project(self._file, optional=True)
            self._loaded = stamp, project, Sources(project)
        return self._loaded[1:]

    @property
    def project(self) -> Project:
        return self._load()[0]

    def stamp(self) -> tuple[Hashable, Hashable]:
        """Returns a value that changes with the results: one part for the marks, after one for all else."""
        project, sources = self._load()
        return (self._loaded[0], sources.stamp()), file_stamp(project.folder / MARKS_FILE)

    @property
    def change_id(self) -> str:
        """The stamp as a word, for a page to ask whether it is out of date."""
        with suppress(TrimwickError):
            return str(hash(self.stamp()))
        return str(hash(file_stamp(self._file)))

    @property
    def is_large(self) -> bool:
        if self._snapshot:
            return self._snapshot.index.size >= LARGE
        # Until the conversations have been read, the size of the database stands for their number.
        return sum(file_stamp(self.project.state / DATABASE_FILE)[1:2]) >= LARGE * _BYTES_EACH

    def _read(self) -> Snapshot:
        with self._reading:
            stamp = self.stamp()[0]
            if self._snapshot is None or self._snapshot.stamp != stamp:
                self._snapshot = Snapshot(self.project, stamp)
            return self._snapshot

    def snapshot(self) -> Snapshot:
        """Returns the conversations. In a large project they are those last read, while new ones are being read."""
        snapshot = self._snapshot
        if snapshot is None or not self.is_large:
            snapshot = self._read()
        elif snapshot.stamp != self.stamp()[0]:
            self.start_reading()
        snapshot.follow_marks()
        return snapshot

    @property
    def ledger(self) -> Ledger:
        """The ledger as the files now are. It waits for any recount."""
        ledger: Ledger = self._count().value
        return ledger

    def _count(self) -> _Computed:
        with self._counting:
            snapshot = self._read()
            stamp = snapshot.stamp, snapshot.follow_marks()
            if self._ledger is None or self._ledger.stamp != stamp:
                self._ledger = _Computed(stamp, snapshot.index.ledger())
            return self._ledger

    def computed(
        self, key: Hashable, work: Callable[[Ledger], T], *, wait: bool = True
    ) -> tuple[T | None, bool]:
        """Returns a cached function of the ledger, and whether that is up to date.

        In a large project the work goes on in the background, and until it ends this gives the last value, if any.
        Without `wait`, it is not even started there.
        """
        stamp = self.stamp()

        def compute() -> _Computed:
            counted = self._count()
            self._computed[key] = own = _Computed(counted.stamp, work(counted.value))
            return own

        if (known := self._computed.get(key)) is None or known.stamp != stamp:
            if not self.is_large:
                return compute().value, True
            if wait and futures.wait([job := self._in_background(key, compute)], _PATIENCE).done:
                known = job.result()
        return (known.value, known.stamp == stamp) if known else (None, False)

    def _in_background(self, key: Hashable, work: Callable[[], T]) -> "Future[T]":
        """Starts the work, unless it is going on. Work that failed is given once, so that its error is seen."""

        def run(job: "Future[T]") -> None:
            try:
                job.set_result(work())
            except Exception as error:
                job.set_exception(error)

        with self._starting:
            if (job := self._jobs.get(key)) and job.done() and job.exception():
                return self._jobs.pop(key)
            if job is None or job.done():
                job = self._jobs[key] = Future()
                threading.Thread(target=run, args=(job,), daemon=True).start()
            return job
