"""A run: ask what is not yet stored, judge what is not yet judged, and count."""

import asyncio
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Unpack

from trimwick.core.blocking import run_blocking
from trimwick.core.errors import ModelError
from trimwick.core.nouns import Job, Transcript
from trimwick.core.plugins import load_plugin
from trimwick.core.project import Project
from trimwick.core.protocols import Engine
from trimwick.core.wording import age, count
from trimwick.measure.converse import Conversations
from trimwick.measure.history import record_history
from trimwick.measure.ledger import Ledger, count_up
from trimwick.measure.plan import Work
from trimwick.measure.progress import Progress
from trimwick.measure.records import imported_pairings, pair
from trimwick.measure.request import Request, RunOptions
from trimwick.store import runs, transcripts
from trimwick.store.database import Database, reading, writing

_log = logging.getLogger("trimwick")


@dataclass(frozen=True)
class RunResult:
    ledger: Ledger
    requests: int
    """Replies received in this run."""
    problems: Sequence[str]
    """Why some conversations have no result. The next run tries them again."""

    def to_json(self) -> dict[str, Any]:
        return self.ledger.to_json() | {"requests": self.requests, "problems": list(self.problems)}


def dry_run(project: Project, **options: Unpack[RunOptions]) -> dict[str, Work]:
    """What a run would ask of each version. It asks nothing, downloads nothing and stores nothing."""
    request = Request(project, options, download=False)
    request.require_work()
    with reading(project.state) as database:
        return request.plan(database)


def run(project: Project, *, progress: Progress | None = None, **options: Unpack[RunOptions]) -> RunResult:
    """Blocks until the run ends, also inside a notebook's running event loop."""
    return run_blocking(run_async(project, progress=progress, **options))


async def run_async(
    project: Project, *, progress: Progress | None = None, **options: Unpack[RunOptions]
) -> RunResult:
    request = Request(project, options, download=True)
    request.judging.warn_of_public_secrets()
    with writing(project.state) as database:
        return await _Run(request, database, progress or Progress()).carry_out()


class _Run:
    def __init__(self, request: Request, database: Database, progress: Progress) -> None:
        self._request, self._database, self._progress = request, database, progress
        self._keys = request.keys(database)
        self._imported = imported_pairings(request.project, database)
        if not self._imported:
            request.require_work()
        self._work = request.plan(database)
        self._worker = Conversations(request.chosen)
        self._errors: dict[str, Counter[str]] = {name: Counter() for name in request.chosen}
        self._replies = 0

    async def carry_out(self) -> RunResult:
        request, database = self._request, self._database
        pairings = pair(self._keys, request.questions) + self._imported
        try:
            problems = await self._check_models()
            if not problems:
                await asyncio.to_thread(
                    request.judging.prepare, [q for each in pairings for q in each.questions]
                )
                run_id = self._begin()
                await self._ask()
                with database:
                    runs.end_run(database, run_id)
                problems = list(self._problems())
                if problems and request.fresh:
                    problems[-1] += " Leave out --fresh to ask only what is missing."
        finally:
            for assistant in request.chosen.values():
                await assistant.model.close()
        judging = request.judging
        for batch in judging.unjudged(database, pairings, self._progress):
            marking = asyncio.ensure_future(
                asyncio.to_thread(judging.mark, [each.transcript for each in batch])
            )
            try:
                await asyncio.shield(marking)
            finally:  # After Ctrl-C too, since these verdicts may have been paid for.
                judging.save(database, batch, await marking)
        ledger = count_up(request.project, database, judging, pairings)
        record_history(database, ledger, judging)
        return RunResult(ledger, self._replies, problems + judging.problems)

    async def _check_models(self) -> list[str]:
        """Before anything is paid for or retired."""
        failures: dict[str, list[str]] = {}
        for name, assistant in self._request.chosen.items():
            try:
                if self._work[name].requests:
                    await assistant.model.check()
            except ModelError as error:
                failures.setdefault(str(error), []).append(name)
        others = len(self._request.chosen) > sum(map(len, failures.values()))
        place = self._request.project.place
        return [
            f"{place('versions', names[0])}: {problem} Nothing was asked"
            + ("; --version runs the other versions alone." if others else ".")
            for problem, names in failures.items()
        ]

    def _begin(self) -> int:
        request, database = self._request, self._database
        with database:
            for name, assistant in request.chosen.items():
                work = self._work[name]
                runs.save_version(
                    database, self._keys[name], assistant.settings_key, name, assistant.settings
                )
                transcripts.retire(database, work.replaced)
                for list_name in request.lists:
                    runs.save_scope(database, self._keys[name], list_name, request.scope)
                if work.oldest_reused and assistant.model.remote:
                    _log.warning(
                        "%s: reusing %s from the endpoint, the oldest %s. If the app behind it has changed, "
                        "change `revision` or use --fresh.",
                        name,
                        count(work.reused, "stored reply", "stored replies"),
                        age(work.oldest_reused),
                    )
            return runs.start_run(database, request.signature(database))

    async def _ask(self) -> None:
        engine: Engine = load_plugin("engines", "local")()
        batches = {
            name: each.model.batch for name, each in self._request.chosen.items() if self._work[name].requests
        }
        self._progress.start({name: self._work[name].requests for name in batches})
        # Endpoints share one limit and take turns; a model that fills this machine runs alone.
        stages = [([name for name, batch in batches.items() if not batch], self._request.concurrency)]
        stages += [([name], batch) for name, batch in batches.items() if batch]
        for names, concurrency in stages:
            jobs = _in_turn(self._work[name].jobs(name, self._request.scope.seed) for name in names)
            await engine.run(self._worker, jobs, concurrency, self._record)
            for name in names:
                await self._request.chosen[name].model.close()

    def _record(self, job: Job, transcript: Transcript) -> None:
        with self._database:
            transcripts.save(
                self._database, self._keys[job.version], transcript, job.repeat, self._request.scope.seed
            )
        if transcript.error:
            self._errors[job.version][transcript.error] += 1
            self._progress.advance(job.version, len(transcript.question.turns) - len(transcript.replies))
        else:
            self._replies += 1
            self._progress.advance(job.version, 1)

    def _problems(self) -> Iterator[str]:
        for name, errors in self._errors.items():
            place = self._request.project.place("versions", name)
            if name in self._worker.stopped:
                yield f"{place}: stopped early: {self._worker.stopped[name]}"
            elif errors:
                commonest = errors.most_common(1)[0][0]
                yield f"{place}: {count(errors.total(), 'conversation')} failed. The commonest cause: {commonest}"


def _in_turn(queues: Iterable[Iterator[Job]]) -> Iterator[Job]:
    return (job for jobs in zip_longest(*queues) for job in jobs if job is not None)
