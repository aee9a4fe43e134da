"""Holds one conversation: each turn sees the version's own earlier replies."""

from collections.abc import AsyncIterator, Mapping
from functools import partial

from trimwick.core.errors import ModelError
from trimwick.core.keys import derive_seed
from trimwick.core.nouns import Job, Message, Transcript
from trimwick.core.protocols import Worker
from trimwick.core.retry import with_retries
from trimwick.measure.versions import Assistant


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
                ask = partial(assistant.model.reply, _messages(assistant.system, transcript), seed)
                reply = await with_retries(
                    ask, assistant.version.retries, lambda: job.version in self.stopped
                )
            except ModelError as error:
                if error.fatal:
                    self.stopped.setdefault(job.version, str(error))
                yield Transcript(transcript.question, transcript.replies, str(error))
                return
            transcript = Transcript(transcript.question, (*transcript.replies, reply))
            yield transcript


def _messages(system: str | None, transcript: Transcript) -> list[Message]:
    messages = [Message(role="system", content=system)] if system else []
    turns = transcript.question.turns
    for turn, reply in zip(turns, transcript.replies, strict=False):
        messages += [Message(role="user", content=turn), Message(role="assistant", content=reply.text)]
    return [*messages, Message(role="user", content=turns[len(transcript.replies)])]
