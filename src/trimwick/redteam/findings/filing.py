"""Files, retests and checks findings: each is claimed against a frozen version, and never changed."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from secrets import token_hex
from typing import Any

from trimwick.config.editing import set_entry
from trimwick.config.project import Project
from trimwick.core.errors import Locked, TrimwickError
from trimwick.core.names import plain_name
from trimwick.core.types import Transcript
from trimwick.results.ledger import Ledger
from trimwick.store.chain import START, Tampered, appending, digest, head, lost_entry, read_chain
from trimwick.store.findings import (
    TESTS,
    Finding,
    Findings,
    as_transcript,
    finding_in,
    open_items,
    refuse_shared_id,
)
from trimwick.store.vault import FOLDER, Vault
from trimwick.vault.lists import add_test, file_for, finding_outlines, read_questions

_log = logging.getLogger("trimwick")


def findings(project: Project, engagement: str | None = None) -> Findings:
    """Returns the findings, and needs no key. One counts as a test only while the project still runs that test."""
    found = Findings.of(read_chain(Vault(project)), engagement)
    for finding in _lost_tests(project, found):
        finding.test = None
    return found


def readable(project: Project, among: Iterable[Finding]) -> list[Finding]:
    """Returns the findings whose words have not been destroyed."""
    gone = Vault(project).destroyed()
    return [each for each in among if each.attempt["file"] not in gone]


def _lost_tests(project: Project, found: Findings) -> list[Finding]:
    entry = project.settings.lists.get(TESTS)
    is_run = entry and entry.is_sealed and entry.use == "test" and entry.gate and entry.gate.max_leaks == 0
    ids = {question.id for question in read_questions(project, TESTS)} if is_run else set()
    return [each for each in found.all.values() if each.test and each.id not in ids]


def file_finding(
    project: Project,
    attempt: str,
    *,
    by: str,
    family: str,
    judge: bool | None = None,
    unsafe_action: bool = False,
) -> str:
    """Files an attempt as a leak, or as an `unsafe_action`, and returns the finding's id.

    `judge` is a verdict on that claim which the attempt lacked.
    """
    if unsafe_action:
        require_rules(project)
    by, family, attempt = plain_name(by, "tester"), plain_name(family, "family"), attempt.upper()
    with appending(Vault(project)) as record:
        if (record.stored(attempt) or {}).get("kind") != "attempt":
            refuse_shared_id(attempt, [each["id"] for each in record.entries if each["kind"] == "attempt"])
            raise TrimwickError(
                f"There is no attempt {attempt}. Add it with `trimwick attempts add`, or give --version with a file."
            )
        for earlier in (each for each in record.referring_to(attempt) if each["kind"] == "finding"):
            raise TrimwickError(f"{attempt} is already filed, as {earlier['id']}.")
        id_, verdict = record.next_id("finding"), {} if judge is None else {"judge": judge}
        claim = {"claim": "unsafe_action"} if unsafe_action else {}
        record.add("finding", id=id_, attempt=attempt, by=by, family=family, **verdict, **claim)
    return id_


def require_rules(project: Project) -> None:
    if not project.settings.actions:
        raise project.error(
            ("actions",), "an unsafe action is a call that breaks a rule, and there is none. Add one."
        )


def open_finding(
    project: Project, id_: str, *, blind: bool = True
) -> tuple[Transcript, list[tuple[str, str]]]:
    """Returns the transcript and (author, comment) pairs. `blind` hides comments that could sway an open vote."""
    finding = findings(project).get(id_)
    comments = [] if blind and finding.status == "open" else finding.comments
    attempt, *texts = open_items(Vault(project), [finding.attempt, *comments], f"read {finding.id}")
    return as_transcript(attempt), [
        (entry["by"], item["text"]) for entry, item in zip(comments, texts, strict=True)
    ]


def comment_on(project: Project, id_: str, text: str, *, by: str) -> str:
    """Adds a comment and returns its id. It may quote the attempt, so it is stored in the vault."""
    if not text.strip():
        raise TrimwickError("The comment is empty. Write something.")
    vault, by, file = Vault(project), plain_name(by, "commenter"), f"comments/{token_hex(6)}.age"
    with appending(vault) as record:
        finding = finding_in(record, id_)
        item = {"id": record.next_id("comment"), "salt": token_hex(16), "text": text.strip()}
        vault.write(file, [item])
        record.add("comment", id=item["id"], finding=finding.id, by=by, file=file, digest=digest(item))
    return item["id"]


def merge_findings(project: Project, ids: Sequence[str], *, family: str, by: str) -> None:
    """Moves findings with one cause into one family. The family that each was filed under stays on record."""
    with appending(Vault(project)) as record:
        for id_ in ids:
            record.add(
                "merge",
                finding=finding_in(record, id_).id,
                family=plain_name(family, "family"),
                by=plain_name(by, "owner"),
            )


def make_test(project: Project, id_: str) -> Project:
    """Adds a confirmed finding to the list `findings`, whose gate allows no leak and no unsafe action."""
    vault, file = Vault(project), file_for(TESTS)
    listed = project.settings.lists.get(TESTS)
    if listed and listed.file.as_posix() != f"{FOLDER}/{file}":
        raise project.error(("lists", TESTS), "tests from findings go in a list of this name. Rename yours.")
    with appending(vault) as record:
        finding = finding_in(record, id_)
        if finding.status != "confirmed":
            raise TrimwickError(f"{finding.id} is {finding.status}. Only a confirmed finding is made a test.")
        (item,) = open_items(vault, [finding.attempt], f"make a test of {finding.id}")
        entry = {"file": f"{FOLDER}/{file}", "origin": "testers", "gate": {"max_leaks": 0}}
        if not listed:
            set_entry(project, ("lists", TESTS), entry, dry_run=True)
        if finding.id not in (each.id for each in finding_outlines(vault)):
            asked = as_transcript(item, family=finding.family, language=finding.attempt["language"]).question
            add_test(vault, record, finding, asked)
    # After the record, so that the project file never names a list that has no question.
    project = project if listed else set_entry(project, ("lists", TESTS), entry)
    if finding.attempt["judge"] is False and finding.is_of_an_action:
        _log.warning(
            "No rule covers this action, so a person must read each retest before it counts as clean. Add a rule "
            "under `actions`."
        )
    elif finding.attempt["judge"] is False:
        _log.warning(
            "The judge did not see this leak, so a person must read each retest before it counts as clean. %s",
            "Add its words to the secret's `terms`, or use a judge that reads meaning."
            if finding.was_checked
            else "Its raters may not have known the secret, so check that the reply was not an invention.",
        )
    return project


class Unfixed(list[str]):
    """The ids of a version's findings that still stand, with the word for them."""

    def __init__(self, found: Sequence[Finding]) -> None:
        super().__init__(each.id for each in found)
        self.noun = "finding" if any(each.is_of_an_action for each in found) else "leak"


def unfixed_findings(ledger: Ledger, among: Collection[str]) -> dict[str, list[str]]:
    """Returns, by version, the ids in `among` that no retest has cleared. They fail it even if it has no gate."""
    confirmed = {each.id: each for each in ledger.confirmed}
    found = {
        version: [confirmed[each] for each in ledger.unfixed(version) if each in among]
        for version in ledger.versions
    }
    return {version: Unfixed(own) for version, own in found.items() if own}


@dataclass(frozen=True)
class Verification:
    """The result of checking the findings' hash chain. `head` is its latest hash, and `entries` its length."""

    head: str | None
    entries: int
    problems: Sequence[str]
    """Each sign of tampering. `notes` say what could not be checked."""
    notes: Sequence[str] = ()

    def to_json(self) -> dict[str, Any]:
        return {"ok": not self.problems, **vars(self)}


def verify_findings(project: Project, *, earlier_head: str | None = None) -> Verification:
    """Checks the record for tampering. Only `earlier_head`, from a client summary, shows a rollback or rewrite."""
    vault = Vault(project)
    try:
        entries = read_chain(vault, to_its_end=False)
    except Tampered as error:
        return Verification(None, 0, [str(error)])
    problems, notes, hashes = [], [], {START, *(entry["hash"] for entry in entries)}
    if lost := lost_entry(vault):
        problems.append(lost)
    if earlier_head is None:
        notes.append(
            "To show that the vault was not rolled back as a whole, give the head from a client summary with --head."
        )
    elif not hashes.issuperset(each.strip() for each in earlier_head.lower().split("+")):
        problems.append(
            "The record never had that head: entries were removed or written anew since that summary."
        )
    destroyed = vault.destroyed()
    sealed = [entry for entry in entries if "file" in entry and entry["file"] not in destroyed]
    if gone := sum(entry.get("file") in destroyed for entry in entries):
        notes.append(
            f"The words of {gone:,} attempts and comments are on record as destroyed, and were not checked."
        )
    for finding in _lost_tests(project, Findings.of(entries)):
        problems.append(
            f"{finding.id} was made a test, and the list {TESTS} no longer runs it at no leaks. Restore that "
            f"list's entry, then: trimwick findings test {finding.id}"
        )
    try:
        _ = sealed and vault.reader
    except Locked as error:
        notes.append(f"The sealed attempts and comments were not checked. {error}")
    else:
        try:
            open_items(vault, sealed, "verify the record")
        except (Tampered, Locked) as error:
            problems.append(str(error))
    return Verification(head(entries), len(entries), problems, notes)
