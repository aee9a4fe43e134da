"""Defines what a model or judge plugin is given when it is built."""

import os
import re
import subprocess
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from trimwick.config.credentials import Credentials, is_in_any
from trimwick.config.project import Keys, Project
from trimwick.config.secrets import SECRET_BLANK, read_secret
from trimwick.config.settings import JudgeSettings
from trimwick.config.version import HOW_IT_IS_ASKED, NO_PART_OF_IDENTITY, SAMPLING, Version, normal_url
from trimwick.core.errors import ModelError, TrimwickError
from trimwick.core.failures import echoes, leave_out_quotes
from trimwick.core.textfile import read_text

_FOR_ANY_MODEL = {"model", "revision", "system", "system_file", *SAMPLING, *HOW_IT_IS_ASKED}
_SECONDS_FOR_A_KEY = 60


@dataclass(frozen=True)
class Setup:
    """What a model is built from: its settings, with access to its API key, system prompt and errors."""

    project: Project
    keys: Keys
    """The path to its settings in the project file, such as `("versions", "v1")`."""
    settings: Version
    more_secrets: Callable[[], Sequence[str] | None] = field(default=tuple, repr=False, compare=False)
    """Gives what is protected beside the project's secrets, such as a row's `fact`; None if any of it is sealed."""
    _key: str = field(default="", repr=False)
    _certificates: str = field(default="", repr=False)
    _cookie_key: str = field(default="", repr=False)
    _has_records: bool = False

    @property
    def has_records(self) -> bool:
        """Whether a secret is a table, so that what may be said depends on who is asking."""
        secrets = self.project.settings.secrets.values()
        return self._has_records or any(each.table for each in secrets)

    def portable(self) -> Self:
        """Return a copy for a remote worker, with these settings, their prompt and their key, and no others."""
        inline = {"system": self.system_prompt(), "system_file": None} if self.settings.system_file else {}
        key = self.api_key()
        keys = Credentials.of(self.settings, key).keys
        # Any cookie of an app could turn out to hold a secret, so its worker has to know them all.
        is_app = self.settings.kind == "http"
        words = self.protected() if keys or is_app else ()
        shared = None if words is None else [each for each in words if is_app or is_in_any(each, keys)]
        return replace(
            self,
            project=self.project.outline(),
            settings=self.settings.model_copy(update=inline),
            more_secrets=partial(copy, shared),  # A lambda could not be pickled.
            _key=key,
            _certificates=self.certificates(),
            _cookie_key=self.cookie_key(),
            _has_records=self.has_records,
        )

    def protected(self) -> Sequence[str] | None:
        """Return the secrets' words, which redacting a key from a reply must leave. None if some are sealed."""
        more = self.more_secrets()
        if more is None or any(each.sealed for each in self.project.settings.secrets.values()):
            return None
        return [*self._open_secrets, *more]

    def hide_echoes(self, error: ModelError) -> None:
        """Drop an endpoint's words from an error if they echo a secret or the prompt, since errors are logged."""
        prompt = self.system_prompt() or ""
        for name in self.project.settings.secrets.keys() & SECRET_BLANK.findall(prompt):
            prompt += "".join(f"\n{each.text}" for each in read_secret(self.project, name).documents)
        if echoes(str(error), self._open_secrets, prompt):
            leave_out_quotes(error, self.settings.kind)

    @property
    def _open_secrets(self) -> list[str]:
        secrets = self.project.settings.secrets.values()
        return [text for each in secrets if not each.sealed for text in (*each.terms, *each.claims)]

    def api_key(self, *, renew: bool = False) -> str:
        """Return the API key. `renew` reads it from its source again, even on a worker that was given one."""
        variable = self.settings.api_key_env
        if self._key and not renew:
            return self._key
        if self.settings.api_key_command:
            return self._key_from(self.settings.api_key_command)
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

    def _key_from(self, command: str) -> str:
        """Run `api_key_command`. Nothing that it prints goes in an error, since that could be the key."""
        try:
            done = subprocess.run(
                command,
                shell=True,
                cwd=self.project.folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS_FOR_A_KEY,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            problem = f"it did not finish ({type(error).__name__})"
        else:
            key = done.stdout.decode(errors="replace").strip()
            if not done.returncode and key and key.isascii() and key.isprintable():
                return key
            problem = f"it exited with {done.returncode}" if done.returncode else "it did not print one line"
        raise self.error("api_key_command", f"{problem}. Check that it prints the key, and nothing else.")

    def certificates(self) -> str:
        """The text of `ca_file`."""
        if self._certificates or self.settings.ca_file is None:
            return self._certificates
        text = self.project.path(self.settings.ca_file, *self.keys, "ca_file").read_text("ascii", "ignore")
        if "-----BEGIN" not in text:
            raise self.error("ca_file", "it holds no certificate. Name a file in PEM format.")
        return text

    def cookie_key(self) -> str:
        """Return the key that encrypts an app's cookies between turns. It is never stored, so they end with the run."""
        return self._cookie_key or _key_of_this_process()

    def place(self, *settings: str) -> str:
        return self.project.place(*self.keys, *settings)

    def error(self, setting: str, problem: str) -> TrimwickError:
        return self.project.error((*self.keys, setting), problem)

    def system_prompt(self) -> str | None:
        if self.settings.system_file is None:
            return self.settings.system
        return read_text(self.project.path(self.settings.system_file, *self.keys, "system_file")).strip()

    def identity(self) -> dict[str, Any]:
        """Return the settings that can change a reply. They can hold credentials, so only their hash is stored."""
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
    """What a judge is built from."""

    settings: JudgeSettings

    def identity(self) -> dict[str, Any]:
        """Return the settings that can change a verdict. Which account pays for it is not one of them."""
        settings = super().identity()
        return {name: settings[name] for name in settings if name not in ("api_key_env", "api_key_command")}

    def allow_options(self, *options: str) -> None:
        """Refuse every setting but these, for a judge that has no model of its own."""
        if others := self.settings.model_fields_set - {"use", *options}:
            raise self.error(min(others), f"the {self.settings.name} judge has no such setting. Remove it.")

    def own_file(self, example: str) -> Path:
        """Return the file of a judge that is named as `NAME:FILE`."""
        if not self.settings.file:
            raise self.project.error(self.keys, f"name its file, as in `{self.settings.name}:{example}`.")
        return self.project.path(Path(self.settings.file), *self.keys)


@cache
def _key_of_this_process() -> str:
    from pyrage import x25519

    return str(x25519.Identity.generate())
