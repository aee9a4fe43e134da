"""Sets one entry of a project file, and leaves every other line, comment and quote as it was.

The file is edited as text, because a round-trip YAML library indents and respells lines that were not changed.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from trimwick.config.project import Project, load_project, make_project
from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import read_text, replacing

_TRAILING_COMMENTS = re.compile(r"(?<=\n)(?:(?:#.*|[ \t]*)\n)*[ \t]*\Z")
_COMMENT = re.compile(r"(?<=\s)#.*")
_TRAILING_SPACE = re.compile(r"(?:\n[ \t]*#.*|\s)*\Z")


def add_version(project: Project, name: str, settings: Mapping[str, Any]) -> Project:
    """Add a version to the project file, and return the reloaded project."""
    return set_entry(project, ("versions", name), dict(settings))


def set_entry(project: Project, keys: Sequence[str], value: Any, *, dry_run: bool = False) -> Project:
    """Set the value at the path `keys` in the project file, and return the reloaded project.

    With `dry_run`, the file is left alone, but any error that the edit would cause is raised.
    """
    current = load_project(project.file) if project.file else project
    expected = make_project(_with_value(current.source, keys, value), project.folder)
    if project.file is None:
        return expected
    file = project.file.resolve()
    text = read_text(file).removesuffix("\n") + "\n"
    edited = _edited(text, yaml.compose(text, Loader=yaml.BaseLoader), keys, value)
    line_ending, trial = "\r\n" if b"\r" in file.read_bytes() else "\n", file.with_name(f".{file.name}.trial")
    with replacing(trial if dry_run else file) as draft:
        draft.write_text(edited, encoding="utf-8", newline=line_ending)
        draft.chmod(file.stat().st_mode)
        if not _reads_as(draft, expected):
            raise TrimwickError(
                f"{project.file}: its layout or aliases keep trimwick from editing it. Put this under "
                f"`{'.'.join(keys[:-1])}`:\n{_dump({keys[-1]: value}, flow=False)}"
            )
    trial.unlink(missing_ok=True)
    return load_project(project.file)


def _reads_as(file: Path, expected: Project) -> bool:
    try:
        return load_project(file).settings == expected.settings
    except TrimwickError:
        return False


def _with_value(source: Any, keys: Sequence[str], value: Any) -> Any:
    source = source or {}
    return {**source, keys[0]: _with_value(source.get(keys[0]), keys[1:], value)} if keys else value


def _edited(text: str, node: Any, keys: Sequence[str], value: Any) -> str:
    if not isinstance(node, yaml.MappingNode) or not node.value:
        return text
    key, child = next(((key, child) for key, child in node.value if key.value == keys[0]), (None, None))
    if len(keys) > 1 and isinstance(child, yaml.MappingNode) and child.value:
        return _edited(text, child, keys[1:], value)
    entry = _with_value({}, keys, value)
    inline = _dump(entry, flow=True).strip()[1:-1]
    if key and child:
        end = len(_TRAILING_SPACE.sub("", text[: child.end_mark.index], count=1))
        start, indent = key.start_mark.index, " " * key.start_mark.column
        # Comments on the vault's readers move above the entry. Others go, as a secret's could give it away.
        comments = (
            []
            if node.flow_style or keys[0] not in ("vault", "readers")
            else _COMMENT.findall(text[start:end])
        )
        kept = "".join(f"{comment}\n{indent}" for comment in comments)
        return f"{text[:start]}{kept}{inline}{text[end:]}"
    if node.flow_style:
        at = node.value[-1][1].end_mark.index
        return f"{text[:at]}, {inline}{text[at:]}"
    # What stands between the last entry and the next section belongs to that section.
    head = _TRAILING_COMMENTS.sub("", text[: node.end_mark.index])
    indent = " " * node.value[0][0].start_mark.column
    return (
        head
        + "".join(indent * (line != "\n") + line for line in _dump(entry, flow=False).splitlines(True))
        + text[len(head) :]
    )


class _Dumper(yaml.SafeDumper):
    """Writes a text of several lines, such as a prompt, as a block that a person can read and edit."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        is_block = "\n" in value and value == value.strip() and value.replace("\n", "").isprintable()
        return super().represent_scalar(tag, value, "|" if is_block else style)


def _dump(entry: dict[str, Any], *, flow: bool) -> str:
    dumper = yaml.SafeDumper if flow else _Dumper
    return yaml.dump(
        entry, Dumper=dumper, default_flow_style=flow, sort_keys=False, allow_unicode=True, width=2**20
    )
