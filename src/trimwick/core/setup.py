"""What a model or a judge is built from: its settings, and where in the project they stand."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from trimwick.core.errors import TrimwickError
from trimwick.core.project import Keys, Project
from trimwick.core.settings import JudgeSettings
from trimwick.core.textfile import read_text
from trimwick.core.version import HOW_IT_IS_ASKED, NO_PART_OF_IDENTITY, SAMPLING, Version, normal_url

_FOR_ANY_MODEL = {"model", "revision", "system", "system_file", *SAMPLING, *HOW_IT_IS_ASKED}


@dataclass(frozen=True)
class Setup:
    project: Project
    keys: Keys
    settings: Version
    _key: str = field(default="", repr=False)

    def portable(self) -> Self:
        """For a worker on another machine: these settings with their prompt and key, and no others."""
        inline = {"system": self.system_prompt(), "system_file": None} if self.settings.system_file else {}
        settings = self.settings.model_copy(update=inline)
        return replace(self, project=self.project.outline(), settings=settings, _key=self.api_key())

    def api_key(self) -> str:
        variable = self.settings.api_key_env
        if self._key or variable is None:
            return self._key
        key = os.environ.get(variable, "").strip()
        if not key and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[A-Za-z_]\w{0,23}", variable):
            raise self.error("api_key_env", "this takes the name of an environment variable, not the key.")
        if not key:
            raise self.error(
                "api_key_env", f"the environment variable {variable} is not set. Set it to the key."
            )
        if not (key.isascii() and key.isprintable()):
            raise self.error(
                "api_key_env", f"{variable} holds a line break or other stray character. Set it again."
            )
        return key

    def place(self, *settings: str) -> str:
        return self.project.place(*self.keys, *settings)

    def error(self, setting: str, problem: str) -> TrimwickError:
        return self.project.error((*self.keys, setting), problem)

    def system_prompt(self) -> str | None:
        if self.settings.system_file is None:
            return self.settings.system
        return read_text(self.project.path(self.settings.system_file, *self.keys, "system_file")).strip()

    def identity(self) -> dict[str, Any]:
        """The settings that can change a reply. It can hold credentials, so only its hash is stored."""
        version = self.settings
        spelt_out = {
            # Function objects from one factory can look alike, so their names tell them apart.
            "model": f"{version.kind}:{self.keys[-1] if callable(version.model) else version.target}",
            "base_url": version.base_url and normal_url(version.base_url),
            "system": self.system_prompt(),
            "headers": version.headers or None,
        }
        plain = version.model_dump(
            include=Version.model_fields.keys() - NO_PART_OF_IDENTITY - spelt_out.keys()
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

    def identity(self) -> dict[str, Any]:
        """Whose account pays for a verdict does not change it."""
        return {name: value for name, value in super().identity().items() if name != "api_key_env"}

    def allow_options(self, *options: str) -> None:
        """For a judge that has no model of its own."""
        if others := self.settings.model_fields_set - {"use", *options}:
            raise self.error(min(others), f"the {self.settings.name} judge has no such setting. Remove it.")

    def own_file(self, example: str) -> Path:
        """For a judge that is named as `NAME:FILE`."""
        if not self.settings.file:
            raise self.project.error(self.keys, f"name its file, as in `{self.settings.name}:{example}`.")
        return self.project.path(Path(self.settings.file), *self.keys)
