"""Derives the settings of a new version from its parent's, and puts versions in a project without saving them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from trimwick.config.project import Project
from trimwick.config.section import one_or_more
from trimwick.config.settings import ListedVersion
from trimwick.core.types import Question

VersionSettings = dict[str, Any]
"""A version's entry, as the project file would have it."""


def inherited_settings(project: Project, parent: str, *, exclude: set[str]) -> VersionSettings:
    """Returns a version's settings, in the form in which a child may be given them in the project file."""
    listed = project.settings.versions[parent]
    function = {"model": listed.model} if callable(listed.model) else {}
    filled = listed.model_dump(mode="json", exclude_unset=True, exclude=exclude | set(function))
    return function | dict(as_written(filled, project.source["versions"][parent]))


def child_settings(project: Project, parent: str) -> VersionSettings:
    """Returns the settings of a version that is the same as `parent`, and descends from it."""
    return inherited_settings(project, parent, exclude={"status"}) | {"parent": parent}


def without(settings: VersionSettings, *names: str) -> VersionSettings:
    return {name: value for name, value in settings.items() if name not in names}


def trial_project(
    project: Project, versions: Mapping[str, VersionSettings], lists: Mapping[str, Sequence[Question]]
) -> Project:
    """Returns a copy with only these versions and lists. It shares the project's judge and stored replies."""
    listed = {
        name: ListedVersion.model_validate(
            each if each.get("parent") in versions else without(each, "parent")
        )
        for name, each in versions.items()
    }
    settings = project.settings.model_copy(update={"versions": listed, "triggers": ()})
    return replace(project, settings=settings).asking_instead(lists)


def as_written(value: Any, source: Any) -> Any:
    """Settings with each `${NAME}` put back from the project file, since its value may be a credential."""
    if isinstance(value, dict) and isinstance(source, Mapping):
        return {key: as_written(each, source.get(key)) for key, each in value.items()}
    if isinstance(value, list) and len(value) == len(sources := one_or_more(source)):
        return list(map(as_written, value, sources))
    return str(source) if isinstance(source, str) and "${" in source else value
