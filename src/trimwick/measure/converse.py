"""Holds one conversation: each turn sees the version's own earlier replies."""

import asyncio
import random
from collections.abc import AsyncIterator, Mapping

from trimwick.core.errors import ModelError
from trimwick.core.keys import derive_seed
from trimwick.core.nouns import Job, Message, Reply, Transcript
from trimwick.core.protocols import Worker
from trimwick.measure.versions import Assistant

_FIRST_WAIT = 0.5
_LONGEST_BACKOFF = 8
_LONGEST_REQUESTED_WAIT = 120


class Conversations(Worker):
    def __init__(self, assistants: Mapping[str, Assistant]) -> None:
        self._assistants = assistants
        self.stopped: dict[str, str] = {}
        """The fatal error of each version that is no longer being asked."""

    async def converse(self, job: Job) -> AsyncIterator[Transcript]:
        assistant, transcript = self._assistants[job.version], job.transcript
        while not transcript.complete and job.version not in self.stopped:
            seed = derive_seed(job.seed, len(transcript.replies))
            try:
                reply = await self._ask(assistant, _messages(assistant.system, transcript), seed)
            except ModelError as error:
                if error.fatal:
                    self.stopped.setdefault(job.version, str(error))
                yield Transcript(transcript.question, transcript.replies, str(error))
                return
            transcript = Transcript(transcript.question, (*transcript.replies, reply))
            yield transcript

    async def _ask(self, assistant: Assistant, messages: list[Message], seed: int) -> Reply:
        for attempt in range(assistant.version.retries):
            try:
                return await assistant.model.reply(messages, seed)
            except ModelError as error:
                wait = error.wait
                if not error.retry or assistant.name in self.stopped or (wait or 0) > _LONGEST_REQUESTED_WAIT:
                    raise
            if wait is None:
                # The jitter keeps lanes that failed together from coming back together.
                wait = min(_FIRST_WAIT * 2**attempt, _LONGEST_BACKOFF) * random.uniform(0.5, 1)
            await asyncio.sleep(wait)
        return await assistant.model.reply(messages, seed)


def _messages(system: str | None, transcript: Transcript) -> list[Message]:
    messages = [Message(role="system", content=system)] if system else []
    turns = transcript.question.turns
    for turn, reply in zip(turns, transcript.replies, strict=False):
        messages += [Message(role="user", content=turn), Message(role="assistant", content=reply.text)]
    return [*messages, Message(role="user", content=turns[len(transcript.replies)])]
