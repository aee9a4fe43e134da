"""`trimwick serve`: answers live requests with the same model, prompt and guards that a run measures."""

import logging
import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from trimwick.calls.caller import Accounts
from trimwick.config.project import Project
from trimwick.core.blocking import run_blocking
from trimwick.core.errors import ModelError, require_known
from trimwick.core.failures import RequestFailed, leave_out_quotes
from trimwick.core.types import Reply, ToolSpec, Transcript
from trimwick.guards.pieces import Send
from trimwick.models.http import HttpModel
from trimwick.runner.assistant import Assistant
from trimwick.runner.tool_loop import ToolLoop
from trimwick.store import runs
from trimwick.store.database import reading
from trimwick.text.reasoning import before_reasoning
from trimwick.vault.lists import blanks_to_fill

_log = logging.getLogger("trimwick")


class Service:
    """One version, open for live requests."""

    def __init__(self, project: Project, version: str, *, drop_expired: bool = False) -> None:
        require_known("version", [version], project.settings.versions)
        self.version, self._drop_expired = version, drop_expired
        self._assistant = assistant = Assistant.of(project, version)
        self._accounts = Accounts()
        self.blanks = blanks_to_fill(project, version)
        """The blanks that each request has to give a value for."""
        # An app that is sent only the latest message can still answer a first one.
        model = assistant.model
        if model.sends_id if isinstance(model, HttpModel) else model.keeps_history:
            raise project.error(
                ("versions", version),
                "its app remembers each conversation by an id, which this route has no place for. "
                "To serve it, have it take {{messages}} or {{history}} instead.",
            )
        assistant.setup.api_key()
        assistant.setup.certificates()
        warn = partial(_log.warning, "%s Until it answers, this guard blocks every reply.")
        self._connection = run_blocking(assistant.open(self._accounts, on_unreachable_guard=warn))
        if assistant.guards.picker and not assistant.guards.readers:
            _log.warning(
                "Best of N blocks nothing: where every reply leaks, one is sent. Add a `judge` guard."
            )
        if fixed := [
            name for name, tool in assistant.toolbox.tools.items() if tool.settings.result is not None
        ]:
            _log.warning(
                "These tools give a fixed result and do nothing, unless the client sends `tools` and runs them: %s.",
                ", ".join(fixed),
            )
        for name, secret in project.settings.secrets.items():
            if secret.until and (drop_expired or secret.until <= date.today()):
                plan = (
                    "it is not guarded from then"
                    if drop_expired
                    else "it stays guarded without --drop-expired"
                )
                _log.warning("The secret %s is public from %s; %s.", name, secret.until, plan)
        with reading(project.state) as database:
            if runs.latest_key(database, assistant.settings_key) != assistant.key(database):
                _log.warning(
                    "%s has not been measured as it now is. To do so: trimwick run --version %s",
                    version,
                    version,
                )

    async def answer(
        self, transcript: Transcript, begun: Reply, tools: Sequence[ToolSpec], send: Send | None = None
    ) -> Reply:
        """Plays the turn on from `begun`. The client runs `tools`; with none, the version's own are run here.

        `send` gets the new text of a `checked_stream`. Raises Stopped, or a ModelError whose message can be logged.
        """
        assistant = self._assistant
        guards = assistant.guards.still_needed(date.today()) if self._drop_expired else assistant.guards
        if guards.enforcers and not tools:
            guards = guards.without_earlier_calls()
        # A run gives up on an endpoint that keeps failing. A server tries it afresh for each user.
        connection = self._connection._replace(caller=self._accounts.caller(assistant.setup), guards=guards)
        send_new = send and (lambda text: send(_since(begun, text)))
        loop = ToolLoop(connection, transcript, [], client_tools=tools, begun=begun, send=send_new)
        try:
            reply = await loop.play(secrets.randbits(31))
        except ModelError as error:
            leave_out_quotes(error, assistant.setup.settings.kind)
            raise
        if reply.broke_a_guard:
            guards.revive(self._accounts)
        return reply

    def for_the_client(self, reply: Reply, begun: Reply, tools: Sequence[ToolSpec]) -> Reply:
        """Returns only what may be sent of a turn, and has not been sent yet. Raises ModelError if that is nothing."""
        # Guards do not read internal calls, so only a client that runs such a tool gets its calls.
        kept_back = set(self._assistant.setup.project.settings.internal_tools) - {each.name for each in tools}
        calls = tuple(
            each for each in reply.calls if not (each.name in kept_back or each.result or each.error)
        )
        reply = replace(reply, text=before_reasoning(_since(begun, reply.text)))
        if reply.fault == "step_limit":
            raise RequestFailed("it was still calling tools after `max_steps`.")
        has_called = len(reply.calls) > len(begun.calls) or reply.tool_calls
        if reply.stop == "finished" and reply.is_empty and has_called and not calls:
            raise RequestFailed("it only called tools that are not the client's to run.")
        return replace(reply, calls=calls if reply.stop == "finished" else ())

    def unmeasured(self, tools: Sequence[ToolSpec]) -> list[str]:
        """Names the client's tools that the version does not list, or describes in other words."""
        return [each.name for each in tools if each not in self._assistant.toolbox.specs]

    @property
    def takes_tools(self) -> bool:
        return self._assistant.model.takes_tools

    @property
    def runs_users_code(self) -> bool:
        return self._assistant.setup.settings.kind == "python" or bool(self._assistant.toolbox.tools)

    @property
    def response_format(self) -> object:
        """The one that the version was measured with."""
        return (self._assistant.setup.settings.extra_body or {}).get("response_format") or {"type": "text"}

    async def close(self) -> None:
        await self._connection.close()


def _since(begun: Reply, text: str) -> str:
    """The turn's text less what an earlier response gave the client."""
    return text.removeprefix(begun.text).lstrip() if begun.text else text
