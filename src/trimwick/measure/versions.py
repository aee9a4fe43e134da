"""A version's model and its identity: everything that can change a reply, and nothing else."""

from dataclasses import dataclass
from typing import Any

from trimwick.core.keys import content_key
from trimwick.core.plugins import build_model
from trimwick.core.project import Project, Setup
from trimwick.core.protocols import Model
from trimwick.core.redact import public_url
from trimwick.core.settings import Version
from trimwick.store import runs
from trimwick.store.database import Database

_NO_PART_OF_IDENTITY = {"api_key_env", "timeout", "retries", "device", "batch_size"}


@dataclass(frozen=True)
class Assistant:
    """A version of the project, ready to be asked."""

    name: str
    version: Version
    model: Model
    system: str | None

    @classmethod
    def of(cls, project: Project, name: str) -> "Assistant":
        setup = Setup(project, ("versions", name), project.settings.versions[name])
        return cls(name, setup.version, build_model(setup), setup.system_prompt())

    @property
    def settings(self) -> dict[str, Any]:
        version = self.version
        spelt_out = {
            # Function objects from one factory can look alike, so their names tell them apart.
            "model": f"{version.kind}:{self.name if callable(version.model) else version.target}",
            "base_url": version.base_url and public_url(version.base_url),
            "system": self.system,
        }
        plain = version.model_dump(exclude={*_NO_PART_OF_IDENTITY, *spelt_out, "system_file"})
        # Unset settings are left out, so that a release that adds one changes no identity.
        return {name: value for name, value in (plain | spelt_out).items() if value is not None}

    @property
    def settings_key(self) -> str:
        return content_key(self.settings)

    def key(self, database: Database) -> str:
        """Where the weights or source are not on this machine, the identity is the one that last ran."""
        fingerprint = self.model.fingerprint()
        last = runs.latest_key(database, self.settings_key) if fingerprint is None else None
        return last or content_key(self.settings_key, fingerprint)
