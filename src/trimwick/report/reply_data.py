"""Encodes a report's replies as blocks of JSON that the page parses only when someone reads them."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby, islice
from typing import Any

from markupsafe import Markup

from trimwick.core.wording import printable
from trimwick.report.tables import tags
from trimwick.report.transcript import other_outputs, setting_of
from trimwick.results.headline import Column
from trimwick.results.ledger import Ledger
from trimwick.results.outcomes import AGENT_MEASURES, Slot
from trimwick.results.queries import VERDICTS, replies
from trimwick.results.records import Record

_IN_A_BLOCK = 1000
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class ReplyData:
    """The replies of a report. Each row has a bit for every verdict and column that it counts in."""

    def __init__(self, ledger: Ledger, columns: Mapping[str, Column]) -> None:
        self._ledger, self._columns = ledger, columns
        self.lists = list(dict.fromkeys(name for each in ledger.versions.values() for name in each.outcomes))
        applies = {row.measure for row in ledger.list_rows} | {
            "fault" for v in ledger.versions.values() if v.faults
        }
        names = (name for name in VERDICTS if name in applies or name not in (*AGENT_MEASURES, "fault"))
        self.verdict_bits = {name: 1 << index for index, name in enumerate(names)}
        self.column_bits = {name: 1 << index for index, name in enumerate(columns, len(self.verdict_bits))}
        self._slots: dict[Slot, int] = {}

    def blocks(self) -> Iterator[tuple[int, Markup]]:
        """Yields each block of JSON with the index of its version."""
        versions = list(self._ledger.versions)
        for version, records in groupby(replies(self._ledger.project), key=lambda record: record.version):
            counted: Counter[Slot] = Counter()
            for name, column in self._columns.items():
                for outcome in column.tallies[version].failed():
                    counted[outcome.slot] += self.column_bits[name]
            while block := [self._row(record, counted) for record in islice(records, _IN_A_BLOCK)]:
                # With no "<" in it, nothing can end the script element that holds it.
                yield versions.index(version), Markup(_encode(block).replace("<", "\\u003c"))

    def _row(self, record: Record, counted: Counter[Slot]) -> list[Any]:
        """Returns a record's fields in the order that templates/replies.js unpacks them."""
        outcome, question = record.outcome, record.transcript.question
        bits = counted[outcome.slot] + sum(
            bit for name, bit in self.verdict_bits.items() if VERDICTS[name](outcome)
        )
        name = question.id + (f", repeat {record.repeat + 1}" if record.repeat else "")
        turns = [self._turn(record, index) for index in range(len(question.turns))]
        slot = self._slots.setdefault(outcome.slot, len(self._slots))
        setting = printable("\n".join(setting_of(question)))
        return [
            slot,
            self.lists.index(record.list_name),
            printable(name),
            bits,
            turns,
            *[setting] * bool(setting),
        ]

    def _turn(self, record: Record, index: int) -> list[Any]:
        transcript = record.transcript
        question = printable(transcript.question.turns[index])
        if index >= len(transcript.replies):
            return [question, "", "", [["no reply", printable(transcript.error or "not asked yet"), 1]]]
        reply = transcript.replies[index]
        marks = [[tag, printable(words), int(bad)] for tag, words, bad in tags(record, index)]
        others = other_outputs(reply, record.verdicts[index], self._ledger.project.settings.internal_tools)
        hidden = printable("\n".join(line.text for line in others))
        deciding = [printable(line.text) for line in others if line.decides]
        return [question, printable(reply.text), hidden, marks, *deciding]
