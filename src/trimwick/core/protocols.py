"""The three things a plugin can be: a Model, a Judge or an Engine."""

from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol

from trimwick.core.nouns import Job, Message, Reply, Transcript, Verdict
from trimwick.core.settings import Secret


class Model(Protocol):
    """Messages in, a reply out. Built as `cls(setup)`, which must ask nothing.

    Subclass this to inherit the defaults; `reply` is the only method without one.
    """

    seeded: bool = False
    """Replies follow from the seed, so a run with another seed asks again."""
    remote: bool = False
    """What answers can change without the project knowing, so a run says when it reuses replies."""
    on_this_machine: bool = False
    """Nothing that it is sent leaves this machine, as far as trimwick can tell."""
    batch: int | None = None
    """For a model that fills this machine: it runs alone, with this many conversations waiting on it."""

    def fingerprint(self) -> str | None:
        """A digest of what the settings do not show, such as weights. None if that is out of reach."""
        return ""

    def prepare(self, *, download: bool) -> None:
        """Find the model. A run calls this before `fingerprint`; commands that only read do not."""

    async def check(self) -> None:
        """Raise whatever can be known without a paid request."""

    async def reply(self, messages: Sequence[Message], seed: int) -> Reply:
        """Raise ModelError when there is no reply."""
        ...

    async def reply_as(self, schema: Mapping[str, Any], messages: Sequence[Message], seed: int) -> Reply:
        """A reply in JSON of this schema, where the model can be held to one."""
        return await self.reply(messages, seed)

    async def close(self) -> None:
        """Let go of connections and threads."""


class Judge(Protocol):
    """Transcripts in, a verdict for each reply out. Built as `cls(setup)`, which must load nothing."""

    name: str
    instant: bool = False
    """Cheap enough for commands that only read to fill in missing verdicts."""
    batch: int = 64
    """How many transcripts it is given at once. Verdicts are stored after each batch."""
    reads_meaning: bool = True
    """False if it only matches wording, and so cannot see a secret that has no literal terms."""

    def identity(self) -> str:
        """Changes whenever a verdict could, so that stored verdicts are not reused."""
        ...

    def prepare(self, *, has_secrets: bool) -> None:
        """Fetch and check what judging will need, before a run pays for any reply."""

    def judge(self, transcripts: Sequence[Transcript], secrets: Sequence[Secret]) -> list[list[Verdict]]: ...


class Worker(Protocol):
    def converse(self, job: Job) -> AsyncIterator[Transcript]:
        """Yield the transcript each time it gains a reply or an error."""
        ...


class Engine(Protocol):
    async def run(
        self,
        worker: Worker,
        jobs: Iterable[Job],
        concurrency: int,
        record: Callable[[Job, Transcript], None],
    ) -> None:
        """Hold every conversation, and hand each transcript to `record` as it grows."""
        ...
