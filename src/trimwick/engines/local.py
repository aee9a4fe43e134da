"""Runs conversations concurrently in this process."""

import asyncio
from collections.abc import Iterable

from trimwick.core.protocols import Engine, OnTranscript, Worker
from trimwick.core.types import Job


class LocalEngine(Engine):
    """The default engine, which runs `concurrency` conversations at a time as asyncio tasks."""

    async def run(self, worker: Worker, jobs: Iterable[Job], concurrency: int, record: OnTranscript) -> None:
        # The lanes draw from one iterator, so only the conversations under way are in memory.
        remaining = iter(jobs)

        async def lane() -> None:
            for job in remaining:
                async for transcript in worker.converse(job):
                    await record(job, transcript)

        try:
            async with asyncio.TaskGroup() as lanes:
                for _ in range(concurrency):
                    lanes.create_task(lane())
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
