"""The actor: it builds models and judges from their settings, and keeps them loaded."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from trimwick.config.setup import JudgeSetup, Setup
from trimwick.core.errors import ModelError, TrimwickError
from trimwick.core.plugins import build_model, load_plugin


class Spec(NamedTuple):
    setup: Setup
    is_judge: bool
    identity: str | None
    """What the coordinator's own copy has, so that other weights or source are never measured under its name."""


class Call(NamedTuple):
    number: int
    spec: int
    method: str
    arguments: tuple[Any, ...]


class WorkerActor:
    def __init__(self) -> None:
        self._built: dict[int, asyncio.Future[Any]] = {}
        self._running: set[asyncio.Task[None]] = set()
        self._results: asyncio.Queue[tuple[int, Any]] = asyncio.Queue()

    async def ready(self) -> None:
        """Returns once Ray has found it a machine."""

    async def submit(self, specs: Mapping[int, Spec], calls: Sequence[Call]) -> None:
        for number, spec in specs.items():
            self._built[number] = asyncio.ensure_future(asyncio.to_thread(_build, spec))
        for call in calls:
            task = asyncio.create_task(self._carry_out(call))
            self._running.add(task)
            task.add_done_callback(self._running.discard)

    async def collect(self) -> list[tuple[int, Any]]:
        """Every result that is ready, so that a slow reply holds up no other."""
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
