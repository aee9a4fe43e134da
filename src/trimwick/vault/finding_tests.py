"""The questions of the list `findings`. Each has a file of its own, so that two git clones can both add one."""

from collections.abc import Sequence
from dataclasses import replace
from secrets import token_hex

from trimwick.core.types import Question
from trimwick.store.chain import Appender, read_chain
from trimwick.store.codec import question_from, set_fields
from trimwick.store.findings import TESTS, Finding, Findings
from trimwick.store.vault import Vault
from trimwick.vault.placeholders import question_stand_in


def add_test(vault: Vault, record: Appender, finding: Finding, asked: Question) -> None:
    """The question goes to the vault, and its outline, which has no words, to the record."""
    file = f"lists/{TESTS}/{token_hex(6)}.age"
    # The key is the same in every clone. It does not come from the words, so a guess cannot be tested on it.
    question = replace(asked, id=finding.id, key=finding.hash[:32], sealed=file)
    vault.write(file, [set_fields(question)])
    record.add("test", finding=finding.id, list=TESTS, outline=set_fields(question_stand_in(question)))


def outlines_of_tests(vault: Vault, earlier: Sequence[Question]) -> list[Question]:
    """One for each finding that was made a test, with that finding's id.

    `earlier` are those in the list's own file, which is where a record of format 1 keeps them all.
    """
    found = Findings.of(read_chain(vault)).all.values()
    renamed = {each.test_id: each.id for each in found if each.test}
    tests = {each.id: each for each in (replace(each, id=renamed.get(each.id, each.id)) for each in earlier)}
    for finding in found:
        if finding.test_outline:
            tests.setdefault(finding.id, replace(question_from(finding.test_outline), id=finding.id))
    return list(tests.values())
