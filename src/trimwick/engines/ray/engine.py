"""The Ray engine, and the proxies through which the coordinator reaches models and judges on the cluster."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from trimwick.config.settings import Secret
from trimwick.config.setup import JudgeSetup, Setup
from trimwick.core.batching import batched
from trimwick.core.errors import ModelError
from trimwick.core.protocols import Judge, Model
from trimwick.core.types import Message, Reply, ToolSpec, Transcript, Verdict
from trimwick.engines.local import LocalEngine
from trimwick.engines.ray.cluster import connect, homes_for, shape_for
from trimwick.engines.ray.host import Spec

if TYPE_CHECKING:
    from trimwick.engines.ray.pool import Pool


class RayEngine(LocalEngine):
    """An engine that holds conversations in this process, and runs models and heavy judges on Ray workers."""

    def __init__(self) -> None:
        self._pools: dict[bool, Pool] = {}
        self._owns_connection = False

    def start(self) -> None:
        self._owns_connection = connect()

    def place_model(self, setup: Setup, model: Model) -> Model:
        identity = None if callable(setup.settings.model) else model.fingerprint()
        return _RemoteModel(
            model, self._pool(heavy=bool(model.batch)), Spec(setup.portable(), False, identity)
        )

    def place_judge(self, setup: JudgeSetup, judge: Judge) -> Judge:
        if not judge.heavy:
            return judge
        return _RemoteJudge(judge, self._pool(heavy=True), Spec(setup.portable(), True, judge.identity()))

    async def close(self) -> None:
        for pool in self._pools.values():
            await pool.close()
        if self._owns_connection:
            import ray

            ray.shutdown()

    def _pool(self, *, heavy: bool) -> "Pool":
        import ray

        from trimwick.engines.ray.pool import Pool

        if heavy not in self._pools:
            nodes = ray.nodes()
            self._pools[heavy] = Pool(shape_for(nodes, heavy=heavy), [] if heavy else homes_for(nodes))
        return self._pools[heavy]


class _RemoteModel(Model):
    def __init__(self, model: Model, pool: "Pool", spec: Spec) -> None:
        self._pool, self._spec = pool, pool.add(spec)
        self.batch = model.batch and model.batch * pool.shape.workers
        self.takes_tools, self.takes_context = model.takes_tools, model.takes_context
        self.seeded, self.keeps_history = model.seeded, model.keeps_history
        self.remote, self.ignores_seed = model.remote, model.ignores_seed

    async def check(self) -> None:
        await self._pool.call(self._spec, "check")

    async def reply(self, messages: Sequence[Message], seed: int) -> Reply:
        reply: Reply = await self._pool.call(self._spec, "reply", messages, seed)
        return reply

    async def reply_with(self, tools: Sequence[ToolSpec], messages: Sequence[Message], seed: int) -> Reply:
        reply: Reply = await self._pool.call(self._spec, "reply_with", tools, messages, seed)
        return reply

    async def close(self) -> None:
        await self._pool.call_everywhere(self._spec, "close")


class _RemoteJudge(Judge):
    """A proxy for a judge on the workers. It is made in the run's event loop, and called from another thread."""

    def __init__(self, judge: Judge, pool: "Pool", spec: Spec) -> None:
        self._judge, self._pool, self._spec = judge, pool, pool.add(spec)
        self._loop = asyncio.get_running_loop()
        self.name = judge.name
        self.reads_meaning, self.reads_secrets = judge.reads_meaning, judge.reads_secrets
        self.batch = judge.batch * pool.shape.workers

    def identity(self) -> str:
        return self._judge.identity()

    def judge(self, transcripts: Sequence[Transcript], secrets: Sequence[Secret]) -> list[list[Verdict]]:
        shares = [
            asyncio.run_coroutine_threadsafe(self._judge_share(batch, secrets), self._loop)
            for batch in batched(transcripts, self._judge.batch)
        ]
        return [verdicts for share in shares for verdicts in share.result()]

    async def _judge_share(
        self, transcripts: Sequence[Transcript], secrets: Sequence[Secret]
    ) -> list[list[Verdict]]:
        losses = 0
        while True:
            try:
                return list(await self._pool.call(self._spec, "judge", transcripts, secrets))
            except ModelError as error:
                if (losses := losses + 1) > error.spare_tries:
                    return [[Verdict(error=str(error))] * len(each.replies) for each in transcripts]
