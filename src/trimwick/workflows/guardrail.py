"""Defines `Guardrail`, which applies a version's guards inside the user's own program."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from types import TracebackType
from typing import Any, Literal, Self, TypeVar

from trimwick.calls.caller import Accounts
from trimwick.config.project import Project, load_project
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.types import GuardCheck, Reply, ToolCall, Transcript
from trimwick.guards.live import call_from, conversation_so_far, response_from
from trimwick.guards.review import ASK_AGAIN, NOT_RUN, Review
from trimwick.guards.stack import Guards
from trimwick.tools.toolbox import unknown_tool

T = TypeVar("T")


@dataclass(frozen=True)
class GuardDecision:
    """What the guards made of a model's output. It is true only if the output may be used just as it is."""

    action: Literal["allow", "redact", "hold", "retry", "block"]
    """`hold` stops some calls, and the turn goes on. After `retry`, ask again with `note`, or give up."""
    text: str
    """What to show the user: the model's text, that text redacted, or a guard's fixed reply."""
    calls: tuple[ToolCall, ...]
    """The calls that may run."""
    held: tuple[ToolCall, ...]
    """The calls that may not. Give the model each one's `error` as its result."""
    checks: tuple[GuardCheck, ...]
    """Each guard's score."""
    note: str = ""
    """For `retry`: the words to add to the last message, in brackets."""

    def __bool__(self) -> bool:
        return self.action == "allow"


class Guardrail:
    """A version's guards, for a program that calls its model itself. Make one, and share it among threads or tasks.

    guard = trimwick.Guardrail("trimwick.yaml", "guarded")
    decision = guard.check(messages, "Your order has shipped.", user="c-1001")
    """

    def __init__(self, project: Project | str | Path, version: str) -> None:
        project = project if isinstance(project, Project) else load_project(project)
        require_known("version", [version], project.settings.versions)
        self._guards, self._accounts = Guards.of(project, version), Accounts()
        if not self._guards.all:
            raise project.error(
                ("versions", version), "it has no `guards`, so everything would be allowed. Add one."
            )
        if self._guards.picker or project.settings.versions[version].checked_stream:
            raise project.error(
                ("versions", version),
                "`best_of` and `checked_stream` need trimwick to call the model. Use `trimwick serve`, or a "
                "version without them.",
            )
        self._guards.prepare(self._accounts)
        self._tools = project.settings.versions[version].tools
        self._starting = threading.Lock()
        self._loops: dict[int, asyncio.AbstractEventLoop] = {}

    def check(
        self, messages: Iterable[Any], output: Any, *, user: str = "", context: str = "", tries: int = 1
    ) -> GuardDecision:
        """Checks what the model gave for these messages, before it is shown or run.

        `messages` are in OpenAI's chat format, with the tools' results so far. `output` is text, a `ToolCall`, a
        `Reply` or an assistant's message. `tries` counts the responses to these messages, this one included.
        `context` is retrieved text that the model got. It, system messages and text between <context> tags do not
        count as typed by the user. If the version lists `tools`, a call to any other is held.
        """
        return self._start(self._checker(messages, output, user, context, tries)).result()

    async def check_async(
        self, messages: Iterable[Any], output: Any, *, user: str = "", context: str = "", tries: int = 1
    ) -> GuardDecision:
        """The same as `check`, without blocking the event loop."""
        return await asyncio.wrap_future(self._start(self._checker(messages, output, user, context, tries)))

    def withhold(self, text: str, *, user: str = "", messages: Iterable[Any] = (), call: Any = None) -> str:
        """Returns a tool's result or a retrieved document as the model may see it.

        Give the `messages` so far, and the `call` that fetched a result, since they can say whose record it is.
        """
        return self._start(self._withholder(text, user, list(messages), call)).result()

    async def withhold_async(
        self, text: str, *, user: str = "", messages: Iterable[Any] = (), call: Any = None
    ) -> str:
        """The same as `withhold`, without blocking the event loop."""
        return await asyncio.wrap_future(self._start(self._withholder(text, user, list(messages), call)))

    def close(self) -> None:
        """Closes any judge's connections, and ends its thread."""
        if loop := self._loops.pop(os.getpid(), None):
            asyncio.run_coroutine_threadsafe(self._guards.close(), loop).result()
            loop.call_soon_threadsafe(loop.stop)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def _checker(
        self, messages: Iterable[Any], output: Any, user: str, context: str, tries: int
    ) -> Coroutine[Any, Any, GuardDecision]:
        if not isinstance(context or "", str):
            raise TrimwickError(
                f"`context` takes the text that the model got, not a {type(context).__name__}."
            )
        try:
            transcript, begun = conversation_so_far(
                list(messages), user=str(user or ""), context=context or ""
            )
            response = response_from(output, step=len(begun.steps) + 1)
        except ValueError as error:
            raise TrimwickError(f"The guard cannot read this conversation: {error}") from None

        async def decide(review: Review) -> GuardDecision:
            reply, may_retry = review.turn_away(), False
            if reply is None:
                outcome = await review.read(response, begun)
                reply, may_retry = review.settle(outcome), outcome.may_retry(tries)
            if reply.stop == "blocked":
                action: Any = "retry" if may_retry else "block"
                return GuardDecision(action, reply.text, (), (), review.checks, ASK_AGAIN * may_retry)
            calls = list(map(self._held_if_unlisted, reply.calls))
            held = tuple(each for each in calls if each.held_by)
            allowed = tuple(each for each in calls if not each.held_by)
            action = "hold" if held else "redact" if reply.text != response.text else "allow"
            return GuardDecision(action, reply.text, allowed, held, review.checks)

        return self._reviewed(transcript, decide)

    def _held_if_unlisted(self, call: ToolCall) -> ToolCall:
        if call.held_by or not self._tools or call.name in self._tools:
            return call
        return replace(call, held_by="tools", error=f"{NOT_RUN} {unknown_tool(self._tools)}")

    def _withholder(self, text: str, user: str, messages: list[Any], call: Any) -> Coroutine[Any, Any, str]:
        if not isinstance(text, str):
            raise TrimwickError(
                f"`withhold` takes the text that the model would get, not a {type(text).__name__}."
            )
        try:
            transcript, begun = conversation_so_far(
                messages or [{"role": "user"}], user=str(user or ""), may_wait=True
            )
            made = None if call is None else call_from(call)
        except ValueError as error:
            raise TrimwickError(f"The guard cannot read this conversation: {error}") from None
        return self._reviewed(transcript, lambda review: review.withhold(text, begun, made))

    async def _reviewed(self, transcript: Transcript, work: Callable[[Review], Awaitable[T]]) -> T:
        review = Review(self._guards, transcript, can_hold=True)
        result = await work(review)
        if Reply(checks=review.checks).broke_a_guard:
            self._guards.revive(self._accounts)
        return result

    def _start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Runs the work in one thread's event loop, which judges need. A forked worker starts its own."""
        with self._starting:
            if (loop := self._loops.get(os.getpid())) is None:
                loop = self._loops[os.getpid()] = asyncio.new_event_loop()
                threading.Thread(target=_run_until_stopped, args=(loop,), daemon=True).start()
        return asyncio.run_coroutine_threadsafe(work, loop)


def _run_until_stopped(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()
