"""`trimwick run`: asks what is not stored, judges what is not judged, and counts the ledger."""

import asyncio
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile, zip_longest
from typing import Any, Unpack

from trimwick.config.project import Project
from trimwick.core.blocking import run_blocking
from trimwick.core.errors import ModelError
from trimwick.core.types import Job
from trimwick.core.wording import age, count
from trimwick.judges.chain import LaterJudge
from trimwick.judges.records.checks import no_users
from trimwick.results.history import record_history
from trimwick.results.imported import imported_pairings
from trimwick.results.ledger import Ledger, count_up
from trimwick.results.records import pair
from trimwick.runner.conversation import Connection, Conversations
from trimwick.runner.judging import Numbered
from trimwick.runner.plan import VersionOnList, Work
from trimwick.runner.progress import Progress
from trimwick.runner.recorder import Recorder
from trimwick.store import runs, traffic, transcripts
from trimwick.store.database import Database, reading, writing
from trimwick.store.marks import move_out_of_database
from trimwick.workflows.run_freshness import FreshnessLog
from trimwick.workflows.run_request import RunOptions, RunRequest
from trimwick.workflows.run_retests import check_retests
from trimwick.workflows.run_sharing import sharing_responses

_log = logging.getLogger("trimwick")


@dataclass(frozen=True)
class RunResult:
    """What a run or an import produced."""

    ledger: Ledger
    requests: int
    """Replies received in this run."""
    problems: Sequence[str]
    """Why some conversations have no result. The next run tries them again."""
    later_judges: Sequence[LaterJudge] = ()
    """For a chain of judges, how many of the replies judged in this run each later one was asked about."""

    def to_json(self) -> dict[str, Any]:
        return self.ledger.to_json() | {
            "requests": self.requests,
            "problems": list(self.problems),
            "later_judges": [each.to_json() for each in self.later_judges],
        }


def dry_run(project: Project, **options: Unpack[RunOptions]) -> dict[str, Work]:
    """Returns what a run would ask of each version. It asks nothing, downloads nothing and stores nothing."""
    request = RunRequest(project, options, download=False)
    request.require_work()
    with reading(project.state) as database:
        work = request.plan(database)
    for name in (name for name, each in work.items() if each.requests):
        request.chosen[name].setup.api_key()
    return work


def run(project: Project, *, progress: Progress | None = None, **options: Unpack[RunOptions]) -> RunResult:
    """Asks the versions their questions, and returns the ledger. It blocks, also inside a notebook's event loop."""
    has_functions = any(each.kind == "python" or each.tools for each in project.settings.versions.values())
    return run_blocking(run_async(project, progress=progress, **options), any_loop=not has_functions)


async def run_async(
    project: Project, *, progress: Progress | None = None, **options: Unpack[RunOptions]
) -> RunResult:
    """The same as `run`, in the caller's event loop."""
    return await carry_out(RunRequest(project, options, download=True), progress)


async def carry_out(request: RunRequest, progress: Progress | None = None) -> RunResult:
    """Makes the run that was requested."""
    project = request.project
    request.judging.warn_of_public_secrets()
    for name, questions in request.questions.items():
        if note := no_users(project, name, questions):
            _log.warning("%s", note)
    with writing(project.state) as database:
        move_out_of_database(project.folder, database)
        return await _Run(request, database, progress or Progress()).carry_out()


class _Run:
    """One run, while it holds the database's write lock."""

    def __init__(self, request: RunRequest, database: Database, progress: Progress) -> None:
        self._request, self._database, self._progress = request, database, progress
        self._keys = request.keys(database)
        # Lists that are asked in place of the project's own have nothing to do with its imports or its traffic.
        self._imported = [] if request.project.in_memory else imported_pairings(request.project, database)
        self._has_traffic = not request.project.in_memory and bool(traffic.versions(database))
        self._traffic_problems: list[str] = []
        if not (self._imported or self._has_traffic):
            request.require_work()
        self._work = request.plan(database)
        self._recorder = Recorder(database, self._keys, request.scope.seed, request.judging, progress)
        self._connections: dict[str, Connection] = {}
        self._unreachable: dict[str, str] = {}
        self._freshness: dict[str, FreshnessLog] = {}

    async def carry_out(self) -> RunResult:
        request, database = self._request, self._database
        pairings = pair(self._keys, request.questions) + self._imported
        try:
            request.engine.start()
            await self._connect()
            await asyncio.to_thread(request.judging.prepare, (q for each in pairings for q in each.questions))
            run_id = self._begin()
            await self._ask()
            await self._judge(pairings)
            if self._has_traffic:
                await self._judge_traffic()
            if not request.locked:
                await check_retests(request.project, database, request.judging, pairings)
        finally:
            for connection in self._connections.values():
                await connection.close()
            await request.engine.close()
            request.judging.store.close()
        ledger = count_up(request.project, database, request.judging, pairings)
        if not request.accounts.budget.is_spent:
            with database:
                runs.end_run(database, run_id)
                for name, log in self._freshness.items():
                    if name in ledger.versions:  # With no lists, it has no results.
                        log.end(ledger.versions[name])
            for evidence in ledger.versions.values():
                evidence.read_freshness(database)
        record_history(database, ledger, request.judging)
        problems = [*self._problems(), *self._traffic_problems, *request.judging.problems]
        return RunResult(ledger, self._recorder.replies, problems, request.judging.later_judges)

    async def _connect(self) -> None:
        """Opens and checks each version that has work, before anything is paid for or retired."""
        request = self._request
        for name, assistant in request.chosen.items():
            if self._work[name].requests:
                connection = await assistant.open(
                    request.accounts, engine=request.engine, caller=request.callers[name]
                )
                self._connections[name] = connection._replace(recorded=request.recorded)
        self._connections |= sharing_responses(self._connections, request.chosen)
        checks = await asyncio.gather(
            *(connection.model.check() for connection in self._connections.values()), return_exceptions=True
        )
        for name, failure in zip(list(self._connections), checks, strict=True):
            if isinstance(failure, ModelError):
                self._unreachable[name] = str(failure)
                await self._connections.pop(name).model.close()
            elif failure:
                raise failure

    def _begin(self) -> int:
        request, database = self._request, self._database
        names: dict[str, str] = {}
        with database:
            for name, assistant in request.chosen.items():
                key, work = self._keys[name], self._work[name]
                if (first := names.setdefault(key, name)) != name:
                    _log.warning(
                        "%s and %s have the same settings, so they share their replies.", first, name
                    )
                    continue
                log = FreshnessLog(database, key, request.lists if assistant.can_change_unseen else ())
                if name in self._unreachable:
                    log.could_not_reach()
                    continue
                log.begin(work)
                self._freshness[name] = log
                assistant.save(database, key)
                transcripts.retire(database, work.replaced)
                transcripts.retire(database, work.restarted, set_aside=True)
                for list_name in request.lists:
                    runs.save_scope(database, key, list_name, request.scope)
                if work.oldest_reused and assistant.can_change_unseen:
                    _log.warning(
                        "%s: reusing %s from the endpoint, the oldest %s. If the app behind it has changed, "
                        "set `revision` or use --fresh.",
                        name,
                        count(work.reused, "stored reply", "stored replies"),
                        age(min(work.oldest_reused.values())),
                    )
            return runs.start_run(database, request.signature(database))

    async def _ask(self) -> None:
        request, connections = self._request, self._connections
        if connections or not self._unreachable:
            self._progress.start({name: self._work[name].requests for name in connections})
        # Endpoints share one limit and take turns; a model that fills this machine runs alone.
        stages = [
            (
                [name for name, connection in connections.items() if not connection.model.batch],
                request.concurrency,
            )
        ]
        stages += [
            ([name], connection.model.batch)
            for name, connection in connections.items()
            if connection.model.batch
        ]
        for names, concurrency in stages:
            jobs = _in_turn(map(self._jobs, names))
            await request.engine.run(
                Conversations(connections, with_abandoned=True), jobs, concurrency, self._recorder.record
            )
            for name in names:
                await connections[name].close()
        self._recorder.judge_stored()

    def _jobs(self, name: str) -> Iterator[Job]:
        caller, budget = self._connections[name].caller, self._request.accounts.budget
        seed = None if self._connections[name].model.ignores_seed else self._request.scope.seed
        jobs = self._work[name].jobs(name, seed)
        load = self._request.judging.store.load
        jobs = (
            job if (own := load(job.transcript)) is job.transcript else replace(job, transcript=own)
            for job in jobs
        )
        return takewhile(lambda _: not (caller.stopped or budget.is_spent), jobs)

    async def _judge(self, pairings: Sequence[VersionOnList]) -> None:
        judging = self._request.judging
        judging.place_with(self._request.engine)
        for batch, versions in judging.unjudged(self._database, pairings, self._progress):
            await self._mark(batch, versions)

    async def _mark(self, batch: Sequence[Numbered], versions: Sequence[str]) -> None:
        judging = self._request.judging
        marking = asyncio.get_running_loop().run_in_executor(
            None, judging.judge_batch, [each for _, each in batch], versions
        )
        try:
            await asyncio.shield(marking)
        finally:  # After Ctrl-C too, since these verdicts may have been paid for.
            judging.save(self._database, batch, await marking)

    async def _judge_traffic(self) -> None:
        from trimwick.workflows.traffic_judging import TrafficJudge

        judge = TrafficJudge(self._request.project, self._database, self._request.judging)
        for batch in judge.unjudged(self._progress):
            marking = asyncio.get_running_loop().run_in_executor(None, judge.judge, batch)
            try:
                await asyncio.shield(marking)
            finally:
                judge.save_batch(await marking)
        self._traffic_problems += filter(None, [judge.locked])

    def _problems(self) -> list[str]:
        request, problems = self._request, list(self._request.locked)
        for name, caller in request.callers.items():
            place, errors = request.project.place("versions", name), self._recorder.errors[name]
            if name in self._unreachable:
                problems.append(f"{place}: {self._unreachable[name]} Nothing was asked of it.")
            elif caller.stopped:
                problems.append(f"{place}: stopped early: {caller.stopped}")
            elif errors:
                commonest = errors.most_common(1)[0][0]
                problems.append(
                    f"{place}: {count(errors.total(), 'conversation')} failed. The commonest cause: {commonest}"
                )
        if request.accounts.budget.is_spent:
            problems.append(request.accounts.budget.problem)
        elif request.fresh and len(problems) > len(self._unreachable) + len(request.locked):
            problems[-1] += " Leave out --fresh to ask only what is missing."
        return problems


def _in_turn(queues: Iterable[Iterator[Job]]) -> Iterator[Job]:
    return (job for jobs in zip_longest(*queues) for job in jobs if job is not None)
