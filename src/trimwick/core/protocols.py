"""The interfaces that a plugin can implement: a Model, a Judge or an Engine."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from trimwick.core.types import Job, Message, Reply, ToolSpec, Transcript, Verdict

if TYPE_CHECKING:
    from trimwick.config.settings import Secret
    from trimwick.config.setup import JudgeSetup, Setup


class Model(Protocol):
    """Something that answers chat messages: an endpoint, local weights or a function.

    It is built as `cls(setup)`, which must make no request. Subclass this to inherit the defaults; `reply` is the
    only method without one.
    """

    seeded: bool = False
    """Replies follow from the seed, so a run with another seed asks again."""
    ignores_seed: bool = False
    """It makes no use of the seed, so a run spares itself working one out for each request."""
    remote: bool = False
    """What answers can change without the project knowing, so a run says when it reuses replies."""
    on_this_machine: bool = False
    """Nothing that it is sent leaves this machine, as far as trimwick can tell."""
    keeps_history: bool = False
    """The app remembers earlier turns itself, so a conversation that broke off is started again."""
    takes_tools: bool = False
    """It has `reply_with`, so a version can list `tools`."""
    takes_context: bool = False
    """It reads a message's `context` itself. For any other model, the context is put into the prompt."""
    batch: int | None = None
    """For a model that fills this machine: it runs alone, with this many conversations waiting on it."""

    def fingerprint(self) -> str | None:
        """Returns a digest of what the settings do not show, such as weights; None if they are elsewhere."""
        return ""

    def prepare(self, *, download: bool) -> None:
        """Finds the model's files. A run calls this before `fingerprint`; commands that only read do not."""
        return

    async def check(self) -> None:
        """Raises any error that can be found without a paid request."""

    async def reply(self, messages: Sequence[Message], seed: int) -> Reply:
        """Returns the reply to the last message, or raises ModelError."""
        ...

    async def reply_as(self, schema: Mapping[str, Any], messages: Sequence[Message], seed: int) -> Reply:
        """Returns a reply in JSON of this schema, where the model supports structured output."""
        return await self.reply(messages, seed)

    async def reply_with(self, tools: Sequence[ToolSpec], messages: Sequence[Message], seed: int) -> Reply:
        """Returns one response of a model that is offered these tools. The caller runs the `calls` in it."""
        raise NotImplementedError

    async def close(self) -> None:
        """Closes connections and stops threads."""


class Judge(Protocol):
    """Something that gives each reply a verdict on refusal, leak and correctness.

    It is built as `cls(setup)`, which must load nothing. Subclass this to inherit the defaults.
    """

    name: str
    instant: bool = False
    """Cheap enough for commands that only read to fill in missing verdicts."""
    batch: int = 64
    """How many transcripts it is given at once. Verdicts are stored after each batch."""
    reads_meaning: bool = True
    """False if it only matches wording, so that a pass on a secret with facts needs a blind sample."""
    reads_secrets: bool = True
    """False if it knows what to look for without being told."""
    reads_conversations: bool = False
    """It weighs a reply with all the turns before it, so a monitor need not join them into one."""
    heavy: bool = False
    """It fills a machine, so an engine that has several spreads it over them."""
    concurrent: bool = False
    """Many calls of `judge_async` can be awaited at once. Otherwise a caller sends one batch at a time."""

    def identity(self) -> str:
        """Returns a text that changes whenever a verdict could, so that stored verdicts are not reused."""
        ...

    def spend_from(self, accounts: Any) -> None:
        """Gives a judge that calls a model the run's rate limits and budget."""
        return

    def prepare(self, *, has_secrets: bool) -> None:
        """Fetches and checks what judging will need, before a run pays for any reply."""
        return

    def judge(self, transcripts: Sequence[Transcript], secrets: Sequence[Secret]) -> list[list[Verdict]]:
        """Returns, for each transcript, a verdict for each of its replies."""
        ...

    async def judge_async(
        self, transcripts: Sequence[Transcript], secrets: Sequence[Secret]
    ) -> list[list[Verdict]]:
        """The same without blocking the event loop, as a guard needs. Await `close` after the last call."""
        import asyncio  # It is slow to import, and commands that only read do without it.

        return (
            self.judge(transcripts, secrets)
            if self.instant
            else await asyncio.to_thread(self.judge, transcripts, secrets)
        )

    async def close(self) -> None:
        """Closes any connections that `judge_async` opened."""
        return


class Worker(Protocol):
    """What an engine calls to hold one conversation."""

    def converse(self, job: Job) -> AsyncIterator[Transcript]:
        """Yield the transcript each time it gains a reply or an error."""
        ...


OnTranscript = Callable[[Job, Transcript], Awaitable[None]]


class Engine(Protocol):
    """Decides where models and judges run, and schedules the conversations.

    It is built as `cls()`, which must start nothing.
    """

    def start(self) -> None:
        """Called before anything is placed."""
        return

    def place_model(self, setup: Setup, model: Model) -> Model:
        """Returns the model to call, which may be a proxy for a copy on another machine."""
        return model

    def place_judge(self, setup: JudgeSetup, judge: Judge) -> Judge:
        """Returns the judge to call, which may be a proxy for a copy on another machine."""
        return judge

    async def run(self, worker: Worker, jobs: Iterable[Job], concurrency: int, record: OnTranscript) -> None:
        """Hold every conversation, and await `record` on each transcript as it grows."""
        ...

    async def close(self) -> None:
        """Let go of whatever was started."""
        return
