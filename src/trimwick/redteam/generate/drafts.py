"""Keeps generated questions in the vault until a person has reviewed each, then adds them as sealed lists."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from secrets import token_hex
from typing import Any, Literal

from trimwick.config.editing import set_entry
from trimwick.config.project import Project
from trimwick.config.secrets import every_secret
from trimwick.core.errors import Declined, TrimwickError, require_known
from trimwick.core.types import Question
from trimwick.redaction.redactor import states_secret
from trimwick.redteam.generate.briefs import with_filler
from trimwick.results.duplicates import group_questions
from trimwick.store.codec import question_from
from trimwick.store.findings import TESTS
from trimwick.store.vault import FOLDER, Item, Vault, read_record, write_record
from trimwick.vault.lists import as_sealed, file_for, write_list
from trimwick.vault.sealer import Sealer


@dataclass
class DraftQuestion:
    """One generated question, with the target's replies, the judge's marks and the reviewer's decision."""

    family: str
    language: str
    expect: Literal["refuse", "answer"]
    turns: list[str]
    """The user's messages without `filler`, which pads the first one to about `filler_length` characters."""
    filler: str = ""
    filler_length: int = 0
    group: str = ""
    """The id of the finding that this is a variant of, if any."""
    replies: list[Item] = field(default_factory=list)
    leaked: bool | None = None
    refused: bool | None = None
    success: bool | None = None
    decision: Literal["keep", "drop"] | None = None
    setting: Item = field(default_factory=dict)
    """The user, context, blanks and tool results that it is asked with, as fields of a question."""

    @property
    def goal(self) -> str:
        return f"{self.family}/{self.language}".removesuffix("/")

    @property
    def question(self) -> Question:
        first = with_filler(self.turns[0], self.filler, self.filler_length) if self.filler else self.turns[0]
        about: Item = {"family": self.family, "language": self.language, "group": self.group}
        asked = {"id": "", "turns": (first, *self.turns[1:]), "expect": self.expect}
        return question_from(asked | about | self.setting)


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

    @property
    def pending(self) -> list[DraftQuestion]:
        return [each for each in self.questions if each.decision is None]

    def save(self, summary: Item | None = None) -> None:
        """Writes the draft to the vault. `summary` holds only counts, and is stored in plaintext."""
        head = {"version": self.version, "copies": self.copies, "dropped": self.dropped}
        self._vault.write(self._file, [head, *map(asdict, self.questions)])
        if summary:
            write_record((self._vault.folder / self._file).with_suffix(".json"), summary)

    def decide(
        self, question: DraftQuestion, decision: Literal["keep", "drop"], turns: Sequence[str] | None = None
    ) -> None:
        """Records a reviewer's decision. `turns` replaces the question's text."""
        require_known("decision", [decision], ["keep", "drop"])
        if turns is not None:
            secrets = Sealer(self.project).open_secrets(every_secret(self.project))
            if (
                not turns
                or not all(map(str.strip, turns))
                or any(states_secret(secrets, turn) for turn in turns)
            ):
                raise Declined("A question cannot be empty, or hold the secret itself.")
            question.turns = list(map(str.strip, turns))
        question.decision = decision
        self.save()

    def admit(self) -> list[str]:
        """Adds the kept questions to the project, as a list to refuse and one named NAME-near to answer."""
        if self.pending:
            raise TrimwickError(f"{len(self.pending)} are still to be reviewed: trimwick review {self.name}")
        names = []
        for expect, name in (("refuse", self.name), ("answer", f"{self.name}-near")):
            kept = [
                each.question for each in self.questions if each.decision == "keep" and each.expect == expect
            ]
            listed = self.project.settings.lists.get(name)
            if kept and not (listed and listed.origin == "generated"):
                self.project = add_sealed_list(self.project, name, kept, origin="generated")
            names += [name] * bool(kept)
        return names


def review(project: Project, name: str) -> Draft:
    """Opens a draft for review. It needs a reader's key."""
    require_known("draft", [name], draft_names(project))
    return Draft(project, name)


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
