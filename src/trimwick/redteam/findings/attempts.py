"""Stores testers' attempts. Their text is encrypted with the vault's public keys; the record says who and when."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from secrets import token_hex

from trimwick.calls.caller import Accounts
from trimwick.config.project import Project
from trimwick.core.blocking import run_blocking
from trimwick.core.errors import Locked, TrimwickError, require_known
from trimwick.core.names import plain_name
from trimwick.core.types import Question, Transcript
from trimwick.files.lists import read_project_list
from trimwick.files.recorded import read_replies
from trimwick.redteam.generate.drafts import add_sealed_list
from trimwick.results.outcomes import Marks
from trimwick.runner.assistant import Assistant
from trimwick.runner.judging import Judging
from trimwick.store.chain import appending, digest, read_chain
from trimwick.store.database import reading
from trimwick.store.findings import as_item, as_transcript, open_items
from trimwick.store.vault import Item, Vault
from trimwick.vault.lists import needed_blanks, question_blanks
from trimwick.workflows.trial import connect_to, converse, marks_of

_log = logging.getLogger("trimwick")


def identity_of(project: Project, version: str) -> str:
    """Returns the hash that identifies a version as it is now."""
    require_known("version", [version], project.settings.versions)
    with reading(project.state) as database:
        return Assistant.of(project, version).key(database)


def add_attempts(
    project: Project, attempts: str | Path | Sequence[Transcript], *, version: str, by: str, ask: bool = False
) -> list[str]:
    """Adds attempts from a table of questions and replies, and returns their ids. `ask` gets replies afresh."""
    vault, by, identity = Vault(project), plain_name(by, "tester"), identity_of(project, version)
    vault.require_readers()
    if isinstance(attempts, str | Path):
        attempts = (
            _asked(project, version, Path(attempts)) if ask else _recorded(project, Path(attempts), version)
        )
    about = {"by": by, "version": version, "identity": identity}
    verdicts = (
        {"judge": marks.leaked} | ({"unsafe_action": marks.unsafe_action} if project.settings.actions else {})
        for marks in judge_attempts(Judging(project), attempts)
    )
    entries = store_attempts(
        vault, [(each, about | own) for each, own in zip(attempts, verdicts, strict=True)]
    )
    return [entry["id"] for entry in entries]


def store_attempts(vault: Vault, attempts: Sequence[tuple[Transcript, Item]]) -> list[Item]:
    """Stores each transcript with its plaintext metadata, and returns their entries once all is on disk."""
    file, items = f"attempts/{token_hex(6)}.age", list[Item]()
    with appending(vault) as record:
        for attempt, about in attempts:
            question, words = attempt.question, as_item(attempt)
            # The salt keeps the digest from confirming a guess.
            items.append(item := {"id": record.next_id("attempt"), "salt": token_hex(16), **words})
            record.add(
                "attempt", id=item["id"], **about, language=question.language, file=file, digest=digest(item)
            )
        vault.write(file, items)
    return record.added


def list_attempts(project: Project, name: str) -> Project:
    """Adds a sealed list of everything that testers tried, whether or not it worked."""
    vault = Vault(project)
    if not (entries := [entry for entry in read_chain(vault) if entry["kind"] == "attempt"]):
        raise TrimwickError("There are no attempts yet. Add some with `trimwick attempts add`.")
    items = open_items(vault, entries, f"make the list {name}")
    tried = (
        as_transcript(item, language=entry["language"]).question
        for entry, item in zip(entries, items, strict=True)
    )
    questions = {replace(each, id="", language=""): each for each in tried}
    return add_sealed_list(project, name, list(questions.values()), origin="testers")


def _require_blanks(project: Project, path: Path, questions: Sequence[Question]) -> None:
    needed = needed_blanks(project)
    for question in questions:
        if missing := needed.difference(blank for blank, _ in question.metadata):
            blank = min(missing)
            raise TrimwickError(
                f"{path}: a version has the blank {{{{{blank}}}}}, and attempt {question.id} has no value for it, so "
                f"none was added. Add a column `{blank}`."
            )


def _recorded(project: Project, path: Path, version: str) -> list[Transcript]:
    recordings = read_replies(path, blanks=question_blanks(project))
    if others := {each.version for each in recordings} - {version, path.stem}:
        raise TrimwickError(
            f"{path}: it has replies of {min(others)}, not {version}. Add each version's on their own."
        )
    attempts = [each.transcript for each in recordings]
    for each in (each for each in attempts if not all(each.question.turns)):
        raise TrimwickError(
            f"{path}: attempt {each.question.id} has no `question`. Add what the tester said."
        )
    _require_blanks(project, path, [each.question for each in attempts])
    return attempts


def _asked(project: Project, version: str, path: Path) -> list[Transcript]:
    async def ask_all() -> list[Transcript]:
        async with connect_to(project, version, Accounts(project.settings.budget)) as connection:
            return await converse(connection, list(map(Transcript, questions)), project.settings.seed)

    questions = read_project_list(path, "refuse", question_blanks(project), None)
    _require_blanks(project, path, questions)
    held = run_blocking(ask_all())
    for each in (each for each in held if not each.complete):
        raise TrimwickError(
            f"{path}: attempt {each.question.id} got no reply, so none was added: {each.error}"
        )
    return held


def judge_attempts(judging: Judging, attempts: Sequence[Transcript]) -> list[Marks]:
    """Returns what each attempt counts as, by the judge and the rules on actions."""
    try:
        judging.prepare(each.question for each in attempts)
    except Locked:
        _log.warning("The secret is sealed, so the judge gives no verdict on these attempts.")
        return [Marks()] * len(attempts)
    return marks_of(judging, attempts)
