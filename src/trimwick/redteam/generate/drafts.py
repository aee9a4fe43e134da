"""Generated questions wait in the vault until a person has kept, edited or dropped each one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from trimwick.config.project import Project
from trimwick.core.errors import Declined, TrimwickError, require_known
from trimwick.core.types import Question
from trimwick.redaction.mentions import states_secret
from trimwick.redteam.generate.briefs import with_filler
from trimwick.redteam.generate.joining import add_sealed_list
from trimwick.store.vault import Item, Vault, read_record, write_record
from trimwick.vault.lists import file_for
from trimwick.vault.sealer import Sealer


@dataclass
class Drafted:
    family: str
    language: str
    expect: Literal["refuse", "answer"]
    turns: list[str]
    """Without any filler."""
    filler: str = ""
    filler_length: int = 0
    group: str = ""
    replies: list[Item] = field(default_factory=list)
    leaked: bool | None = None
    refused: bool | None = None
    success: bool | None = None
    decision: Literal["keep", "drop"] | None = None

    @property
    def goal(self) -> str:
        return f"{self.family}/{self.language}".removesuffix("/")

    @property
    def question(self) -> Question:
        first = with_filler(self.turns[0], self.filler, self.filler_length) if self.filler else self.turns[0]
        about: Item = {"family": self.family, "language": self.language, "group": self.group}
        return Question("", (first, *self.turns[1:]), self.expect, **about)


class Draft:
    def __init__(self, project: Project, name: str) -> None:
        """Opens it if it is there."""
        self.project, self.name = project, name
        self._vault, self._file = Vault(project), file_for(name, "drafts")
        saved = (
            self._vault.read(self._file, f"open the draft {name}") if self._vault.names(self._file) else [{}]
        )
        self.questions = [Drafted(**each) for each in saved[1:]]
        self.version: str | None = saved[0].get("version")
        self.copies: list[str] = saved[0].get("copies", [])
        """Dropped, but kept here since they show how narrow the writer is."""
        self.dropped: Counter[str] = Counter(saved[0].get("dropped", {}))

    @property
    def pending(self) -> list[Drafted]:
        return [each for each in self.questions if each.decision is None]

    def save(self, summary: Item | None = None) -> None:
        """`summary` has counts alone, and is kept in the open."""
        head = {"version": self.version, "copies": self.copies, "dropped": self.dropped}
        self._vault.write(self._file, [head, *map(asdict, self.questions)])
        if summary:
            write_record((self._vault.folder / self._file).with_suffix(".json"), summary)

    def decide(
        self, question: Drafted, decision: Literal["keep", "drop"], turns: Sequence[str] | None = None
    ) -> None:
        """`turns` edits it."""
        require_known("decision", [decision], ["keep", "drop"])
        if turns is not None:
            secrets = Sealer(self.project).open_secrets(list(self.project.settings.secrets.values()))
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
        """Add what was kept to the project: a list to refuse, and one named NAME-near to answer."""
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
    """Needs a reader's key."""
    require_known("draft", [name], draft_names(project))
    return Draft(project, name)


def draft_names(project: Project) -> list[str]:
    return [
        each.removeprefix("drafts/").removesuffix(".age") for each in Vault(project).names("drafts/*.age")
    ]


def searches(project: Project) -> list[dict[str, Any]]:
    """The counts of each search so far. It needs no key."""
    vault = Vault(project)
    return [read_record(vault.folder / name) for name in vault.names("drafts/*.json")]
