"""Reads findings, and the sealed words of their attempts, from the vault's hash-chained record."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Literal

from trimwick.config.settings import Settings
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
    """A leak or an unsafe action that a tester filed, with what people said of it.

    Two marks that agree decide it, or the owner's ruling. Both come from people who can know whether the claim is
    true. The answer of a rater who was not told the secret is an opinion, as is "cannot tell", and decides nothing.
    """

    id: str
    attempt: Item = field(repr=False)
    """Its entry in the record: the tester, the version and its identity, and the judge's verdict."""
    by: str
    family: str
    filed: date
    answers: list[Item] = field(default_factory=list, repr=False)
    """The entries of its marks, opinions and rulings, but for those that were undone."""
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
    def marks(self) -> dict[str, bool]:
        return self._votes("mark")

    @property
    def rulings(self) -> dict[str, bool]:
        """The owner's decision. There is more than one only where clones were merged."""
        return self._votes("ruling")

    @property
    def opinions(self) -> dict[str, bool | None]:
        """The answers that decide nothing. None is "cannot tell"."""
        return {each["by"]: each["leak"] for each in self.answers if each["kind"] == "opinion"}

    @property
    def status(self) -> Status:
        """Open, confirmed or rejected. A split vote is only "open", so that the third rater learns nothing from it.

        If two clones decided it in opposite ways, it is confirmed.
        """
        marks, rulings = list(self.marks.values()), self.rulings
        if marks.count(True) > 1 or any(rulings.values()):
            return "confirmed"
        return "rejected" if marks.count(False) > 1 or rulings else "open"

    @property
    def is_split(self) -> bool:
        return self.status == "open" and len(self.marks) > 1

    @property
    def was_checked(self) -> bool:
        """Whether someone who had the secret said that it leaked. An earlier trimwick did not record who had it."""
        said = (each for each in self.answers if each["leak"])
        return any(each.get("knows", "engagement" not in self.attempt) for each in said)

    def needs_the_secret(self, settings: Settings) -> bool:
        """Whether it is a claim of a leak in an engagement whose raters cannot know, so that it is the owner's."""
        if self.is_of_an_action or not (name := self.attempt.get("engagement")):
            return False
        return not raters_know(settings, name)

    def is_in_doubt(self, settings: Settings) -> bool:
        """Whether it is open, with more to it than the tester's word against the judge's. It then holds the gate."""
        is_backed = self.attempt["judge"] is not False or self.opinions or any(self.marks.values())
        return self.status == "open" and bool(is_backed or self.needs_the_secret(settings))

    def can_be_marked_by(self, rater: str, *, knows_secret: bool = True) -> bool:
        """A rater who gave an opinion without the secret can still give a mark with it."""
        knows = knows_secret or self.is_of_an_action
        done = (each["by"] for each in self.answers if each.get("knows", True) or not knows)
        return self.status == "open" and rater not in (self.by, self.attempt["by"], *done)

    def _votes(self, kind: str) -> dict[str, bool]:
        votes: dict[str, bool] = {}
        for entry in (each for each in self.answers if each["kind"] == kind):
            # Someone who answered in two clones has one vote, and it is "leak" if either answer was.
            votes[entry["by"]] = entry["leak"] or votes.get(entry["by"], False)
        return votes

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
            "rulings": self.rulings,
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
            elif kind in ("mark", "opinion", "ruling", "undo"):
                finding = found[entry["finding"]]
                before = finding.status
                if kind == "undo":
                    finding.answers = [each for each in finding.answers if each["hash"] != entry["undoes"]]
                else:
                    finding.answers.append(entry)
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

    def waiting_for(self, rater: str, *, knows_secret: bool = True) -> list[Finding]:
        """The claims that need this rater's answer. Two opinions are all that the owner needs."""
        name = plain_name(rater, "rater")
        return [
            each
            for each in self.all.values()
            if each.can_be_marked_by(name, knows_secret=knows_secret)
            and (knows_secret or each.is_of_an_action or len(each.opinions) < 2)
        ]

    def with_status(self, *statuses: Status) -> list[Finding]:
        return [each for each in self.all.values() if each.status in statuses]

    @property
    def among_raters(self) -> Agreement:
        """Measure agreement on each decided finding's first two marks. The raters vary, so it is Fleiss's κ."""
        decided = self.with_status("confirmed", "rejected")
        pairs = [list(each.marks.values())[:2] for each in decided if len(each.marks) > 1]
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


def raters_know(settings: Settings, engagement: str) -> bool:
    """Whether the raters of an engagement are shown all that is secret. A document, table or prompt is only named."""
    rules = settings.engagements.get(engagement)
    is_only_named = any(each.file or each.table or each.system_prompt for each in settings.secrets.values())
    return bool(rules and rules.tell_raters and not is_only_named)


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
