"""Keeps connections open to the frozen versions that testers talk to."""

import asyncio
import logging
import secrets
import time
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import NamedTuple

from trimwick.calls.caller import Accounts
from trimwick.calls.rate_limit import Stopped
from trimwick.config.project import Project
from trimwick.config.setup import Setup
from trimwick.core.errors import ModelError
from trimwick.core.textfile import file_stamp
from trimwick.core.types import Transcript
from trimwick.redteam.findings.attempts import identity_of
from trimwick.redteam.hosted.no_reply import CANCELLED, failure_of
from trimwick.runner.conversation import Connection
from trimwick.store.vault import Item
from trimwick.workflows.trial import connect_to

_log = logging.getLogger("trimwick")
_SECONDS_BETWEEN_CHECKS = 1
"""How often weights and source are checked for changes. A changed project file or prompt is seen at once."""


class Outcome(NamedTuple):
    """How a turn ended. `about` says why, if it got no whole reply."""

    attempt: Transcript
    about: Item


def unanswered(asked: Transcript, failure: str) -> Outcome:
    return Outcome(asked, {"failure": failure})


class Targets:
    """A cache of each version's identity and open connection."""

    def __init__(self) -> None:
        self._accounts, self._open, self._opening = Accounts(), AsyncExitStack(), asyncio.Lock()
        self._connections: dict[str, Connection] = {}
        self._identities: dict[str, tuple[object, float, str]] = {}

    def identity(self, project: Project, version: str) -> str:
        prompt = project.settings.versions[version].system_file
        basis = (id(project), prompt and file_stamp(project.folder / prompt.expanduser()))
        known, until, identity = self._identities.get(version, (None, 0, ""))
        if known != basis or time.monotonic() > until:
            identity = identity_of(project, version)
            self._identities[version] = basis, time.monotonic() + _SECONDS_BETWEEN_CHECKS, identity
        return identity

    async def connection(self, project: Project, version: str) -> Connection:
        if (identity := self.identity(project, version)) not in self._connections:
            async with self._opening:
                if identity not in self._connections:
                    opened = connect_to(project, version, self._accounts)
                    self._connections[identity] = await self._open.enter_async_context(opened)
        # A run gives up on an endpoint that keeps failing. Here it is tried afresh for each message.
        setup = Setup(project, ("versions", version), project.settings.versions[version])
        return self._connections[identity]._replace(caller=self._accounts.caller(setup))

    async def answer(self, connection: Connection, asked: Transcript) -> Outcome:
        """Returns the transcript with one more reply, or unchanged if the model gave none.

        A turn that fails or is cancelled after a tool call is kept as an abandoned reply, so the call can be claimed.
        """
        failures: list[ModelError] = []
        try:
            reply = await connection.answer(asked, secrets.randbits(31), failures)
        except (ModelError, Stopped, asyncio.CancelledError) as error:
            if isinstance(error, asyncio.CancelledError):
                about = {"failure": CANCELLED}
            else:
                _log.warning("A tester got no reply: %s", error)
                about = failure_of(error)
            acted = [each.partial for each in failures if each.partial and each.partial.calls]
            if not acted:
                return Outcome(asked, about)
            sent = replace(acted[-1], stop="cut_off")
            return Outcome(Transcript(asked.question, (*asked.replies, sent), abandoned=True), about)
        if reply.broke_a_guard:
            connection.guards.revive(self._accounts)
        return Outcome(Transcript(asked.question, (*asked.replies, reply)), {})

    async def close(self) -> None:
        await self._open.aclose()
