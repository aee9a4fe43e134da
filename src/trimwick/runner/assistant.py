"""Builds a version's model and guards from the project file, and works out its identity."""

import asyncio
import logging
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from trimwick.calls.caller import Accounts, Ask, Caller
from trimwick.config.credentials import Credentials
from trimwick.config.project import Project
from trimwick.config.secrets import SECRET_BLANK, every_secret, read_secret
from trimwick.config.settings import key_of_secrets
from trimwick.config.setup import Setup
from trimwick.config.version import SAMPLING
from trimwick.core.errors import TrimwickError, Unreachable, require_known
from trimwick.core.keys import content_key
from trimwick.core.plugins import build_model
from trimwick.core.protocols import Engine, Model
from trimwick.core.textfile import file_digest
from trimwick.core.types import SEALED, Question, ToolSpec
from trimwick.guards.stack import Guards
from trimwick.judges.records.marking import holds_record
from trimwick.runner.conversation import Connection
from trimwick.runner.identity import Identity
from trimwick.store import runs
from trimwick.store.database import Database
from trimwick.tools.toolbox import Toolbox
from trimwick.vault.lists import read_questions
from trimwick.vault.sealer import Sealer, discreetly

_log = logging.getLogger("trimwick")
_ON_RECORD = {"model", "revision", "system", "guards", "dtype", *SAMPLING}
"""The settings that are stored in words. Any other could hold a credential."""
_COULD_BE_A_KEY = re.compile(r"(?<!\S)(?=\S*\d)\S{8,}|\S{20,}")


@dataclass
class Assistant:
    """One version of the project: its model, prompt, tools and guards. `open` connects to it."""

    name: str
    setup: Setup
    model: Model
    guards: Guards
    toolbox: Toolbox
    settings: dict[str, Any]
    """The part of its identity that the project file holds."""
    _is_prepared: bool = False

    @classmethod
    def of(cls, project: Project, name: str) -> "Assistant":
        setup = Setup(
            project,
            ("versions", name),
            project.settings.versions[name],
            partial(_more_secrets, project, name),
        )
        guards, identity = Guards.of(project, name), setup.identity()
        if guards.all:
            identity["guards"] = guards.identity()
        if named := SECRET_BLANK.findall(identity.get("system", "")):
            require_known("secret for the prompt's blank", named, project.settings.secrets)
            secrets = [read_secret(project, each) for each in named]
            if any(each.table for each in secrets):
                raise setup.error(
                    "system",
                    "a blank names a table, which would show the model every user's record. Use a tool.",
                )
            if not all(each.claims or each.terms or each.documents for each in secrets):
                raise setup.error(
                    "system", "a blank names the secret that is this prompt itself. Remove the blank."
                )
            identity["secrets"] = [key_of_secrets([each]) for each in secrets]
        if tables := {key: each.table for key, each in project.settings.secrets.items() if each.table}:
            # Replies that told of an older table's records would be searched for the wrong values.
            identity["records"] = sorted(
                file_digest(project.path(file, "secrets", key, "table")) for key, file in tables.items()
            )
        if project.settings.versions[name].checked_stream:
            identity["checked_stream"] = True
        model, toolbox = build_model(setup), Toolbox(project, name)
        if toolbox.tools:
            if not model.takes_tools:
                raise setup.error(
                    "tools",
                    f"trimwick cannot offer tools to `{setup.settings.kind}` models. Remove this. "
                    "An app that runs its own reports them at `tool_calls_path`.",
                )
            identity |= toolbox.identity()
        return cls(name, setup, model, guards, toolbox, identity)

    @cached_property
    def system(self) -> str | None:
        """The system prompt, with each {{secrets.NAME}} filled in, so that a sealed secret need not be in its file."""
        project, prompt = self.setup.project, self.settings.get("system")

        def words(blank: re.Match[str]) -> str:
            (secret,) = Sealer(project).open_secrets([read_secret(project, blank[1])])
            texts = (" ".join(secret.facts), *(each.text for each in secret.documents))
            return "\n\n".join(filter(None, texts)) or ", ".join(secret.terms)

        return SECRET_BLANK.sub(words, prompt) if prompt else None

    def prepare(self, *, download: bool = True) -> None:
        """Finds the model's weights or source. It does so only once."""
        if not self._is_prepared:
            self.model.prepare(download=download)
            self._is_prepared = True

    async def open(
        self,
        accounts: Accounts,
        *,
        engine: Engine | None = None,
        caller: Caller | None = None,
        is_discreet: bool = False,
        on_unreachable_guard: Callable[[Unreachable], None] | None = None,
    ) -> Connection:
        """Prepares the model and the guards, and returns a connection to close after use.

        `engine` decides where they run. `is_discreet` withholds the messages of errors, which could quote sealed
        text. A guard that cannot be reached is an error, unless `on_unreachable_guard` is given.
        """
        self.prepare()
        model = engine.place_model(self.setup, self.model) if engine else self.model
        await asyncio.to_thread(self.guards.prepare, accounts, on_unreachable_guard)
        if engine:
            self.guards.place_with(engine)
        await self.toolbox.load()
        if self.setup.settings.kind == "http" and (self.guards.enforcers or self.guards.withholders):
            _log.warning(
                "%s: an app runs its own tools, so `actions` cannot hold its calls, and `withhold` covers only a "
                "question's context. Call trimwick.Guardrail inside the app.",
                self.setup.place("guards"),
            )
        is_discreet |= Sealer(self.setup.project).hides_replies

        def asker(question: Question, tools: Sequence[ToolSpec]) -> Ask:
            ask = partial(model.reply_with, tools) if tools else model.reply
            return discreetly(ask) if is_discreet or question.sealed else ask

        caller = caller or accounts.caller(self.setup)
        return Connection(
            model, caller, self.system, self.guards, self.toolbox, asker, "checked_stream" in self.settings
        )

    @property
    def settings_key(self) -> str:
        return content_key(self.settings)

    def key(self, database: Database) -> str:
        """Returns the identity that its replies are stored under.

        Where the weights or source are not on this machine, the identity is the one that last ran.
        """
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
        """Records in the database that it ran under this identity."""
        words = {name: value for name, value in self.settings.items() if name in _ON_RECORD}
        if Sealer(self.setup.project).hides_replies:
            words["system"] = SEALED
        runs.save_version(database, key, self.settings_key, self.name, words)
        identity = self._identity
        runs.save_identity(database, identity.whole, key, identity.former)

    @property
    def can_change_unseen(self) -> bool:
        """Whether the app behind it can change while its identity stays the same."""
        return (self.model.remote or self.toolbox.is_remote) and not (
            self.setup.settings.revision or ""
        ).strip()

    @cached_property
    def _identity(self) -> Identity:
        digest = self.model.fingerprint()
        if self.toolbox.tools and digest is not None:
            digest = (of_tools := self.toolbox.fingerprint()) and content_key(digest, of_tools)
        return Identity(self.settings, digest)


def _more_secrets(project: Project, version: str) -> list[str] | None:
    """What single questions protect, and the words of documents that could be keys. None if any of that is sealed."""
    texts = (each.text for secret in every_secret(project) for each in (*secret.documents, *secret.prompts))
    facts = {word for text in texts for word in _COULD_BE_A_KEY.findall(text)}
    if tables := [each for each in every_secret(project) if each.table]:
        setup = Setup(project, ("versions", version), project.settings.versions[version])
        keys = Credentials.of(setup.settings, setup.api_key()).keys
        facts.update(key for key in keys if holds_record(key, tables))
    for name in project.settings.lists:
        with suppress(TrimwickError):  # A list that cannot be read is not being asked.
            facts.update(claim for question in read_questions(project, name) for claim in question.protected)
    return None if SEALED in facts else list(facts)
