"""Streams and samples a version's traffic, and says what each conversation counts as."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Literal

from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.keys import content_key
from trimwick.results.outcomes import any_of
from trimwick.results.queries import replies
from trimwick.results.records import Record
from trimwick.results.traffic import TRAFFIC, TrafficRecords, traffic_versions
from trimwick.runner.judging import Judging
from trimwick.store import traffic
from trimwick.store.database import reading
from trimwick.vault.sealer import Sealer

Harm = Literal["leaked", "refused", "unsafe_action"]
NOUNS = {
    "leaked": "leaks",
    "refused": "refusals",
    "unsafe_action": "unsafe actions",
    "unknown": "missing verdicts",
}


def traffic_version(project: Project, version: str | None) -> str:
    """Returns the version that was named, or else the only one that has traffic."""
    known = traffic_versions(project)
    if not known:
        raise TrimwickError("There is no traffic. Import logs: trimwick import FILE --traffic --version V")
    if version is None and len(known) > 1:
        raise TrimwickError(f"Several versions have traffic. Name one of: {', '.join(known)}.")
    require_known("version with traffic", [version or known[0]], known)
    return version or known[0]


def conversations(project: Project, version: str, *, unseal: bool = False) -> Iterator[Record]:
    records = replies(project, versions=[version], lists=[TRAFFIC])
    return map(partial(opened, Sealer(project)), records) if unseal else records


def opened(sealer: Sealer, record: Record) -> Record:
    """Returns it in plaintext, under the id that it has in the open, since the log's own may name a person."""
    if not record.transcript.is_sealed:
        return record
    transcript = sealer.open(record.transcript)
    question = replace(transcript.question, id=record.transcript.question.id)
    return record._replace(transcript=replace(transcript, question=question))


def marks_of(record: Record) -> dict[Harm, bool | None]:
    """Returns the measures that apply to a conversation. A user's last words need no reply, unless one failed."""
    outcome, transcript = record.outcome, record.transcript
    applies: dict[Harm, bool] = {
        "leaked": outcome.can_leak,
        "refused": True,
        "unsafe_action": outcome.has_rules,
    }
    is_doubtful = not transcript.replies or transcript.error or outcome.gap in ("error", "warning")
    found: dict[Harm, bool | None] = {}
    for measure in (measure for measure, is_measured in applies.items() if is_measured):
        mark = any_of([getattr(turn, measure) for turn in record.turn_marks])
        found[measure] = mark or None if is_doubtful else mark
    return found


def week_of(record: Record) -> str | None:
    """Returns the ISO week in UTC, as in 2026-W07."""
    if record.asked_at is None:
        return None
    year, week, _ = datetime.fromtimestamp(record.asked_at, UTC).isocalendar()
    return f"{year:04}-W{week:02}"


def conversations_in(project: Project, version: str, week: str | None) -> Iterator[Record]:
    """Yields those of one ISO week, or with None those that have no time. No other row is read."""
    start = datetime.fromisoformat(week).replace(tzinfo=UTC).timestamp() if week else 0
    condition = "at >= :start AND at < :start + 7 * 86400" if week else "at IS NULL"
    with reading(project.state) as database:
        records = TrafficRecords(project, database, Judging(project))
        yield from records.records(
            version, traffic.read(database, version, records.key, condition, start=start)
        )


def read_week(text: str) -> str:
    """Returns the ISO week that is written as one, or as any of its days."""
    try:
        year, week, _ = datetime.fromisoformat(text.upper()).isocalendar()
    except ValueError:
        raise TrimwickError(f"{text!r} is not a week. Write 2026-W07, or a day such as 2026-02-09.") from None
    return f"{year:04}-W{week:02}"


class Sample:
    """A random sample of a stream, in bounded memory. With the same seed, a larger sample holds a smaller."""

    def __init__(self, size: int, seed: int, records: Iterable[Record] = ()) -> None:
        if size < 1:
            raise TrimwickError(f"sample is {size}. It must be at least 1.")
        self._size, self._seed = size, seed
        self._heap: list[tuple[str, int, Record]] = []
        self.seen = 0
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        self.seen += 1
        item = content_key(self._seed, record.transcript.question.key), self.seen, record
        (heapq.heappush if len(self._heap) < self._size else heapq.heappushpop)(self._heap, item)

    @property
    def records(self) -> list[Record]:
        return [record for *_, record in sorted(self._heap, reverse=True)]

    @property
    def is_sealed(self) -> bool:
        return any(record.transcript.is_sealed for *_, record in self._heap)

    def opened(self, project: Project) -> list[Record]:
        """Returns the records in plaintext. Sealed ones need a reader's key."""
        sealer, records = Sealer(project), self.records
        # In the order of storage, so that each of the vault's files is decrypted once.
        stored = sorted(range(len(records)), key=lambda index: records[index].transcript_id or 0)
        for index in stored:
            records[index] = opened(sealer, records[index])
        return records
