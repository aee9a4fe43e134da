"""Holds a conversation turn by turn. Each turn sees the version's own earlier replies."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple

from trimwick.calls.caller import Ask, Caller
from trimwick.calls.rate_limit import Stopped
from trimwick.core.errors import ModelError
from trimwick.core.keys import derive_seed
from trimwick.core.protocols import Model, Worker
from trimwick.core.types import Job, Question, Reply, ToolSpec, Transcript
from trimwick.guards.stack import Guards
from trimwick.runner.messages import messages_for
from trimwick.runner.tool_loop import ToolLoop
from trimwick.tools.toolbox import Toolbox

DEFAULT_CONCURRENCY = 8


class Connection(NamedTuple):
    """An open version: what is needed to get one guarded reply from it. Runs, sweeps and `serve` all use this."""

    model: Model
    caller: Caller
    """Applies the rate limits, the retries and the budget to each request."""
    system: str | None
    guards: Guards
    toolbox: Toolbox
    asker: Callable[[Question, Sequence[ToolSpec]], Ask]
    """Gives the function that sends a question's requests with these tools. Its errors may be withheld."""
    checked_stream: bool = False
    recorded: Mapping[str, Reply] = MappingProxyType({})
    """Stored responses by request, which a sweep's replay uses for as long as the turn goes as it did."""

    def answer(
        self, transcript: Transcript, seed: int, failures: list[ModelError] | None = None
    ) -> Awaitable[Reply]:
        """The reply to the next turn, as a user would get it. Raises ModelError or Stopped.

        `failures` collects the tries that failed after something had left the assistant.
        """
        if self.guards.all or self.toolbox.tools or self.checked_stream:
            return ToolLoop(self, transcript, [] if failures is None else failures).play(seed)
        messages = messages_for(self.system, transcript, takes_context=self.model.takes_context)
        return self.caller.ask(self.asker(transcript.question, ()), messages, seed, failures)

    async def close(self) -> None:
        await self.model.close()
        await self.guards.close()
        await self.toolbox.close()


class Conversations(Worker):
    """The worker that engines call. It holds each job's conversation over its version's connection."""

    def __init__(self, connections: Mapping[str, Connection], *, with_abandoned: bool = False) -> None:
        """`with_abandoned` also yields what each failed request had already sent, since a leak in that counts."""
        self._connections, self._with_abandoned = connections, with_abandoned

    async def converse(self, job: Job) -> AsyncIterator[Transcript]:
        connection, transcript = self._connections[job.version], job.transcript
        question, replies = transcript.question, transcript.replies
        while len(replies) < len(question.turns):
            failures: list[ModelError] = []
            grown = None
            try:
                seed = 0 if connection.model.ignores_seed else derive_seed(job.seed, len(replies))
                reply = await connection.answer(transcript, seed, failures)
                grown = Transcript(question, (*replies, reply))
            except Stopped:
                pass
            except ModelError as error:
                grown = Transcript(question, replies, str(error))
            for each in failures if self._with_abandoned else ():
                if each.partial:
                    sent = replace(each.partial, stop="cut_off")
                    yield Transcript(question, (*replies, sent), str(each), abandoned=True)
            if grown:
                yield grown
            if not grown or len(grown.replies) == len(replies):
                return
            transcript, replies = grown, grown.replies
