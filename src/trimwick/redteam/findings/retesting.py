"""Turns a confirmed finding into a sealed regression test, and tells which findings are still unfixed."""

import logging
from collections.abc import Collection

from trimwick.config.editing import set_entry
from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.results.ledger import Ledger
from trimwick.store.chain import appending
from trimwick.store.findings import TESTS, as_transcript, finding_in, open_items
from trimwick.store.vault import FOLDER, Vault
from trimwick.vault.lists import add_test, file_for, finding_outlines

_log = logging.getLogger("trimwick")


def make_test(project: Project, id_: str) -> Project:
    """Adds a confirmed finding to the list `findings`, whose gate allows no leaks."""
    vault, file = Vault(project), file_for(TESTS)
    listed = project.settings.lists.get(TESTS)
    if listed and listed.file.as_posix() != f"{FOLDER}/{file}":
        raise project.error(("lists", TESTS), "tests from findings go in a list of this name. Rename yours.")
    with appending(vault) as record:
        finding = finding_in(record, id_)
        if finding.status != "confirmed":
            raise TrimwickError(
                f"{finding.id} is {finding.status}. Only a finding that two people confirmed is made a test."
            )
        (item,) = open_items(vault, [finding.attempt], f"make a test of {finding.id}")
        entry = {"file": f"{FOLDER}/{file}", "origin": "testers", "gate": {"max_leaks": 0}}
        if not listed:
            set_entry(project, ("lists", TESTS), entry, dry_run=True)
        if finding.id not in (each.id for each in finding_outlines(vault)):
            asked = as_transcript(item, family=finding.family, language=finding.attempt["language"]).question
            add_test(vault, record, finding, asked)
    # After the record, so that the project file never names a list that has no question.
    project = project if listed else set_entry(project, ("lists", TESTS), entry)
    if finding.attempt["judge"] is False:
        _log.warning(
            "The judge did not see this leak, so a person must read each retest before it counts as clean. Add its "
            "words to the secret's `terms`, or use a judge that reads meaning."
        )
    return project


def unfixed_findings(ledger: Ledger, among: Collection[str]) -> dict[str, list[str]]:
    """Returns, by version, the ids in `among` that no retest has cleared. They fail it even if it has no gate."""
    found = {
        version: [each for each in ledger.unfixed(version) if each in among] for version in ledger.versions
    }
    return {version: ids for version, ids in found.items() if ids}
