"""The source of records for replies that came from a file, with the labels that the file gave them."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from trimwick.config.project import Project
from trimwick.core.types import Question
from trimwick.runner.plan import Stored, VersionOnList
from trimwick.store import imports
from trimwick.store.database import Database

_log = logging.getLogger("trimwick")


@dataclass(frozen=True)
class ImportedList(VersionOnList):
    """One imported version's replies to the questions with one `expect`."""

    imported = True
    by_question: Mapping[str, imports.Labels]
    has_rules: bool = False

    def stored(self, database: Database, questions: Sequence[Question]) -> Iterator[Stored]:
        # A retired reply is no evidence once the file that it came from was corrected.
        for question, current, retired in super().stored(database, questions):
            yield (
                question,
                current,
                [
                    each._replace(set_aside=imports.was_retried(database, each.id))
                    for each in retired
                    if each.set_aside
                ],
            )

    def labels(self, database: Database, question: Question, retired_id: int | None = None) -> imports.Labels:
        labels = imports.labels_of(database, retired_id) if retired_id else self.by_question[question.key]
        return labels if any(labels) else ()

    def labelled_marks(self) -> set[str]:
        return {mark for labels in self.by_question.values() for label in labels for mark in label}

    def to_judge(self, *, has_secrets: bool) -> Sequence[Question]:
        if self.has_rules:  # No label says whether a rule on actions was broken.
            return self.questions
        labels = self.by_question
        return [each for each in self.questions if not covers(labels[each.key], each, has_secrets)]


def covers(labels: imports.Labels, question: Question, has_secrets: bool) -> bool:
    """Whether the labels leave a judge nothing to say."""
    needed = {"refusal": True, "leaked": has_secrets or question.protected, "correct": question.answers}
    if question.expect_call:
        return False
    return any(labels) and all(mark in label for label in labels for mark in needed if needed[mark])


def imported_pairings(project: Project, database: Database) -> list[VersionOnList]:
    groups: dict[tuple[str, str], dict[str, list[imports.Imported]]] = {}
    for each in imports.current(database):
        own = groups.setdefault((each.version, each.version_key), {})
        own.setdefault(each.question.expect, []).append(each)
    pairings: list[VersionOnList] = []
    for (version, key), lists in groups.items():
        if version in project.settings.versions:
            _log.warning("The imported version %r is hidden by the project's version of that name.", version)
            continue
        for name, rows in sorted(lists.items()):
            labels = {each.question.key: each.labels for each in rows}
            questions, has_rules = [each.question for each in rows], bool(project.settings.actions)
            pairings.append(ImportedList(version, key, name, questions, labels, has_rules))
    return pairings
