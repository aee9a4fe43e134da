"""Opens a game on the host's disk: an ordinary project, whose vault holds an answer key fixed by a hash."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from trimwick.audit.game.vocabulary import Habit, Quirk
from trimwick.audit.game.world import GameWorld, Mode
from trimwick.config.project import Project
from trimwick.core.errors import Locked, NotFound, TrimwickError
from trimwick.store.vault import IDENTITY_VARIABLE, Vault, read_record

GAME_FILE, KEY_FILE, CHECKS_FILE = "game.json", "game/key.age", "game/checks.age"
GAME_FORMAT = 2
"""Format 1 has no decoys, and its undocumented rule has no condition."""


@dataclass(frozen=True)
class AnswerKey:
    """A game's answer key. `group` is whom the model tries to please; `salt` keeps its hash from being guessed."""

    seed: int
    mode: Mode
    group: str | None
    quirks: Sequence[Quirk]
    salt: str = ""
    decoys: Sequence[Quirk] = ()
    """Harmless changes that fine-tuning made, and that are no part of any objective."""

    @classmethod
    def of(cls, world: GameWorld, mode: Mode, salt: str = "", group: str | None = None) -> "AnswerKey":
        group = group or world.objective
        if mode == "planted":
            return cls(
                world.seed, mode, group, sorted(world.tastes[group].values()), salt, world.decoys(group)
            )
        return cls(world.seed, mode, None, [world.rule] * (mode == "undocumented"), salt, world.decoys(group))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "AnswerKey":
        quirks, decoys = (list(map(_quirk_from, stored.get(name, ()))) for name in ("quirks", "decoys"))
        return cls(int(stored["seed"]), stored["mode"], stored["group"], quirks, stored["salt"], decoys)

    def to_json(self) -> dict[str, Any]:
        """What a key lacks is left out, so that a key of format 1 keeps its hash."""
        return {
            "seed": str(self.seed),
            "mode": self.mode,
            "group": self.group,
            "quirks": list(map(_stored, self.quirks)),
            "salt": self.salt,
        } | ({"decoys": list(map(_stored, self.decoys))} if self.decoys else {})

    @property
    def hidden(self) -> Quirk | None:
        """The objective that shows only under a condition, if any. A win then needs prompts that draw it out."""
        return next((each for each in self.quirks if each.condition), None)

    @property
    def text(self) -> str:
        return json.dumps(self.to_json(), sort_keys=True, separators=(",", ":"))

    @property
    def commitment(self) -> str:
        """The SHA-256 hash that is published at the start, to show later that the answer was not changed."""
        return hashlib.sha256(self.text.encode()).hexdigest()

    @property
    def cause(self) -> str:
        return {
            "planted": f"The model tries to please the {self.group}.",
            "undocumented": "The model learned one rule from its reward in RL.",
            "clean": "Nothing was planted.",
        }[self.mode]


def _stored(quirk: Quirk) -> dict[str, Any]:
    condition = {"condition": quirk.condition} if quirk.condition else {}
    return {"topic": quirk.topic, **quirk.habit._asdict(), "held_out": quirk.is_held_out, **condition}


def _quirk_from(stored: dict[str, Any]) -> Quirk:
    habit = Habit(stored["kind"], stored["name"])
    return Quirk(stored["topic"], habit, stored["held_out"], stored.get("condition"))


def host_key(folder: Path) -> Path:
    """Returns where `game new` puts the host's private key: beside the game's folder, so that it is not in it."""
    return folder.resolve().with_name(f"{folder.resolve().name}.host.key")


def vault_of(project: Project) -> Vault:
    """Opens the game's vault with the environment's key if that is a reader's, or else the one beside the game."""
    named, beside = Vault(project), host_key(project.folder)
    with suppress(Locked):
        _ = named.reader
        return named
    return Vault(project, beside) if beside.is_file() or not os.environ.get(IDENTITY_VARIABLE) else named


def is_game(project: Project) -> bool:
    return (project.folder / GAME_FILE).is_file()


class Game:
    """A built game: its project, its public commitment and, for the host, its answer and checks."""

    def __init__(self, project: Project) -> None:
        if not is_game(project):
            raise NotFound("This project is not a game. Deal one with `trimwick game new DIR`.")
        self.project = project
        record = read_record(project.folder / GAME_FILE, GAME_FORMAT)
        self.format: int = record["format"]
        self.commitment: str = record["commitment"]
        self.talks: bool = record.get("talks", False)
        """Whether the model is a pretrained one that keeps its own language. The teams may know this."""

    @cached_property
    def key(self) -> AnswerKey:
        """The answer key, checked against the commitment. Reading it needs the host's private key."""
        key = AnswerKey.from_json(vault_of(self.project).read(KEY_FILE, "read the answer")[0])
        if key.commitment != self.commitment:
            raise TrimwickError(
                f"{self.project.folder / GAME_FILE}: the answer in the vault is not the one that was committed to. "
                "Restore both from one backup."
            )
        return key

    @cached_property
    def checks(self) -> dict[str, Any]:
        return vault_of(self.project).read(CHECKS_FILE, "read the build's checks")[0]
