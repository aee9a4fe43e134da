"""Defines what every kind of tool has in common, and the kind that always gives the same result."""

from dataclasses import dataclass, field
from typing import Any

from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.core.types import ToolSpec

NO_PARAMETERS: dict[str, Any] = {"type": "object", "properties": {}}


@dataclass
class Conversation:
    """What a Python tool gets if it has a parameter named `conversation`. The model cannot set any of it."""

    user: str = ""
    """Who is asking."""
    metadata: dict[str, str] = field(default_factory=dict)
    """The question's columns that fill a version's blanks."""
    state: dict[str, Any] = field(default_factory=dict)
    """Shared by the tools, and empty at the start of each conversation. It must hold only what JSON can."""


class ToolFailed(Exception):
    """A tool gave no result. The message is in our own words; `said` is in the tool's, which can quote a secret."""

    def __init__(self, message: str, said: str = "") -> None:
        super().__init__(message)
        self.said = said


class Tool:
    """A tool with a fixed result, and the base of the other kinds."""

    is_remote = False
    """What it does can change without the project knowing."""

    def __init__(self, project: Project, name: str) -> None:
        self.project, self.name, self.settings = project, name, project.settings.tools[name]
        self.spec = ToolSpec(name, self.settings.description or "", self.settings.parameters or NO_PARAMETERS)

    def identity(self) -> dict[str, Any]:
        """Returns the settings that can change a reply."""
        told = self.settings.model_dump(
            exclude={"python", "files", "internal", "timeout"}, exclude_defaults=True
        )
        return {"name": self.name, **told}

    def fingerprint(self) -> str | None:
        """Returns a digest of its source, or None if that is not on this machine."""
        return ""

    async def load(self) -> None:
        """Raises whatever can be known before a reply is paid for, and completes `spec`."""

    def rejects(self, arguments: dict[str, Any]) -> str:
        """Says why it cannot take arguments that fit its schema, if it cannot."""
        return ""

    @property
    def uses_state(self) -> bool:
        return False

    async def run(self, arguments: dict[str, Any], conversation: Conversation) -> str:
        """Returns its result, or raises ToolFailed."""
        return self.settings.result or ""

    async def close(self) -> None:
        """Lets go of whatever it started."""

    def error(self, setting: str, problem: str) -> TrimwickError:
        return self.project.error(("tools", self.name, setting), problem)
