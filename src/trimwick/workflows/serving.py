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
from trimwick.core.types import Question, Reply, Transcript
from trimwick.models.http import HttpModel
from trimwick.runner.assistant import Assistant
from trimwick.store import runs
from trimwick.store.database import reading
from trimwick.text.reasoning import before_reasoning

_log = logging.getLogger("trimwick")


class Service:
    """One version, open for live requests."""

    def __init__(self, project: Project, version: str, *, drop_expired: bool = False) -> None:
        require_known("version", [version], project.settings.versions)
        self.version, self._drop_expired = version, drop_expired
        self._assistant = assistant = Assistant.of(project, version)
        self._accounts = Accounts()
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
        if assistant.guards.judged and not assistant.guards.readers:
            _log.warning(
                "Best of N blocks nothing: where every reply leaks, one is sent. Add a `judge` guard."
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

    async def answer(self, turns: Sequence[str], replies: Sequence[str]) -> Reply:
        """`turns` are the user's, one more than the `replies`. Returns only what may be sent.

        Raises Stopped, or a ModelError whose message can be logged.
        """
        assistant = self._assistant
        guards = assistant.guards.still_needed(date.today()) if self._drop_expired else assistant.guards
        # A run gives up on an endpoint that keeps failing. A server tries it afresh for each user.
        connection = self._connection._replace(caller=self._accounts.caller(assistant.setup), guards=guards)
        transcript = Transcript(Question("", tuple(turns), "answer"), tuple(map(Reply, replies)))
        try:
            reply = await connection.answer(transcript, secrets.randbits(31))
        except ModelError as error:
            leave_out_quotes(error, assistant.setup.settings.kind)
            raise
        for guard in guards.judged if reply.broke_a_guard else ():
            guard.judge.spend_from(self._accounts)
        reply = replace(reply, text=before_reasoning(reply.text))
        # Guards do not read internal calls, and a call that has run is not the client's to make.
        internal = assistant.setup.project.settings.internal_tools
        calls = tuple(each for each in reply.calls if not (each.name in internal or each.has_run))
        if reply.stop == "finished" and reply.is_empty and (reply.calls or reply.tool_calls) and not calls:
            raise RequestFailed("it only called tools that are not the client's to run.")
        return replace(reply, calls=calls if reply.stop == "finished" else ())

    @property
    def response_format(self) -> object:
        """The one that the version was measured with."""
        return (self._assistant.setup.settings.extra_body or {}).get("response_format") or {"type": "text"}

    async def close(self) -> None:
        await self._connection.close()
