"""Starts Ray workers, spreads calls over them, and replaces those that die."""

import asyncio
import itertools
from collections.abc import Sequence
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from trimwick.core.errors import ModelError
from trimwick.engines.ray.cluster import Shape
from trimwick.engines.ray.host import Call, Spec, WorkerActor

_SECONDS_FOR_THE_FIRST, _SECONDS_FOR_THE_REST = 300, 20
_MOST_CRASHES = 3


class _Worker:
    """One actor. Calls made in one turn of the loop travel together, since a message costs more than a request."""

    def __init__(self, actor: Any, specs: Sequence[Spec]) -> None:
        self.actor, self._specs = actor, specs
        self.pending: dict[int, asyncio.Future[Any]] = {}
        self.built: set[int] = set()
        self._outbox: list[Call] = []
        self._numbers = itertools.count()

    def call(self, spec: int, method: str, *arguments: Any) -> asyncio.Future[Any]:
        loop = asyncio.get_running_loop()
        if not self._outbox:
            loop.call_soon(self._send)
        self._outbox.append(Call(number := next(self._numbers), spec, method, arguments))
        self.pending[number] = loop.create_future()
        return self.pending[number]

    def settle(self, number: int, result: Any) -> None:
        future = self.pending.pop(number, None)
        if future is None or future.done():
            return
        if isinstance(result, Exception):
            future.set_exception(result)
        else:
            future.set_result(result)

    def _send(self) -> None:
        calls, self._outbox = self._outbox, []
        new = {call.spec: self._specs[call.spec] for call in calls if call.spec not in self.built}
        try:
            self.actor.submit.remote(new, calls)
            self.built.update(new)
        except Exception as error:
            for call in calls:
                self.settle(
                    call.number, ModelError(f"it cannot be sent to a Ray worker ({error}).", fatal=True)
                )


class Pool:
    """Equal workers, of which the least busy gets each call.

    `homes` lists node ids. Workers that ask for no resources need them, or Ray may put all on one machine.
    """

    def __init__(self, shape: Shape, homes: Sequence[str]) -> None:
        self.shape = shape
        self._homes = itertools.cycle(homes or [""])
        self._specs: list[Spec] = []
        self._workers: list[_Worker] = []
        self._actors: list[Any] = []
        self._supervisors: list[asyncio.Task[None]] = []
        self._starting: asyncio.Task[None] | None = None

    def add(self, spec: Spec) -> int:
        self._specs.append(spec)
        return len(self._specs) - 1

    async def call(self, spec: int, method: str, *arguments: Any) -> Any:
        while not self._workers or (self._starting and not self._starting.done()):
            if self._starting is None or self._starting.done():
                self._starting = asyncio.create_task(self._wait_for_workers())
            await asyncio.shield(self._starting)
        self._workers.append(self._workers.pop(0))  # Ties go to each in turn.
        return await min(self._workers, key=lambda worker: len(worker.pending)).call(spec, method, *arguments)

    async def call_everywhere(self, spec: int, method: str) -> None:
        calls = [worker.call(spec, method) for worker in self._workers if spec in worker.built]
        await asyncio.gather(*calls, return_exceptions=True)

    async def close(self) -> None:
        tasks = [*self._supervisors, *filter(None, [self._starting])]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for actor in self._actors:
            ray.kill(actor)

    async def _wait_for_workers(self) -> None:
        """Waits for a worker. At first it waits for all of them, or the quickest would be given all the work."""
        wanted = 1 if self._supervisors else self.shape.workers
        self._supervisors = self._supervisors or [
            asyncio.create_task(self._supervise(next(self._homes))) for _ in range(self.shape.workers)
        ]
        clock = asyncio.get_running_loop().time
        deadline = clock() + _SECONDS_FOR_THE_FIRST
        while len(self._workers) < wanted and clock() < deadline:
            if all(each.done() for each in self._supervisors):
                break
            await asyncio.sleep(0.05)
            if self._workers:
                deadline = min(deadline, clock() + _SECONDS_FOR_THE_REST)
        if not self._workers:
            raise ModelError(
                "no Ray worker started. Check that the cluster has room, and this trimwick on every machine.",
                fatal=True,
            )

    async def _supervise(self, home: str) -> None:
        """Runs one worker, and restarts it for as long as a new one can be started."""
        false_starts = 0
        while false_starts < _MOST_CRASHES:
            # Ray ignores a soft affinity for such a worker, so it is given a hard one until its machine fails.
            is_pinned = home and not false_starts
            place = NodeAffinitySchedulingStrategy(home, soft=False) if is_pinned else "SPREAD"
            options = {"num_cpus": self.shape.cpus, "num_gpus": self.shape.gpus, "scheduling_strategy": place}
            actor: Any = ray.remote(WorkerActor).options(**options).remote()
            self._actors.append(actor)
            try:
                await actor.ready.remote()
            except RayError:
                false_starts += 1
                continue
            self._workers.append(worker := _Worker(actor, self._specs))
            try:
                while True:
                    for number, result in await actor.collect.remote():
                        worker.settle(number, result)
            except RayError:
                self._workers.remove(worker)
                ray.kill(actor)
                for number in list(worker.pending):
                    lost = ModelError("the Ray worker died.", retry=True, wait=0, spare_tries=_MOST_CRASHES)
                    worker.settle(number, lost)
