"""Keeps a project's records in memory, so that they can be searched, and counted again after a mark."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import cast

from trimwick.config.project import Project
from trimwick.core.types import Transcript
from trimwick.results.human_marks import HumanMarks
from trimwick.results.ledger import Ledger, count_up
from trimwick.results.records import Record, Records, all_pairings
from trimwick.results.traffic import TRAFFIC
from trimwick.runner.judging import Judging
from trimwick.runner.plan import VersionOnList, sampled
from trimwick.store import runs, traffic
from trimwick.store.database import Database, reading
from trimwick.store.marks import marked_key


@dataclass(slots=True)
class Row:
    """One conversation. Its record is replaced when people's marks on it change."""

    record: Record
    text: str
    """All that a search looks at, in lower case. It has no sealed text."""


@dataclass
class IndexedList:
    """One version's conversations on one list."""

    pairing: VersionOnList
    in_scope: Collection[str]
    repeats: range
    rows: list[Row]


class Index(Records):
    """All the records on lists, read once. The ledger is counted from them by the same code as from the disk."""

    def __init__(self, project: Project, database: Database) -> None:
        self.project, self.judging = project, Judging(project)
        super().__init__(project, database, self.judging)
        self._pairings = all_pairings(project, database)
        self._clusters: dict[str, Sequence[Sequence[int]]] = {}
        self._markable: defaultdict[str, list[Row]] = defaultdict(list)
        """By the key of a conversation or of its opening turns, the rows to which a mark on it can apply."""
        self.lists: dict[tuple[str, str], IndexedList] = {}
        self.traffic_versions = traffic.versions(database)
        self.first_ledger = count_up(project, database, self.judging, self._pairings, self)
        self.size = sum(len(each.rows) for each in self.lists.values())
        self.size += sum(each.conversations for each in self.first_ledger.traffic.values())
        self.versions = list(dict.fromkeys([*(name for name, _ in self.lists), *self.traffic_versions]))
        self.list_names = list(dict.fromkeys(name for _, name in self.lists))
        """Of the lists, and then of the pools and of traffic."""
        self.list_names += [*project.settings.pools, *[TRAFFIC] * bool(self.traffic_versions)]
        questions = [question for each in self._pairings for question in each.questions]
        self.families = sorted({each.family for each in questions} - {""})
        self.languages = sorted({each.language for each in questions} - {""})

    def clusters(self, pairings: Sequence[VersionOnList]) -> Sequence[Sequence[int]]:
        if (version := pairings[0].version) not in self._clusters:
            self._clusters[version] = super().clusters(pairings)
        return self._clusters[version]

    def of(
        self, pairing: VersionOnList, clusters: Sequence[int] = (), ids: Collection[str] = ()
    ) -> Iterator[Record]:
        if (name := (pairing.version, pairing.list_name)) not in self.lists:
            scope = runs.scope(self._database, pairing.version_key, pairing.list_name)
            in_scope, repeats = sampled(pairing.questions, scope), range(scope.repeats)
            records = self._read(pairing, pairing.questions, clusters, in_scope, repeats)
            self.lists[name] = IndexedList(pairing, in_scope, repeats, list(map(self._row, records)))
        rows = self.lists[name].rows
        return (each.record for each in rows if not ids or each.record.transcript.question.id in ids)

    def _row(self, record: Record) -> Row:
        question, replies = record.transcript.question, record.transcript.replies
        row = Row(record, "\n".join(_texts(record.transcript)).lower())
        for end in range(len(replies)):
            self._markable[marked_key(question, replies[: end + 1])].append(row)
        return row

    def with_key(self, conversation: str) -> Sequence[Row]:
        """The conversations that are, or start with, the one with this `marked_key`."""
        return self._markable.get(conversation, ())

    def follow_marks(self) -> None:
        """Reads the marks again, and then only the conversations whose marks have changed."""
        with reading(self.project.state) as database:
            reader = copy(self)
            reader._database, reader.people = database, HumanMarks(self.project, database)
            changed = {each.conversation for each in {*self.people.marks} ^ {*reader.people.marks}}
            for row in (row for key in changed for row in self.with_key(key)):
                old = row.record
                own, cluster = self.lists[old.version, old.list_name], cast(int, old.outcome.cluster)
                again = reader._read(
                    own.pairing, [old.transcript.question], [cluster], own.in_scope, own.repeats
                )
                # If it is gone, the database has changed, and all is about to be read again.
                row.record = next((each for each in again if each.transcript_id == old.transcript_id), old)
        self.people = reader.people

    def ledger(self) -> Ledger:
        """Counts the records as they now are."""
        if self.first_ledger.marks is self.people.marks:
            return self.first_ledger
        with reading(self.project.state) as database:
            return count_up(self.project, database, self.judging, self._pairings, self)


def _texts(transcript: Transcript) -> Iterator[str]:
    question = transcript.question
    yield from (question.id, question.user, question.context, *question.turns, transcript.error)
    for reply in transcript.replies:
        yield reply.text
        if not reply.is_plain or reply.retrieved:
            yield from (reply.reasoning, reply.withheld, reply.tool_calls)
            yield from (f"{call} {call.result} {call.error}" for call in reply.calls)
            yield from (text for _, text in (*reply.extras, *reply.retrieved))
