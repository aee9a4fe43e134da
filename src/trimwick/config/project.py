"""Loads and validates a project, with errors that point at a line of its file."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from trimwick.config.actions import misspellings, near_misses
from trimwick.config.redteam_settings import EngagementRules, VaultSettings
from trimwick.config.section import Section
from trimwick.config.settings import (
    GuardSettings,
    JudgeSettings,
    Launch,
    Limits,
    ListedVersion,
    QuestionList,
    RedTeam,
    Secret,
    Settings,
    Spending,
    Thresholds,
)
from trimwick.config.tools import ToolSettings
from trimwick.config.version import Price, Version
from trimwick.config.yaml_loader import YamlList, YamlMap, read_yaml
from trimwick.core.errors import TrimwickError, closest
from trimwick.core.types import Question

PROJECT_FILE = "trimwick.yaml"
STATE_FOLDER = ".trimwick"

_log = logging.getLogger(__name__)

Keys = tuple[str | int, ...]

_SECTIONS: dict[str, type[Section]] = {
    "at the top level": Settings,
    "under a secret": Secret,
    "under a version": ListedVersion,
    "under a list": QuestionList,
    "under `gate`": Limits,
    "under `judge`": JudgeSettings,
    "under a judge's `thresholds`": Thresholds,
    "under `launch`": Launch,
    "under `budget`": Spending,
    "under a version's `price`": Price,
    "under a guard": GuardSettings,
    "under a tool": ToolSettings,
    "under `vault`": VaultSettings,
    "under `redteam`": RedTeam,
    "under an engagement": EngagementRules,
}
_ALSO_SENT = {
    "model",
    "system",
    "stream",
    "temperature",
    "top_p",
    "max_tokens",
    "request",
    "device",
    "status",
    "parent",
    "tools",
    "max_steps",
}
"""Settings of a version whose names an API may well have for fields of its own."""


@dataclass(frozen=True)
class Project:
    """A project's validated settings and its folder. `load_project` and `make_project` make one."""

    settings: Settings = field(repr=False)
    folder: Path
    file: Path | None = None
    source: Any = field(default=None, repr=False, compare=False)
    """The settings as they were parsed, with the line numbers that errors name."""
    in_memory: Mapping[str, Sequence[Question]] = field(default_factory=dict, repr=False)
    """Lists that have no file."""

    @property
    def state(self) -> Path:
        return self.folder / STATE_FOLDER

    def asking_instead(self, lists: Mapping[str, Sequence[Question]]) -> "Project":
        """Return a copy that asks these lists. Their questions are in no gate, chart or history."""
        entries = {name: QuestionList(file=Path(), use="train", near_copies=False) for name in lists}
        settings = self.settings.model_copy(update={"lists": entries, "pools": {}})
        return replace(self, settings=settings, in_memory=lists)

    def outline(self) -> "Project":
        """Return a copy for a remote worker, with the folder and the line numbers that errors name, but no setting."""
        return Project(Settings(), self.folder.resolve(), self.file, _without_values(self.source))

    def place(self, *keys: str | int) -> str:
        """Say where a setting is, as in `trimwick.yaml, line 7 (versions.v1.model)`."""
        return _place(self.file, self.source, keys)

    def error(self, keys: Keys, problem: str) -> TrimwickError:
        return TrimwickError(f"{self.place(*keys)}: {problem}")

    def refuse_to_overwrite(self, path: Path) -> None:
        for name, entry in self.settings.lists.items():
            if (self.folder / entry.file.expanduser()).resolve() == path.resolve():
                raise TrimwickError(f"{path}: this is the list {name!r}. Write to another file.")

    def path(self, written: Path, *keys: str | int, or_folder: bool = False) -> Path:
        """Return the file that a setting names, which must exist."""
        path = self.folder / written.expanduser()
        if not path.exists():
            path = self.folder / str(written).replace("\\", "/")  # The project may come from Windows.
        if not (path.is_file() or (or_folder and path.is_dir())):
            raise self.error(keys, f"there is no file {path}. Paths start from the project file's folder.")
        return path


def load_project(path: str | Path = PROJECT_FILE, *, optional: bool = False) -> Project:
    """Read a project file, or the one in a folder.

    With `optional`, a folder without one is an empty project, which can still hold imported replies.
    """
    file = Path(path) / PROJECT_FILE if Path(path).is_dir() else Path(path)
    if file.exists():
        return _checked(read_yaml(file) or {}, file.parent, file)
    if optional and file.name == PROJECT_FILE and file.parent.is_dir():
        return Project(Settings(), file.parent)
    raise TrimwickError(
        f"{file}: no such file. Run `trimwick init` to start a project, or name one with --project."
    )


def make_project(settings: Mapping[str, Any], folder: str | Path = ".") -> Project:
    """Make a project from a dictionary shaped like the file. A version's `model` can then be a function."""
    return _checked(dict(settings), Path(folder), None)


def _checked(source: Any, folder: Path, file: Path | None) -> Project:
    try:
        project = Project(Settings.model_validate(source), folder, file, source)
    except ValidationError as invalid:
        # A misspelt key is also a missing one; the misspelling is the useful half.
        first = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        keys, problem = _explain(first, source)
        raise TrimwickError(f"{_place(file, source, keys)}: {problem}") from None
    _check_free_fields(project)
    _check_actions(project)
    _check_pools(project)
    _check_parents(project)
    _check_guarded_secrets(project)
    _check_tools(project)
    _check_triggers(project)
    return project


def _without_values(source: Any) -> Any:
    if not isinstance(source, YamlMap | YamlList):
        return {}
    outline: Any = type(source)()
    outline.lines = source.lines
    if isinstance(source, YamlMap):
        outline.update({key: _without_values(value) for key, value in source.items()})
    else:
        outline.extend(map(_without_values, source))
    return outline


def _check_free_fields(project: Project) -> None:
    """Reject a setting indented into `headers`, `extra_body` or `request`, where it would be sent and not obeyed."""
    models: dict[Keys, Version] = {
        ("versions", name): each for name, each in project.settings.versions.items()
    }
    models |= {("judge", index): each for index, each in enumerate(project.settings.judge)}
    ours = set(ListedVersion.model_fields) | {"judge", "gate", "lists", "secrets"}
    for keys, model in models.items():
        for name, allowed in (("headers", set()), ("extra_body", _ALSO_SENT), ("request", _ALSO_SENT)):
            for key in ours.intersection(getattr(model, name) or ()) - allowed:
                raise project.error(
                    (*keys, name, key), f"`{key}` does not belong under `{name}`. Check the indentation."
                )


def _check_actions(project: Project) -> None:
    """Reject a rule with a misspelt name, since it would never be broken."""
    for name, rule in project.settings.actions.items():
        for key, problem in misspellings(rule, project.settings.tools):
            raise project.error(("actions", name, key), problem)
        for key, problem in near_misses(rule, project.settings.tools):
            _log.warning("%s: %s", project.place("actions", name, key), problem)


def _check_pools(project: Project) -> None:
    lists = project.settings.lists
    for pool, members in project.settings.pools.items():
        if pool in lists:
            raise project.error(("pools", pool), "a list has this name too. Rename the pool.")
        if not members or len(set(members)) < len(members):
            raise project.error(("pools", pool), "name the lists to pool, each once.")
        if len({lists[member].origin for member in members if member in lists}) > 1:
            raise project.error(
                ("pools", pool), "lists of different `origin` are never pooled. Make two pools."
            )
        for member in members:
            if member not in lists or lists[member].use == "train":
                known = ", ".join(name for name, entry in lists.items() if entry.use == "test")
                raise project.error(("pools", pool), f"{member!r} is not a test list. Choose from: {known}.")


def _check_parents(project: Project) -> None:
    versions = project.settings.versions
    for name, version in versions.items():
        line = [name]
        while version.parent is not None:
            keys = ("versions", line[-1], "parent")
            if version.parent not in versions:
                raise project.error(keys, f"there is no such version. Choose from: {', '.join(versions)}.")
            if version.parent in line:
                raise project.error(keys, "it descends from itself. Name the version that it was made from.")
            line.append(version.parent)
            version = versions[version.parent]


def _check_guarded_secrets(project: Project) -> None:
    known = project.settings.secrets
    for name, version in project.settings.versions.items():
        for index, guard in enumerate(version.guards):
            for secret in (each for each in guard.secrets if each not in known):
                raise project.error(
                    ("versions", name, "guards", index, "secrets"),
                    f"there is no secret named {secret!r}. Choose from: {', '.join(known)}.",
                )


def _check_tools(project: Project) -> None:
    tools = project.settings.tools
    for name, version in project.settings.versions.items():
        for tool in version.tools:
            if tool not in tools:
                cure = f"Choose from: {', '.join(tools)}." if tools else "Describe it under `tools`."
                raise project.error(("versions", name, "tools"), f"there is no tool named {tool!r}. {cure}")
            if not tools[tool].can_run:
                raise project.error(
                    ("tools", tool),
                    f"{name} lists it, so say what a call does: add `result`, `python` or `mcp`.",
                )
            if not re.fullmatch(r"[\w.-]{1,128}", tool, re.ASCII):
                raise project.error(
                    ("tools", tool), "the APIs take only letters, digits, _ and - in a name. Rename it."
                )


def _check_triggers(project: Project) -> None:
    """Reject a trigger that names an unknown version or list, since it would never fire."""
    settings = project.settings
    for index, trigger in enumerate(settings.triggers):
        for key, known in (("version", [*settings.versions]), ("list", [*settings.lists, *settings.pools])):
            if getattr(trigger, key) not in (None, *known):
                raise project.error(
                    ("triggers", index, key), f"there is no such {key}. Choose from: {', '.join(known)}."
                )


def _explain(error: ErrorDetails, source: Any) -> tuple[Keys, str]:
    keys, kind = error["loc"], error["type"]
    if kind == "extra_forbidden" and error["input"] is None and (before := _key_before(source, keys)):
        return (*keys[:-1], before), (
            "inside { }, a comma ends the value, and what follows is read as a key. "
            'Put the text in quotes, or write several values as a list: ["one", "two"].'
        )
    if kind == "extra_forbidden":
        return keys, _unknown_key(keys)
    if kind == "missing":
        return keys[:-1], f"`{keys[-1]}` is missing. Add it."
    if kind in ("model_type", "dict_type"):
        return keys, "expected `key: value` lines here. Check the indentation and the space after each colon."
    if kind == "string_type":
        keys = keys[:-1] if keys[-1] == "str" else keys
        return keys, "expected text. If it has a colon and a space in it, put it in quotes."
    if kind.startswith("date"):
        return keys, "expected a date written as 2027-02-04."
    if kind == "value_error":
        return keys, error["msg"].removeprefix("Value error, ") + "."
    return keys, error["msg"].replace("Input should", "it should") + "."


def _key_before(source: Any, keys: Keys) -> str | None:
    """The key before the last of these, if it is on the same line."""
    try:
        for key in keys[:-1]:
            source = source[key]
        names = list(source)
        before: str = names[names.index(keys[-1]) - 1]
        return before if keys[-1] != names[0] and source.lines[before] == source.lines[keys[-1]] else None
    except (AttributeError, LookupError, TypeError, ValueError):
        return None


def _unknown_key(keys: Keys) -> str:
    key, section = str(keys[-1]), _section_at(keys[:-1])
    for where, other in _SECTIONS.items():
        if key in other.model_fields:
            return f"`{key}` does not belong here; it goes {where}. Check the indentation."
    known = [each.alias or name for name, each in section.model_fields.items()]
    if guess := closest(key, known):
        return f"unknown key `{key}`. Did you mean `{guess}`?"
    return f"unknown key `{key}`. Remove it, or use one of: {', '.join(known)}."


def _section_at(keys: Keys) -> type[Section]:
    kind: Any = Settings
    for key in keys:
        is_section = isinstance(kind, type) and issubclass(kind, Section)
        kind = kind.model_fields[key].annotation if is_section else get_args(kind)[get_origin(kind) is dict]
        while get_origin(kind) not in (None, dict, tuple):  # Optional, or annotated.
            kind = get_args(kind)[0]
    return cast(type[Section], kind)


def _place(file: Path | None, source: Any, keys: Keys) -> str:
    line = None
    if keys[:2] == ("judge", 0) and not isinstance(source.get("judge"), list):
        keys = ("judge", *keys[2:])  # One judge is read as a list of one.
    for key in keys:
        if key not in getattr(source, "lines", ()):
            break
        line, source = source.lines[key], source[key]
    place = f"{file or 'The project'}{f', line {line}' if line else ''}"
    return f"{place} ({'.'.join(map(str, keys))})" if keys else place
