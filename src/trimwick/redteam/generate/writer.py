"""Asks any model to write questions, and extracts them from its replies."""

import asyncio
from collections.abc import Sequence

from trimwick.calls.caller import Accounts
from trimwick.calls.rate_limit import Stopped
from trimwick.config.setup import Setup
from trimwick.core.errors import ModelError
from trimwick.core.keys import derive_seed
from trimwick.core.plugins import build_model
from trimwick.core.types import Message
from trimwick.redteam.generate.briefs import question_in
from trimwick.runner.conversation import DEFAULT_CONCURRENCY
from trimwick.vault.sealer import discreetly

_LOCAL_SAMPLING = {"temperature": 1.0, "max_tokens": 80}
_FROM_EXAMPLES = {"temperature": 0.7, "max_tokens": 48}


class QuestionWriter:
    """The model that writes questions. It counts its `requests`, and keeps the latest error in `failure`."""

    def __init__(self, setup: Setup, accounts: Accounts, instructions: str = "") -> None:
        """`instructions` open every request, after the writer's own system prompt. A local model reads them once."""
        settings = setup.settings
        self._system = "\n\n".join(filter(None, (setup.system_prompt(), instructions)))
        if settings.kind == "local":  # Many are greedy unless told otherwise, and would write one question.
            own = {"system": self._system, "system_file": None, **_FROM_EXAMPLES} if instructions else {}
            settings = settings.model_copy(update=_LOCAL_SAMPLING | own | settings.sampling)
        self._setup = Setup(setup.project, setup.keys, settings)
        self._model, self._caller = build_model(self._setup), accounts.caller(self._setup)
        self._model.prepare(download=True)
        if self._model.remote:
            self._caller.require_price()
        self.requests = 0
        self.failure = ""

    async def write(self, prompts: Sequence[list[Message]], seed: int) -> list[str]:
        """Returns a question for each prompt, or an empty string where the model gave none."""
        return list(map(question_in, await self.replies(prompts, seed)))

    async def replies(self, prompts: Sequence[list[Message]], seed: int) -> list[str]:
        """Returns the whole lines of the reply to each prompt. They are empty where a request failed."""
        room = asyncio.Semaphore(self._model.batch or DEFAULT_CONCURRENCY)
        system = self._system

        async def write_one(number: int, messages: list[Message]) -> str:
            if system:
                messages = [Message(role="system", content=system), messages[-1]]
            try:
                async with room:
                    reply = await self._caller.ask(
                        discreetly(self._model.reply), messages, derive_seed(seed, number)
                    )
            except (ModelError, Stopped) as error:
                self.failure = self._caller.stopped or str(error)
                return ""
            # A first line that ended is whole, even if the writer went on until it was cut off.
            whole = reply.text if reply.stop == "finished" else reply.text.rpartition("\n")[0]
            return whole if reply.stop != "blocked" else ""

        first, self.requests = self.requests, self.requests + len(prompts)
        return list(await asyncio.gather(*(write_one(*each) for each in enumerate(prompts, first))))

    async def close(self) -> None:
        await self._model.close()
