"""Adds a version to a project file, and leaves every other line, comment and quote as it was."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import yaml

from trimwick.core.errors import TrimwickError
from trimwick.core.project import Project, load_project
from trimwick.core.settings import ListedVersion
from trimwick.core.textfile import read_text, replacing

_TRAILING_COMMENTS = re.compile(r"(?<=\n)(?:(?:#.*|[ \t]*)\n)*[ \t]*\Z")


def add_version(project: Project, name: str, settings: Mapping[str, Any]) -> Project:
    if project.file is None:
        versions = {**project.settings.versions, name: ListedVersion.model_validate(settings)}
        return replace(project, settings=project.settings.model_copy(update={"versions": versions}))
    file = project.file.resolve()
    expected = {**load_project(file).settings.versions, name: ListedVersion.model_validate(settings)}
    line_ending = "\r\n" if b"\r" in file.read_bytes() else "\n"
    edited = _with_entry(read_text(file).removesuffix("\n") + "\n", {name: dict(settings)})
    with replacing(file) as draft:
        draft.write_text(edited, encoding="utf-8", newline=line_ending)
        draft.chmod(file.stat().st_mode)
        try:
            is_right = load_project(draft).settings.versions == expected
        except TrimwickError:
            is_right = False
        if not is_right:
            entry = _dump({name: dict(settings)}, flow=False)
            raise TrimwickError(
                f"{project.file}: the version could not be added. Put this under `versions`:\n{entry}"
            )
    return load_project(project.file)


def _with_entry(text: str, entry: dict[str, Any]) -> str:
    root = yaml.compose(text, Loader=yaml.BaseLoader)
    versions = next((value for key, value in (root.value if root else ()) if key.value == "versions"), None)
    if not isinstance(versions, yaml.MappingNode) or not versions.value:
        return text
    if versions.flow_style:
        at = versions.value[-1][1].end_mark.index
        return f"{text[:at]}, {_dump(entry, flow=True).strip()[1:-1]}{text[at:]}"
    # What stands between the last version and the next section belongs to that section.
    head = _TRAILING_COMMENTS.sub("", text[: versions.end_mark.index])
    indent = " " * versions.value[0][0].start_mark.column
    return (
        head
        + "".join(indent + line for line in _dump(entry, flow=False).splitlines(True))
        + text[len(head) :]
    )


def _dump(entry: dict[str, Any], *, flow: bool) -> str:
    return yaml.safe_dump(entry, default_flow_style=flow, sort_keys=False, allow_unicode=True, width=2**20)
