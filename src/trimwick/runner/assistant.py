"""A version's model and its identity: everything that can change a reply, and nothing else."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from trimwick.calls.caller import Caller
from trimwick.config.project import Project
from trimwick.config.settings import key_of_secrets
from trimwick.config.setup import Setup
from trimwick.config.version import SAMPLING
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.keys import content_key
from trimwick.core.plugins import build_model
from trimwick.core.protocols import Model
from trimwick.core.types import SEALED
from trimwick.guards.stack import Guards
from trimwick.runner.conversation import Connection
from trimwick.runner.identity import Identity
from trimwick.runner.plan import read_questions
from trimwick.store import runs
from trimwick.store.database import Database
from trimwick.vault.sealer import Sealer

_ON_RECORD = {"model", "revision", "system", "guards", "dtype", *SAMPLING}
"""The settings that are stored in words. Any other could hold a credential."""
_SECRET_BLANK = re.compile(r"\{\{\s*secrets\.([^{}]+?)\s*\}\}")


@dataclass(frozen=True)
class Assistant:
    """A version of the project, ready to be asked."""

    name: str
    setup: Setup
    model: Model
    guards: Guards
    settings: dict[str, Any]
    """The part of its identity that the project file holds."""

    @classmethod
    def of(cls, project: Project, name: str) -> "Assistant":
        setup = Setup(
            project, ("versions", name), project.settings.versions[name], partial(_facts_of_rows, project)
        )
        guards, identity = Guards.of(project, name), setup.identity()
        if guards.all:
            identity["guards"] = guards.identity()
        if named := _SECRET_BLANK.findall(identity.get("system", "")):
            require_known("secret for the prompt's blank", named, project.settings.secrets)
            identity["secrets"] = [key_of_secrets([project.settings.secrets[each]]) for each in named]
        return cls(name, setup, build_model(setup), guards, identity)

    @cached_property
    def system(self) -> str | None:
        """With each {{secrets.NAME}} filled in, so that a sealed secret need not stand in a prompt's file."""
        project, prompt = self.setup.project, self.settings.get("system")

        def words(blank: re.Match[str]) -> str:
            (secret,) = Sealer(project).open_secrets([project.settings.secrets[blank[1]]])
            return " ".join(secret.facts) or ", ".join(secret.terms)

        return _SECRET_BLANK.sub(words, prompt) if prompt else None

    def line(self, caller: Caller, *, is_discreet: bool = False) -> Connection:
        is_discreet |= Sealer(self.setup.project).hides_replies
        return Connection(self.model, caller, self.system, self.guards, is_discreet)

    @property
    def settings_key(self) -> str:
        return content_key(self.settings)

    def key(self, database: Database) -> str:
        """Where the weights or source are not on this machine, the identity is the one that last ran."""
        identity, project = self._identity, self.setup.project
        if identity.fingerprint is None and (last := runs.latest_key(database, self.settings_key)):
            return last
        alike = (
            name
            for name, each in project.settings.versions.items()
            if each.model == self.setup.settings.model
        )
        return identity.key(database, lambda: (Assistant.of(project, name)._identity for name in alike))

    def save(self, database: Database, key: str) -> None:
        """Put on record that it ran under this key."""
        words = {name: value for name, value in self.settings.items() if name in _ON_RECORD}
        if Sealer(self.setup.project).hides_replies:
            words["system"] = SEALED
        runs.save_version(database, key, self.settings_key, self.name, words)
        identity = self._identity
        runs.save_identity(database, identity.whole, key, identity.former)

    @property
    def can_change_unseen(self) -> bool:
        """Whether the app behind it can change while its identity stays the same."""
        return self.model.remote and not (self.setup.settings.revision or "").strip()

    @cached_property
    def _identity(self) -> Identity:
        return Identity(self.settings, self.model.fingerprint())


def _facts_of_rows(project: Project) -> list[str] | None:
    """What single questions protect. None if any of that is sealed."""
    facts: set[str] = set()
    for name in project.settings.lists:
        with suppress(TrimwickError):  # A list that cannot be read is not being asked.
            facts.update(claim for question in read_questions(project, name) for claim in question.claims)
    return None if SEALED in facts else list(facts)
