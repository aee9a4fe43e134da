"""Writes docs/cli.md from the commands themselves: python -m trimwick.cli.reference"""

import inspect
from collections.abc import Iterator

import click

from trimwick.cli.guide import JOBS
from trimwick.cli.main import main

_COMMON = ("--project", "--json")
_OPENING = """# Commands

This page is generated from the code, by `make docs`. Commands work on `trimwick.yaml` in the current folder, or on
`--project PATH`. With `--json`, standard output is one JSON document. Notes and the next step go to standard error.
"""


def walk(command: click.Command, path: str) -> Iterator[tuple[str, click.Command]]:
    """Every command that can be run, with the words that name it."""
    if not isinstance(command, click.Group) or command.invoke_without_command:
        yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            if inner := command.get_command(context, name):
                yield from walk(inner, f"{path} {name}")


def reference() -> str:
    parts = [_OPENING]
    for job, names in JOBS.items():
        parts.append(f"## {job}\n")
        parts += [_section(*each) for name in names for each in walk(main.commands[name], name)]
    return "\n".join(parts)


def _section(path: str, command: click.Command) -> str:
    context = click.Context(command, info_name=path)
    arguments = (each.make_metavar(context) for each in command.params if isinstance(each, click.Argument))
    records = (each.get_help_record(context) for each in command.params if each.opts[0] not in _COMMON)
    cells = ((usage, " ".join(words.split())) for usage, words in filter(None, records))
    rows = ["| `{}` | {} |".format(*(cell.replace("|", "\\|") for cell in row)) for row in cells]
    lines = [f"### `{' '.join((path, *arguments))}`\n", inspect.cleandoc(command.help or "") + "\n"]
    lines += ["| Option | |\n|---|---|\n" + "\n".join(rows) + "\n"] * bool(rows)
    return "\n".join([*lines, f"```sh\n{(command.epilog or '').removeprefix('Example: ')}\n```\n"])


if __name__ == "__main__":
    print(reference(), end="")
