"""Stores replies as they arrive."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Mapping

from trimwick.core.types import Job, Transcript
from trimwick.runner.judging import Judging
from trimwick.runner.progress import Progress
from trimwick.store.database import Database

_JUDGED_AT_ONCE, _FEW = 128, 8
_GATHERING_SECONDS = 0.003
"""A commit costs as much as storing several replies, so while many are arriving it waits this long for more."""


class Recorder:
    """Writes a run's replies to the database. Replies that arrive together share one commit."""

    def __init__(
        self, database: Database, keys: Mapping[str, str], seed: int, judging: Judging, progress: Progress
    ) -> None:
        self._database, self._keys, self._seed = database, keys, seed
        self._judging, self._progress = judging, progress
        self.replies, self._is_busy = 0, False
        self.errors: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._waiting: list[tuple[Job, Transcript, asyncio.Future[None]]] = []
        self._to_judge: list[tuple[int, Transcript]] = []
        self._versions: list[str] = []

    async def record(self, job: Job, transcript: Transcript) -> None:
        """Returns once the transcript is committed, so a killed process loses only the requests in flight."""
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_later(_GATHERING_SECONDS * self._is_busy, self._commit)
        committed: asyncio.Future[None] = loop.create_future()
        self._waiting.append((job, transcript, committed))
        await committed
        if len(self._to_judge) >= _JUDGED_AT_ONCE:
            await asyncio.sleep(0)  # The other lanes' requests go out first.
            self.judge_stored()

    def judge_stored(self) -> None:
        """Judges the replies stored so far. An instant judge does so during the run, which spares reading them back."""
        batch, versions, self._to_judge, self._versions = self._to_judge, self._versions, [], []
        if batch:
            marks = self._judging.judge_batch([transcript for _, transcript in batch], versions)
            self._judging.save(self._database, batch, marks)

    def _commit(self) -> None:
        batch, self._waiting = self._waiting, []
        self._is_busy, failure = len(batch) > _FEW, None
        try:
            self._store([(job, transcript) for job, transcript, _ in batch])
        except Exception as error:
            failure = error
        for *_, committed in batch:
            if committed.done():
                continue
            if failure:
                committed.set_exception(failure)
                committed.exception()  # Only the first lane to wake reports it; the rest are cancelled.
            else:
                committed.set_result(None)

    def _store(self, batch: list[tuple[Job, Transcript]]) -> None:
        keyed = [(self._keys[job.version], job, transcript) for job, transcript in batch]
        for id_, job, transcript in self._judging.store.save(self._database, keyed, self._seed):
            if transcript.error:
                self.errors[job.version][transcript.error] += 1
                self._progress.advance(job.version, len(transcript.question.turns) - len(transcript.replies))
                continue
            self.replies += 1
            self._progress.advance(job.version, 1)
            if self._judging.judge.instant and transcript.complete:
                self._versions.append(job.version)
                self._to_judge.append((id_, transcript))
