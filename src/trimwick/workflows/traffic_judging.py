"""Judges stored traffic that lacks verdicts, and keeps each conversation's marks beside it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from trimwick.config.project import Project
from trimwick.core.batching import batched
from trimwick.core.errors import Locked
from trimwick.core.types import Transcript, Verdict
from trimwick.results.traffic import TrafficRecords
from trimwick.runner.judging import Judging, is_missing
from trimwick.runner.progress import Progress
from trimwick.runner.traffic import judged_as
from trimwick.store import traffic
from trimwick.store.database import Database
from trimwick.store.traffic import TrafficFile, TrafficRow
from trimwick.store.vault import Destroyed
from trimwick.vault.sealer import without_words

Batch = Sequence[tuple[TrafficFile, TrafficRow]]


class TrafficJudge:
    """Brings the verdicts and the stored marks of traffic up to date, a batch at a time."""

    def __init__(self, project: Project, database: Database, judging: Judging) -> None:
        self._project, self._database, self._judging = project, database, judging
        self.records = TrafficRecords(project, database, judging)
        self._is_prepared = False
        self.locked = ""
        """Why some traffic could not be judged, for want of a key."""

    def verdicts(self, batch: Sequence[tuple[TrafficFile, Transcript]]) -> list[list[Verdict]]:
        if not self._is_prepared:
            # Stand-ins for ids keep a user's own out of the warnings.
            self._judging.prepare(replace(each.question, id=each.question.key[:8]) for _, each in batch)
            self._is_prepared = True
        parts = batched(batch, self._judging.judge.batch)
        return [each for some in parts for each in judged_as(self._project, self._judging, some)]

    def save(self, row: int, stored: Transcript, verdicts: Sequence[Verdict] | None) -> None:
        """`stored` is the conversation as the database has it. The caller commits."""
        if verdicts is not None:
            verdicts = without_words(verdicts) if stored.is_sealed else verdicts
            traffic.save_verdicts(self._database, row, self.records.key, verdicts)
        # What the judge failed on stays out of date, and so is tried again.
        counted_by = "" if is_missing(verdicts) else self.records.counted_by
        traffic.save_marks(self._database, row, counted_by, self.records.counted_as(stored, verdicts))

    def unjudged(self, progress: Progress, versions: Sequence[str] = ()) -> Iterator[Batch]:
        """Yields the rows whose marks are out of date, for `judge` and then `save_batch`."""
        records = self.records
        for version in versions or records.versions:
            counts = traffic.counts(self._database, version)
            if not (stale := sum(number for _, by, _, number in counts if by != records.counted_by)):
                continue
            progress.start_judging(stale)
            files = {each.id: each for each in traffic.files(self._database, version)}
            rows = traffic.read(
                self._database, version, records.key, "counted_by != :by", by=records.counted_by
            )
            for some in batched(rows, self._judging.judge.batch):
                yield [(files[each.file], each) for each in some]
                progress.judged(len(some))

    def judge(self, batch: Batch) -> list[TrafficRow]:
        """Returns the rows that have verdicts. Those that only a threshold has changed for are not judged again."""
        done = [row for _, row in batch if not is_missing(row.verdicts)]
        rest = [(file, row) for file, row in batch if is_missing(row.verdicts) and self._can_open(row)]
        marks = self.verdicts([(file, row.transcript) for file, row in rest]) if rest else []
        return done + [row._replace(verdicts=each) for (_, row), each in zip(rest, marks, strict=True)]

    def save_batch(self, rows: Sequence[TrafficRow]) -> None:
        with self._database:
            for row in rows:
                self.save(row.id, row.transcript, row.verdicts)

    def can_judge(self) -> bool:
        """Whether the secrets can be read."""
        try:
            self._judging.store.sealer.open_secrets(self._judging.secrets)
        except Locked as error:
            self.locked = f"The traffic is stored and not judged, since a secret is sealed. {error}"
            return False
        return True

    def _can_open(self, row: TrafficRow) -> bool:
        if not row.transcript.is_sealed:
            return True
        try:
            return not self.locked and self._judging.store.sealer.may_open(row.transcript)
        except Destroyed:
            return False
        except Locked as error:
            self.locked = (
                f"Some sealed traffic is not judged. {error} Importing its files again needs no key."
            )
            return False
