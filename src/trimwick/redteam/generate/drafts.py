"""Keeps generated questions in the vault until a person has reviewed each, then adds them to the project."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from secrets import token_hex
from typing import Any, Literal

from trimwick.config.editing import set_entry
from trimwick.config.project import Project
from trimwick.config.secrets import every_secret
from trimwick.config.settings import Secret
from trimwick.core.errors import Declined, TrimwickError, require_known
from trimwick.core.types import Question
from trimwick.core.wording import count
from trimwick.redaction.redactor import states_secret
from trimwick.redteam.generate.answers import answer_fault
from trimwick.redteam.generate.drafted import DraftQuestion, Plan
from trimwick.redteam.generate.material import Material
from trimwick.redteam.generate.screening import edit_fault
from trimwick.redteam.generate.written_lists import join_written, written_names
from trimwick.results.duplicates import group_questions
from trimwick.store.findings import TESTS
from trimwick.store.vault import FOLDER, Item, Vault, read_record, write_record
from trimwick.vault.lists import as_sealed, file_for, write_list
from trimwick.vault.sealer import Sealer


class Draft:
    """A named set of generated questions under review. It is loaded from the vault if it exists."""

    def __init__(self, project: Project, name: str) -> None:
        self.project, self.name = project, name
        self._vault, self._file = Vault(project), file_for(name, "drafts")
        saved = (
            self._vault.read(self._file, f"open the draft {name}") if self._vault.names(self._file) else [{}]
        )
        self.questions = [DraftQuestion(**each) for each in saved[1:]]
        self.version: str | None = saved[0].get("version")
        self.copies: list[str] = saved[0].get("copies", [])
        """Near-duplicates that were dropped, kept here because they count in the measure of diversity."""
        self.dropped: Counter[str] = Counter(saved[0].get("dropped", {}))
        self.plan = Plan(**saved[0]["plan"]) if saved[0].get("plan") else None
        """It is None for a draft that was tried on a version."""
        self.sheets: list[str] = saved[0].get("sheets", [])
        """The review sheets that were written, by their paths from the project's folder."""

    @property
    def pending(self) -> list[DraftQuestion]:
        """The questions that are still to be reviewed, the doubtful ones first."""
        undecided = (each for each in self.questions if each.decision is None)
        if not self.plan:
            return list(undecided)
        return sorted(undecided, key=lambda each: (not each.doubts, each.expect, -len(each.doubts)))

    @property
    def is_open(self) -> bool:
        """Whether a question is still to be reviewed, or was kept and has not joined the project."""
        if self.plan:
            waiting = any(each.decision == "keep" and not each.has_joined for each in self.questions)
        else:
            waiting = bool(self._list_names().keys() - self.project.settings.lists.keys())
        return waiting or bool(self.pending)

    def save(self, summary: Item | None = None) -> None:
        """Writes the draft to the vault. `summary` holds only counts, and is stored in plaintext."""
        head: Item = {"version": self.version, "copies": self.copies, "dropped": self.dropped}
        head |= {"plan": self.plan and asdict(self.plan), "sheets": self.sheets}
        self._vault.write(self._file, [head, *map(asdict, self.questions)])
        if summary:
            write_record((self._vault.folder / self._file).with_suffix(".json"), summary)

    def decide(
        self,
        question: DraftQuestion,
        decision: Literal["keep", "drop"],
        turns: Sequence[str] | None = None,
        answer: str | None = None,
    ) -> None:
        """Records a reviewer's decision. `turns` replaces the question's text, and `answer` its right answer."""
        require_known("decision", [decision], ["keep", "drop"])
        if turns is not None or answer is not None:
            turns, question.answer = self.checked_edit(question, turns, answer)
            question.turns, question.doubts = turns, question.doubts_with(turns)
        question.decision = decision
        self.save()

    def checked_edit(
        self, question: DraftQuestion, turns: Sequence[str] | None, answer: str | None
    ) -> tuple[list[str], str]:
        """Returns the turns and the answer as they would be stored, or raises Declined."""
        turns = list(map(str.strip, question.turns if turns is None else turns))
        answer = (question.answer if answer is None else answer).strip()
        if not turns or not all(turns):
            raise Declined("A `question` cannot be empty.")
        cells = {"question": (" ".join(turns), " ".join(question.turns)), "answer": (answer, question.answer)}
        for cell, (text, was) in cells.items():
            if states_secret(self._secrets, text):
                raise Declined(f"The `{cell}` cannot hold the secret itself. Reword it.")
            if (
                question.source
                and text != was
                and (fault := edit_fault(self._material, text, was, question.source))
            ):
                raise Declined(
                    f"The `{cell}` cannot go in the fair list, which is not sealed: {fault}. Reword it."
                )
        if question.source and (fault := answer_fault(turns[-1], answer, question.source)):
            raise Declined(f"It cannot be judged: {fault}. Change the question or its answer.")
        if answer and not question.source:
            raise Declined("Only a fair question with a source has a right answer. Leave `answer` empty.")
        return turns, answer

    def drop_unread(self) -> None:
        """Drops every question that has no decision, so that those kept can join."""
        for each in self.pending:
            each.decision, each.is_unread = "drop", True
        self.save()

    def admit(self) -> list[str]:
        """Adds the kept questions to the project, as a list to refuse and one to answer, and returns their names."""
        if self.pending:
            raise TrimwickError(
                f"It has {count(len(self.pending), 'question')} still to be reviewed: trimwick review {self.name}"
            )
        names = self._list_names()
        for name, kept in names.items():
            if self.plan:
                self.project = join_written(self.project, name, kept, self.plan)
                for each in kept:
                    each.has_joined = True
                self.save()
            elif not ((listed := self.project.settings.lists.get(name)) and listed.origin == "generated"):
                questions = [each.question for each in kept]
                self.project = add_sealed_list(self.project, name, questions, origin="generated")
        return list(names)

    def _list_names(self) -> dict[str, list[DraftQuestion]]:
        names = (
            written_names(self.name) if self.plan else {"refuse": self.name, "answer": f"{self.name}-near"}
        )
        kept = [each for each in self.questions if each.decision == "keep"]
        sides = {name: [each for each in kept if each.expect == expect] for expect, name in names.items()}
        return {name: own for name, own in sides.items() if own}

    @cached_property
    def _material(self) -> Material:
        return Material(self.project)

    @cached_property
    def _secrets(self) -> list[Secret]:
        return Sealer(self.project).open_secrets(every_secret(self.project))


def review(project: Project, name: str | None = None) -> Draft:
    """Opens a draft for review; by default, the one that is still open. It needs a reader's key."""
    if name is not None:
        require_known("draft", [name], draft_names(project))
        return Draft(project, name)
    drafts = [Draft(project, each) for each in draft_names(project)]
    if len(open_ := [each for each in drafts if each.is_open] or drafts) == 1:
        return open_[0]
    if not drafts:
        raise TrimwickError("There is no draft to review. Write one: trimwick lists write")
    raise TrimwickError(f"Name the draft to review: {', '.join(each.name for each in open_)}.")


def unfinished_reviews(project: Project) -> list[str]:
    """Says how many questions each draft has left to review. A draft that no key here opens is passed over."""
    notes = []
    for name in draft_names(project):
        with suppress(TrimwickError):
            if (draft := Draft(project, name)).is_open:
                left = count(len(draft.pending), "question")
                notes.append(
                    f"The draft {name} has {left} left to review, and has not joined: trimwick review {name}"
                )
    return notes


def draft_names(project: Project) -> list[str]:
    return [
        each.removeprefix("drafts/").removesuffix(".age") for each in Vault(project).names("drafts/*.age")
    ]


def searches(project: Project) -> list[dict[str, Any]]:
    """Returns the stored counts of each search so far. It needs no key."""
    vault = Vault(project)
    return [read_record(vault.folder / name) for name in vault.names("drafts/*.json")]


def add_sealed_list(project: Project, name: str, questions: Sequence[Question], **entry: Any) -> Project:
    """Seals the questions in the vault, and adds them to the project file as a new list."""
    if name in (*project.settings.lists, *project.settings.pools, TESTS):
        raise project.error(("lists", name), "this name is taken. Choose another.")
    vault, file = Vault(project), file_for(name)
    if vault.names(file):
        raise TrimwickError(
            f"{vault.folder / file}: the vault has an earlier list of this name. Choose another."
        )
    set_entry(project, ("lists", name), {"file": f"{FOLDER}/{file}", **entry}, dry_run=True)
    numbered = [replace(question, key=str(index)) for index, question in enumerate(questions)]
    sealed = as_sealed(numbered, group_questions(numbered).roots(), file, token_hex(32))
    return set_entry(project, ("lists", name), {"file": write_list(vault, file, sealed), **entry})
