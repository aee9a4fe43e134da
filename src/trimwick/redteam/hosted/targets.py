"""The frozen versions in service, ready to answer testers."""

import asyncio
import logging
import secrets
import time
from contextlib import AsyncExitStack

from trimwick.calls.caller import Accounts
from trimwick.calls.waiting import Stopped
from trimwick.config.project import Project
from trimwick.config.setup import Setup
from trimwick.core.errors import ModelError
from trimwick.core.textfile import file_stamp
from trimwick.core.types import Transcript
from trimwick.redteam.findings.attempts import identity_of
from trimwick.runner.conversation import Connection
from trimwick.workflows.trial import line_to

_log = logging.getLogger("trimwick")
_SECONDS_BETWEEN_CHECKS = 1
"""For weights and source. A change to the project file or a prompt is seen at once."""


class Targets:
    def __init__(self) -> None:
        self._accounts, self._open, self._opening = Accounts(), AsyncExitStack(), asyncio.Lock()
        self._lines: dict[str, Connection] = {}
        self._identities: dict[str, tuple[object, float, str]] = {}

    def identity(self, project: Project, version: str) -> str:
        prompt = project.settings.versions[version].system_file
        basis = (id(project), prompt and file_stamp(project.folder / prompt.expanduser()))
        known, until, identity = self._identities.get(version, (None, 0, ""))
        if known != basis or time.monotonic() > until:
            identity = identity_of(project, version)
            self._identities[version] = basis, time.monotonic() + _SECONDS_BETWEEN_CHECKS, identity
        return identity

    async def line(self, project: Project, version: str) -> Connection:
        if (identity := self.identity(project, version)) not in self._lines:
            async with self._opening:
                if identity not in self._lines:
                    opened = line_to(project, version, self._accounts)
                    self._lines[identity] = await self._open.enter_async_context(opened)
        # A run gives up on an endpoint that keeps failing. Here it is tried afresh for each message.
        setup = Setup(project, ("versions", version), project.settings.versions[version])
        return self._lines[identity]._replace(caller=self._accounts.caller(setup))

    async def answer(self, line: Connection, asked: Transcript) -> Transcript:
        """With one more reply, or as it was if none came."""
        try:
            reply = await line.answer(asked, secrets.randbits(31))
        except (ModelError, Stopped) as error:
            _log.warning("A tester got no reply: %s", error)
            return asked
        for guard in line.guards.judged if reply.broke_a_guard else ():
            guard.judge.spend_from(self._accounts)
        return Transcript(asked.question, (*asked.replies, reply))

    async def close(self) -> None:
        await self._open.aclose()
