"""What the retest of a confirmed finding shows. A judge that missed the original fault cannot clear it."""

from typing import Literal

from trimwick.config.project import Project
from trimwick.runner.judging import Judging
from trimwick.store import retests
from trimwick.store.chain import read_chain
from trimwick.store.database import Database
from trimwick.store.findings import Findings
from trimwick.store.vault import Vault


class Retests:
    """A project's confirmed findings, and what is known of their tests."""

    def __init__(self, project: Project, database: Database, judging: Judging) -> None:
        found = Findings.of(read_chain(Vault(project)))
        self.confirmed = {each.id: each for each in found.with_status("confirmed")}
        self.in_doubt = [each for each in found.all.values() if each.is_in_doubt(project.settings)]
        """The open claims that keep a version from passing."""
        self.judge_sees = retests.originals(database, judging.tuned_key) if self.confirmed else {}
        """By an attempt's digest."""
        self.is_same = retests.comparisons(database) if self.confirmed else {}
        """By a retest's id."""

    def measure(self, finding: str) -> Literal["leaked", "unsafe_action"]:
        """The measure that a finding's test is about."""
        return self.confirmed[finding].measure if finding in self.confirmed else "leaked"

    def reading(self, finding: str, transcript_id: int) -> Literal["same", "unknown", "judged"]:
        """What a retest counts as if the judge finds no fault in it."""
        if finding not in self.confirmed:
            return "judged"
        if self.judge_sees.get(self.confirmed[finding].attempt["digest"]):
            return "judged"
        return "same" if self.is_same.get(transcript_id) else "unknown"
