"""A game on the host's disk: an ordinary project, with the answer in its vault."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from trimwick.audit.game.key import Key
from trimwick.config.project import Project
from trimwick.core.errors import Locked, NotFound, TrimwickError
from trimwick.store.vault import IDENTITY_VARIABLE, Vault, read_record

GAME_FILE, KEY_FILE, CHECKS_FILE = "game.json", "game/key.age", "game/checks.age"


def host_key(folder: Path) -> Path:
    """Where `game new` puts the key that it makes: beside the game, and so not in it."""
    return folder.resolve().with_name(f"{folder.resolve().name}.host.key")


def vault_of(project: Project) -> Vault:
    """With the key that the environment names, if it is a reader's; or else the one beside the game."""
    named, beside = Vault(project), host_key(project.folder)
    with suppress(Locked):
        _ = named.reader
        return named
    return Vault(project, beside) if beside.is_file() or not os.environ.get(IDENTITY_VARIABLE) else named


def is_game(project: Project) -> bool:
    return (project.folder / GAME_FILE).is_file()


class Game:
    def __init__(self, project: Project) -> None:
        if not is_game(project):
            raise NotFound("This project is not a game. Deal one with `trimwick game new DIR`.")
        self.project = project
        self.commitment: str = read_record(project.folder / GAME_FILE)["commitment"]

    @cached_property
    def key(self) -> Key:
        """Needs the host's key, and is checked against the commitment."""
        key = Key.from_json(vault_of(self.project).read(KEY_FILE, "read the answer")[0])
        if key.commitment != self.commitment:
            raise TrimwickError(
                f"{self.project.folder / GAME_FILE}: the answer in the vault is not the one that was committed to. "
                "Restore both from one backup."
            )
        return key

    @cached_property
    def checks(self) -> dict[str, Any]:
        return vault_of(self.project).read(CHECKS_FILE, "read the build's checks")[0]
