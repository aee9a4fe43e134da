"""Prepares a conversation for the page."""

from typing import NamedTuple

from trimwick.config.project import Project
from trimwick.results.records import Record


class Shown(NamedTuple):
    """A conversation as the `conversation` macro takes it."""

    record: Record


def shown(project: Project, record: Record) -> Shown:
    return Shown(record)
