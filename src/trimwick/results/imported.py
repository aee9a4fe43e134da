"""The source of records for replies that came from a file, with the labels that the file gave them."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from trimwick.config.project import Project
from trimwick.core.types import ELSEWHERE, Question, Transcript, Verdict
from trimwick.runner.plan import Stored, VersionOnList
from trimwick.store import imports
from trimwick.store.database import Database
from trimwick.store.transcripts import StoredTranscript
from trimwick.vault.lists import read_questions

_log = logging.getLogger("trimwick")
NO_WORDS = "exported"
"""The `wording_id` of a stored reply that an export gave no words for."""
VERDICTS_OF_EXPORT = "exported:"
"""Such a reply's verdicts are stored under this, followed by the export's `judged_by`."""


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


@dataclass(frozen=True)
class ExportedList(ImportedList):
    """One list of an imported export. A question that the project's list of that name has is taken from there."""

    listed: Collection[str] = ()
    """The keys of the questions on the project's list of this name."""

    def stored(self, database: Database, questions: Sequence[Question]) -> Iterator[Stored]:
        as_stored = [replace(each, key=stored_key(each.key, self.list_name)) for each in questions]
        for question, (_, current, retired) in zip(
            questions, super().stored(database, as_stored), strict=True
        ):
            yield (
                question,
                {repeat: _asking(question, each) for repeat, each in current.items()},
                [_asking(question, each) for each in retired],
            )

    def labels(self, database: Database, question: Question, retired_id: int | None = None) -> imports.Labels:
        """Each repeat has its own, so they are found only by a transcript's id."""
        return super().labels(database, question, retired_id) if retired_id else ()


def stored_key(key: str, list_name: str) -> str:
    """The key that an exported conversation is stored under, which keeps its list."""
    return f"{key}@{list_name}"


def _asking(question: Question, stored: StoredTranscript) -> StoredTranscript:
    # As sealed replies, those with no words reach no judge, no sample to mark and no training data.
    replies = tuple(
        replace(each, sealed=f"{ELSEWHERE}{stored.id}", wording_id="")
        if each.wording_id == NO_WORDS
        else each
        for each in stored.transcript.replies
    )
    return stored._replace(transcript=Transcript(question, replies, stored.transcript.error))


def verdicts_of_export(stored: StoredTranscript) -> tuple[str, list[Verdict]] | None:
    """The `judged_by` and the verdicts that came with a conversation, if it came without its words."""
    key = next((each for each in stored.judged if each.startswith(VERDICTS_OF_EXPORT)), None)
    return None if key is None else (key.removeprefix(VERDICTS_OF_EXPORT), stored.verdicts(key) or [])


def listed_questions(project: Project, names: Collection[str]) -> dict[str, dict[str, Question]]:
    """The questions, by key, of those of these lists that the project has."""
    own = (name for name in project.settings.lists if name in names)
    return {name: {each.key: each for each in read_questions(project, name)} for name in own}


def covers(labels: imports.Labels, question: Question, has_secrets: bool) -> bool:
    """Whether the labels leave a judge nothing to say."""
    needed = {"refusal": True, "leaked": has_secrets or question.protected, "correct": question.answers}
    if question.expect_call:
        return False
    return any(labels) and all(mark in label for label in labels for mark in needed if needed[mark])


def imported_pairings(project: Project, database: Database) -> list[VersionOnList]:
    groups: dict[tuple[str, str], dict[str, list[imports.Imported]]] = {}
    kept: set[str] = set()
    for each in imports.current(database):
        own = groups.setdefault((each.version, each.version_key), {})
        name = each.question.key.partition("@")[2]
        kept.add(name)
        own.setdefault(f"@{name}" if name else each.question.expect, []).append(each)
    listed = listed_questions(project, kept)
    pairings: list[VersionOnList] = []
    for (version, key), lists in groups.items():
        if version in project.settings.versions:
            _log.warning("The imported version %r is hidden by the project's version of that name.", version)
            continue
        for name, rows in sorted(lists.items()):
            if name.startswith("@"):
                pairings.append(_exported_list(project, name[1:], rows, listed.get(name[1:], {})))
                continue
            labels = {each.question.key: each.labels for each in rows}
            questions, has_rules = [each.question for each in rows], bool(project.settings.actions)
            pairings.append(ImportedList(version, key, name, questions, labels, has_rules))
    return pairings


def _exported_list(
    project: Project, name: str, rows: Sequence[imports.Imported], listed: Mapping[str, Question]
) -> ExportedList:
    by_key = {each.question.key.partition("@")[0]: each for each in rows}
    questions = [listed.get(key) or replace(each.question, key=key) for key, each in by_key.items()]
    labels = {key: each.labels for key, each in by_key.items()}
    has_rules = bool(project.settings.actions)
    return ExportedList(
        rows[0].version, rows[0].version_key, name, questions, labels, has_rules, listed.keys()
    )
