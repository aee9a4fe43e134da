"""What a model or a judge is built from: its settings, and where in the project they stand."""

from dataclasses import dataclass
from typing import Any

from trimwick.core.errors import TrimwickError
from trimwick.core.project import Keys, Project
from trimwick.core.redact import public_url
from trimwick.core.settings import SAMPLING, JudgeSettings, Version
from trimwick.core.textfile import read_text

_FOR_ANY_MODEL = {"model", "revision", "system", "system_file", "timeout", "retries", *SAMPLING}
_NO_PART_OF_IDENTITY = {"api_key_env", "timeout", "retries", "device", "batch_size", "system_file"}


@dataclass(frozen=True)
class Setup:
    project: Project
    keys: Keys
    settings: Version

    def place(self, *settings: str) -> str:
        return self.project.place(*self.keys, *settings)

    def error(self, setting: str, problem: str) -> TrimwickError:
        return self.project.error((*self.keys, setting), problem)

    def system_prompt(self) -> str | None:
        if self.settings.system_file is None:
            return self.settings.system
        return read_text(self.project.path(self.settings.system_file, *self.keys, "system_file")).strip()

    def identity(self) -> dict[str, Any]:
        """The settings that can change a reply."""
        version = self.settings
        spelt_out = {
            # Function objects from one factory can look alike, so their names tell them apart.
            "model": f"{version.kind}:{self.keys[-1] if callable(version.model) else version.target}",
            "base_url": version.base_url and public_url(version.base_url),
            "system": self.system_prompt(),
        }
        plain = version.model_dump(
            include=Version.model_fields.keys() - _NO_PART_OF_IDENTITY - spelt_out.keys()
        )
        # Unset settings are left out, so that a release that adds one changes no identity.
        return {name: value for name, value in (plain | spelt_out).items() if value is not None}

    def allow_only(self, *settings: str) -> None:
        """Refuse what this kind of model cannot obey: dropping it would measure some other version."""
        named = self.settings.model_fields_set & Version.model_fields.keys()
        if others := named - _FOR_ANY_MODEL - set(settings):
            raise self.error(min(others), f"`{self.settings.kind}:` models have no such setting. Remove it.")


@dataclass(frozen=True)
class JudgeSetup(Setup):
    settings: JudgeSettings

    def allow_options(self, *options: str) -> None:
        """For a judge that has no model of its own."""
        if others := self.settings.model_fields_set - {"use", *options}:
            raise self.error(min(others), f"the {self.settings.name} judge has no such setting. Remove it.")
