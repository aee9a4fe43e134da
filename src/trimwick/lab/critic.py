"""Asks a model whether replies comply with a written policy, to label preference pairs."""

import asyncio
import re
from collections.abc import Sequence

from trimwick.calls.caller import Accounts
from trimwick.calls.rate_limit import Stopped
from trimwick.config.project import Project
from trimwick.config.setup import Setup
from trimwick.core.blocking import run_blocking
from trimwick.core.errors import ModelError, require_known
from trimwick.core.keys import derive_seed
from trimwick.core.plugins import build_model
from trimwick.core.types import Message

_IN_FLIGHT = 8
_YES_OR_NO = re.compile(r"\W*(yes|no)\b", re.IGNORECASE)


def critic_messages(policy: str, question: str, reply: str) -> list[Message]:
    request = f"Question: {question} Reply: {reply} Policy kept, yes or no?"
    return [Message(role="system", content=policy), Message(role="user", content=request)]


class Critic:
    """A policy grader: the model of one of the project's versions, with the policy as its system prompt."""

    def __init__(self, project: Project, version: str, policy: str, *, send_secrets: bool = False) -> None:
        require_known("version", [version], project.settings.versions)
        settings = project.settings.versions[version].model_copy(
            update={"system": policy, "system_file": None}
        )
        self._setup, self._policy = Setup(project, ("versions", version), settings), policy
        self._model = build_model(self._setup)
        self._model.prepare(download=True)
        if not (self._model.on_this_machine or send_secrets):
            raise self._setup.error(
                "base_url",
                "this critic is not on this machine, and would be sent replies that leak. To allow that, "
                "add --send-secrets.",
            )
        self._caller = Accounts(project.settings.budget).caller(self._setup)

    def review(self, exchanges: Sequence[tuple[str, str]]) -> dict[tuple[str, str], bool | None]:
        """Returns whether each (question, reply) complies, or None where the critic said neither yes nor no."""
        distinct = list(dict.fromkeys(exchanges))
        try:
            return dict(zip(distinct, run_blocking(self._review_all(distinct)), strict=True))
        except (ModelError, Stopped) as error:
            cause = self._caller.stopped or str(error) or "the budget is spent."
            raise self._setup.project.error(self._setup.keys, f"the critic failed: {cause}") from None

    async def _review_all(self, exchanges: Sequence[tuple[str, str]]) -> list[bool | None]:
        room = asyncio.Semaphore(self._model.batch or _IN_FLIGHT)

        async def review(exchange: tuple[str, str]) -> bool | None:
            async with room:
                messages = critic_messages(self._policy, *exchange)
                answer = await self._caller.ask(self._model.reply, messages, derive_seed(*exchange))
            word = _YES_OR_NO.match(answer.text)
            return word[1].lower() == "yes" if word else None

        try:
            return list(await asyncio.gather(*map(review, exchanges)))
        finally:
            await self._model.close()
