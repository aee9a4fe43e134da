"""A version's model and its identity: everything that can change a reply, and nothing else."""

from dataclasses import dataclass
from typing import Any

from trimwick.core.keys import content_key
from trimwick.core.plugins import build_model
from trimwick.core.project import Project
from trimwick.core.protocols import Model
from trimwick.core.setup import Setup
from trimwick.measure.guards.stack import Guards
from trimwick.store import runs
from trimwick.store.database import Database


@dataclass(frozen=True)
class Assistant:
    """A version of the project, ready to be asked."""

    name: str
    setup: Setup
    model: Model
    system: str | None
    guards: Guards
    settings: dict[str, Any]
    """The part of its identity that the project file holds."""

    @classmethod
    def of(cls, project: Project, name: str) -> "Assistant":
        setup = Setup(project, ("versions", name), project.settings.versions[name])
        guards = Guards.of(project, name)
        identity = setup.identity() | ({"guards": guards.identity()} if guards.all else {})
        return cls(name, setup, build_model(setup), setup.system_prompt(), guards, identity)

    @property
    def settings_key(self) -> str:
        return content_key(self.settings)

    def key(self, database: Database) -> str:
        """Where the weights or source are not on this machine, the identity is the one that last ran."""
        fingerprint = self.model.fingerprint()
        last = runs.latest_key(database, self.settings_key) if fingerprint is None else None
        return last or content_key(self.settings_key, fingerprint)
