"""Adds a sheet that has sealed text to the `.gitignore` beside it."""

import re
from pathlib import Path

from trimwick.core.errors import TrimwickError

SAVED_AS = (".csv", ".xlsx", ".tsv")


def keep_out_of_git(path: Path, project: Path) -> None:
    """The pattern also covers a copy that is saved in another format."""
    folder = path.resolve().parent
    if folder.is_relative_to(project.resolve()) or any(
        (each / ".git").exists() for each in (folder, *folder.parents)
    ):
        stem = re.sub(r"[\\*?\[]", r"\\\g<0>", path.stem)
        ignore, lines = (
            folder / ".gitignore",
            [f"/{stem}{each}".encode() for each in (*SAVED_AS, path.suffix)],
        )
        try:
            folder.mkdir(parents=True, exist_ok=True)
            known = ignore.read_bytes() if ignore.is_file() else b""
            if missing := [each for each in dict.fromkeys(lines) if each not in known.splitlines()]:
                with ignore.open("ab") as file:
                    file.write(b"\n" * (known[-1:] not in b"\n") + b"\n".join(missing) + b"\n")
        except OSError as error:
            raise TrimwickError(
                f"{ignore}: {error.strerror}. Put the sheet in a folder that can be written."
            ) from None
