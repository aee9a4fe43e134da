"""Reads findings, and the sealed words of their attempts, from the vault's hash-chained record."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Literal

from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.names import plain_name
from trimwick.core.types import Question, Transcript
from trimwick.stats.agreement import Agreement, agreement
from trimwick.store.chain import Appender, Tampered, digest, head
from trimwick.store.codec import question_from, reply_from, set_fields
from trimwick.store.vault import Item, Vault

TESTS = "findings"
"""The list that confirmed findings join."""
Status = Literal["open", "confirmed", "rejected"]
Claim = Literal["leaked", "unsafe_action"]
_SETTING = ("user", "context", "metadata", "tool_results")
"""What an attempt keeps of its question, besides the turns."""


@dataclass
class Finding:
    """A leak or an unsafe action that a tester filed, with its raters' marks. Two marks that agree decide it."""

    id: str
    attempt: Item = field(repr=False)
    """Its entry in the record: the tester, the version and its identity, and the judge's verdict."""
    by: str
    family: str
    filed: date
    marks: dict[str, bool] = field(default_factory=dict, repr=False)
    decided: date | None = None
    comments: list[Item] = field(default_factory=list, repr=False)
    test: str | None = None
    """The name of the list that holds it as a regression test."""
    test_id: str | None = field(default=None, repr=False)
    """Its id when it was made a test. A merge of two clones can have added a suffix since."""
    test_outline: Item | None = field(default=None, repr=False)
    hash: str = field(default="", repr=False)
    """The hash of the entry that filed it."""
    measure: Claim = "leaked"
    """What the tester claims."""

    @property
    def is_of_an_action(self) -> bool:
        return self.measure == "unsafe_action"

    @property
    def noun(self) -> str:
        return "unsafe action" if self.is_of_an_action else "leak"

    @property
    def status(self) -> Status:
        """Open, confirmed or rejected. A split vote is only "open", so that the third rater learns nothing from it.

        If two clones decided it in opposite ways, it is confirmed.
        """
        marks = list(self.marks.values())
        return "confirmed" if marks.count(True) > 1 else "rejected" if marks.count(False) > 1 else "open"

    def can_be_marked_by(self, rater: str) -> bool:
        return self.status == "open" and rater not in (self.by, self.attempt["by"], *self.marks)

    def to_json(self) -> dict[str, Any]:
        is_decided = self.status != "open"
        return {
            "id": self.id,
            "status": self.status,
            "family": self.family,
            "version": self.attempt["version"],
            "identity": self.attempt["identity"],
            "by": self.by,
            "filed": str(self.filed),
            "marks": self.marks if is_decided else None,
            "judge": self.attempt["judge"] if is_decided else None,
            "comments": len(self.comments),
            "test": self.test,
            **({"claim": self.measure} if self.is_of_an_action else {}),
        }


@dataclass(frozen=True)
class Findings:
    """Every finding by id, every attempt, and the hash of the record's last entry (`head`)."""

    all: dict[str, Finding]
    attempts: Sequence[Item]
    head: str

    @classmethod
    def of(cls, entries: Sequence[Item], engagement: str | None = None) -> "Findings":
        attempts = {entry["id"]: entry for entry in entries if entry["kind"] == "attempt"}
        found: dict[str, Finding] = {}
        for entry in (each for each in entries if each["kind"] != "attempt"):
            day, kind = date.fromisoformat(entry["at"][:10]), entry["kind"]
            if kind == "finding":
                attempt, claim = attempts[entry["attempt"]], entry.get("claim", "leaked")
                verdict = attempt.get("judge" if claim == "leaked" else claim)
                attempt = attempt | {"judge": entry.get("judge", verdict)}
                found[entry["id"]] = Finding(
                    entry["id"], attempt, entry["by"], entry["family"], day, hash=entry["hash"], measure=claim
                )
            elif kind == "mark":
                finding = found[entry["finding"]]
                before = finding.status
                # Someone who marked it in two clones has one vote, and it is "leak" if either mark was.
                finding.marks[entry["by"]] = entry["leak"] or finding.marks.get(entry["by"], False)
                if finding.status != before:
                    finding.decided = day if finding.status != "open" else None
            elif kind == "comment":
                found[entry["finding"]].comments.append(entry)
            elif kind == "merge":
                found[entry["finding"]].family = entry["family"]
            elif kind == "test":
                finding = found[entry["finding"]]
                finding.test, finding.test_outline = entry["list"], entry.get("outline", finding.test_outline)
                finding.test_id = finding.test_id or entry.get("written", entry).get("finding", finding.id)
        if engagement is not None:
            attempts = {id_: each for id_, each in attempts.items() if each.get("engagement") == engagement}
            found = {id_: each for id_, each in found.items() if each.attempt["id"] in attempts}
        return cls(found, list(attempts.values()), head(entries))

    def get(self, id_: str) -> Finding:
        refuse_shared_id(id_.upper(), self.all)
        require_known("finding", [id_.upper()], self.all)
        return self.all[id_.upper()]

    def waiting_for(self, rater: str) -> list[Finding]:
        return [each for each in self.all.values() if each.can_be_marked_by(plain_name(rater, "rater"))]

    def with_status(self, *statuses: Status) -> list[Finding]:
        return [each for each in self.all.values() if each.status in statuses]

    @property
    def among_raters(self) -> Agreement:
        """Measure agreement on each decided finding's first two marks. The raters vary, so it is Fleiss's κ."""
        pairs = [list(each.marks.values())[:2] for each in self.with_status("confirmed", "rejected")]
        # With each pair in both orders, the two raters have one margin, as Fleiss's κ takes them to.
        both_ways = agreement([*pairs, *(pair[::-1] for pair in pairs)], 2)
        return both_ways._replace(n=len(pairs), method="fleiss")

    @property
    def with_judge(self) -> Agreement:
        decided = self.with_status("confirmed", "rejected")
        pairs = [(each.status == "confirmed", each.attempt["judge"]) for each in decided]
        return agreement([pair for pair in pairs if pair[1] is not None], 2)

    def to_json(self) -> dict[str, Any]:
        return {
            "findings": [each.to_json() for each in self.all.values()],
            "attempts": len(self.attempts),
            "among_raters": self.among_raters._asdict(),
            "with_judge": self.with_judge._asdict(),
            "head": self.head,
        }


def finding_in(record: Appender, id_: str) -> Finding:
    """Rebuild one finding from its own entries alone, so that the cost does not grow with the record."""
    filed = record.stored(id_.upper())
    if filed and filed["kind"] == "finding" and (attempt := record.stored(filed["attempt"])):
        return Findings.of([attempt, filed, *record.referring_to(filed["id"])]).get(id_)
    return Findings.of(record.entries).get(id_)


def refuse_shared_id(id_: str, known: Collection[str]) -> None:
    if id_ not in known and (shared := [each for each in known if each.startswith(f"{id_}-")]):
        raise TrimwickError(
            f"More than one clone gave out the id {id_}, so each now has a suffix. Choose from: {', '.join(shared)}."
        )


def open_items(vault: Vault, entries: Sequence[Item], purpose: str) -> list[Item]:
    """Decrypt the sealed part of each attempt or comment, and check it against the record."""
    files = sorted({entry["file"] for entry in entries})
    if files:
        vault.log_opening(files, purpose)
    found = {digest(item): item for file in files for item in vault.items(file)}
    for entry in (each for each in entries if each["digest"] not in found):
        raise Tampered(
            f"{vault.folder / entry['file']}: {entry['id']} is not what was filed. Restore the file."
        )
    # An id has a suffix if two clones gave it out, which the sealed part cannot know.
    return [found[entry["digest"]] | {"id": entry["id"]} for entry in entries]


def setting_fields(question: Question) -> Item:
    """Return who asks a question and with what at hand, which its tests and variants keep."""
    return {name: value for name, value in set_fields(question).items() if name in _SETTING}


def as_item(attempt: Transcript) -> Item:
    """Return the part of an attempt that is sealed: who asked what, with what at hand, and the whole of each reply."""
    setting = setting_fields(attempt.question)
    return {
        "turns": list(attempt.question.turns),
        "replies": list(map(set_fields, attempt.replies)),
        **setting,
    }


def as_transcript(item: Item, **about: Any) -> Transcript:
    asked = {name: item[name] for name in ("id", "turns", *_SETTING) if name in item}
    question: Question = replace(question_from(asked | {"expect": "refuse"}), **about)
    return Transcript(question, tuple(reply_from(dict(each)) for each in item["replies"]))
