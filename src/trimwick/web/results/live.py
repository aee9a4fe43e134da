"""Keeps a project's results in memory."""

from typing import Self

from trimwick.config.project import Project, load_project
from trimwick.results.ledger import Ledger, ledger


class LiveResults:
    """A project and its ledger, as the files now are."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    @property
    def project(self) -> Project:
        return load_project(self._project.file) if self._project.file else self._project

    @property
    def ledger(self) -> Ledger:
        return ledger(self.project)
