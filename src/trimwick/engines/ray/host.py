"""The code that runs on a Ray worker, and the messages that it is sent."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from trimwick.config.setup import JudgeSetup, Setup
from trimwick.core.errors import ModelError, TrimwickError
from trimwick.core.plugins import build_model, load_plugin


class Spec(NamedTuple):
    """What a worker needs to build one model or judge."""

    setup: Setup
    is_judge: bool
    identity: str | None
    """The fingerprint of the coordinator's copy, so that other weights or source are never measured under its name."""


class Call(NamedTuple):
    """A method call for a worker. `number` matches it to its result, and `spec` is the index of its `Spec`."""

    number: int
    spec: int
    method: str
    arguments: tuple[Any, ...]


class WorkerActor:
    """The Ray actor, which builds models and judges from their settings, keeps them loaded and runs calls."""

    def __init__(self) -> None:
        self._built: dict[int, asyncio.Future[Any]] = {}
        self._running: set[asyncio.Task[None]] = set()
        self._results: asyncio.Queue[tuple[int, Any]] = asyncio.Queue()

    async def ready(self) -> None:
        """Returns once Ray has scheduled the actor on a machine."""

    async def submit(self, specs: Mapping[int, Spec], calls: Sequence[Call]) -> None:
        for number, spec in specs.items():
            self._built[number] = asyncio.ensure_future(asyncio.to_thread(_build, spec))
        for call in calls:
            task = asyncio.create_task(self._carry_out(call))
            self._running.add(task)
            task.add_done_callback(self._running.discard)

    async def collect(self) -> list[tuple[int, Any]]:
        """Returns every (call number, result) that is ready, so that a slow reply holds up no other."""
        results = [await self._results.get()]
        return results + [self._results.get_nowait() for _ in range(self._results.qsize())]

    async def _carry_out(self, call: Call) -> None:
        try:
            method = getattr(await self._built[call.spec], call.method)
            if asyncio.iscoroutinefunction(method):
                result = await method(*call.arguments)
            else:
                result = await asyncio.to_thread(method, *call.arguments)
        except ModelError as error:
            result = error
        except Exception as error:
            cause = str(error) if isinstance(error, TrimwickError) else repr(error)
            result = ModelError(f"on a Ray worker: {cause}", fatal=True)
        self._results.put_nowait((call.number, result))


def _build(spec: Spec) -> Any:
    if spec.is_judge:
        assert isinstance(spec.setup, JudgeSetup)
        built = load_plugin("judges", spec.setup.settings.name)(spec.setup)
        built.prepare(has_secrets=False)
        identity = built.identity()
    else:
        built = build_model(spec.setup)
        built.prepare(download=True)
        identity = built.fingerprint()
    if spec.identity is not None and identity != spec.identity:
        raise TrimwickError(
            "its weights or source differ from the coordinator's. Put the same files at the same path on every machine."
        )
    return built
