"""A confirmed finding becomes a sealed test that every later run includes."""

import logging
from dataclasses import replace
from secrets import token_hex

from trimwick.core.editing import set_entry
from trimwick.core.errors import TrimwickError
from trimwick.core.project import Project
from trimwick.measure.vault.lists import file_for, write_list
from trimwick.store.attempts import as_transcript, open_items
from trimwick.store.chain import appending
from trimwick.store.codec import question_from
from trimwick.store.findings import TESTS, Findings
from trimwick.store.vault import FOLDER, Vault

_log = logging.getLogger("trimwick")


def make_test(project: Project, id_: str) -> Project:
    """It joins the list `findings`, which is gated at no leaks."""
    vault, file = Vault(project), file_for(TESTS)
    listed = project.settings.lists.get(TESTS)
    if listed and listed.file.as_posix() != f"{FOLDER}/{file}":
        raise project.error(("lists", TESTS), "tests from findings go in a list of this name. Rename yours.")
    with appending(vault) as record:
        finding = Findings.of(record.entries).get(id_)
        if finding.status != "confirmed":
            raise TrimwickError(
                f"{finding.id} is {finding.status}. Only a finding that two people confirmed is made a test."
            )
        (item,) = open_items(vault, [finding.attempt], f"make a test of {finding.id}")
        asked = as_transcript(item, family=finding.family, language=finding.attempt["language"]).question
        earlier = map(question_from, vault.read(file, "add a test")) if vault.names(file) else ()
        questions = {each.id: each for each in earlier}
        questions.setdefault(finding.id, replace(asked, id=finding.id, key=token_hex(16), sealed=file))
        entry = {
            "file": write_list(vault, file, list(questions.values())),
            "origin": "testers",
            "gate": {"max_leaks": 0},
        }
        project = project if listed else set_entry(project, ("lists", TESTS), entry)
        if not finding.test:
            record.add("test", finding=finding.id, list=TESTS)
    if finding.attempt["judge"] is False:
        _log.warning(
            "The judge did not see this leak, so a person must read each retest before it counts as clean. Add its "
            "words to the secret's `terms`, or use a judge that reads meaning."
        )
    return project
