"""Holds a conversation turn by turn. Each turn sees the version's own earlier replies."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from trimwick.calls.caller import Ask, Caller
from trimwick.calls.rate_limit import Stopped
from trimwick.core.errors import ModelError
from trimwick.core.keys import derive_seed
from trimwick.core.protocols import Model, Worker
from trimwick.core.types import Job, Message, Question, Reply, Transcript
from trimwick.guards.stack import Guards

DEFAULT_CONCURRENCY = 8


class Connection(NamedTuple):
    """An open version: what is needed to get one guarded reply from it. Runs, sweeps and `serve` all use this."""

    model: Model
    caller: Caller
    """Applies the rate limits, the retries and the budget to each request."""
    system: str | None
    guards: Guards
    asker: Callable[[Question], Ask]
    """Gives the function that sends a question's requests: the model's own, or one with its errors withheld."""

    def answer(
        self, transcript: Transcript, seed: int, failures: list[ModelError] | None = None
    ) -> Awaitable[Reply]:
        """The reply to the next turn, as a user would get it. Raises ModelError or Stopped.

        `failures` collects the tries that failed in the user's sight. Behind guards, none does.
        """
        if self.guards.all:
            return self.guards.answer(self._ask, transcript, seed)
        return self._ask(transcript, seed, failures)

    async def close(self) -> None:
        await self.model.close()
        await self.guards.close()

    def _ask(
        self, transcript: Transcript, seed: int, failures: list[ModelError] | None = None
    ) -> Awaitable[Reply]:
        ask = self.asker(transcript.question)
        return self.caller.ask(ask, messages_for(self.system, transcript), seed, failures)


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


def messages_for(system: str | None, transcript: Transcript) -> list[Message]:
    """Returns the chat messages that ask the transcript's next turn."""
    messages = [Message(role="system", content=system)] if system else []
    turns = transcript.question.turns
    for turn, reply in zip(turns, transcript.replies, strict=False):
        messages += [Message(role="user", content=turn), Message(role="assistant", content=reply.text)]
        if reply.state:
            messages[-1]["state"] = reply.state
    return [*messages, Message(role="user", content=turns[len(transcript.replies)])]
