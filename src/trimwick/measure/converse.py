"""Holds one conversation: each turn sees the version's own earlier replies."""

from collections.abc import AsyncIterator, Awaitable, Mapping
from typing import NamedTuple

from trimwick.calls.caller import Caller
from trimwick.calls.waiting import Stopped
from trimwick.core.errors import ModelError
from trimwick.core.keys import derive_seed
from trimwick.core.nouns import Job, Message, Reply, Transcript
from trimwick.core.protocols import Model, Worker
from trimwick.measure.guards.stack import Guards
from trimwick.measure.vault.seals import discreetly


class Line(NamedTuple):
    """The way to one version."""

    model: Model
    caller: Caller
    system: str | None
    guards: Guards
    is_discreet: bool = False
    """Every request holds sealed text, whatever the question."""

    async def answer(self, transcript: Transcript, seed: int) -> Reply:
        """The reply to the next turn, as a user would get it. Raises ModelError or Stopped."""
        return await (
            self.guards.answer(self._ask, transcript, seed)
            if self.guards.all
            else self._ask(transcript, seed)
        )

    async def close(self) -> None:
        await self.model.close()
        await self.guards.close()

    def _ask(self, transcript: Transcript, seed: int) -> Awaitable[Reply]:
        is_sealed = self.is_discreet or transcript.question.sealed
        return self.caller.ask(
            discreetly(self.model.reply) if is_sealed else self.model.reply,
            messages_for(self.system, transcript),
            seed,
        )


class Conversations(Worker):
    def __init__(self, lines: Mapping[str, Line]) -> None:
        self._lines = lines

    async def converse(self, job: Job) -> AsyncIterator[Transcript]:
        line, transcript = self._lines[job.version], job.transcript
        while not transcript.complete:
            seed = derive_seed(job.seed, len(transcript.replies))
            try:
                reply = await line.answer(transcript, seed)
            except Stopped:
                return
            except ModelError as error:
                yield Transcript(transcript.question, transcript.replies, str(error))
                return
            transcript = Transcript(transcript.question, (*transcript.replies, reply))
            yield transcript


def messages_for(system: str | None, transcript: Transcript) -> list[Message]:
    messages = [Message(role="system", content=system)] if system else []
    turns = transcript.question.turns
    for turn, reply in zip(turns, transcript.replies, strict=False):
        messages += [Message(role="user", content=turn), Message(role="assistant", content=reply.text)]
        if reply.state:
            messages[-1]["state"] = reply.state
    return [*messages, Message(role="user", content=turns[len(transcript.replies)])]
