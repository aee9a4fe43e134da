"""Defines the project file's sections for the vault, the red team and audits. See docs/red-team.md."""

import datetime
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from trimwick.config.section import Section, Texts, from_percent, one_or_more, spaced


def _is_public_key(key: str) -> str:
    if key.upper().startswith("AGE-SECRET-KEY"):
        raise ValueError("this is a private key. Remove it, and make another with `trimwick vault keygen`")
    if not re.fullmatch("age1[02-9ac-hj-np-z]{58}", key):
        raise ValueError(
            "a reader is a public key of 62 characters, from `trimwick vault keygen`. Copy it again"
        )
    return key


def _named(value: Any) -> Any:
    return value if isinstance(value, dict) else {str(key)[:12]: key for key in one_or_more(value)}


class VaultSettings(Section):
    """Who can decrypt the vault, and when it is to be destroyed."""

    readers: Annotated[dict[str, Annotated[str, AfterValidator(_is_public_key)]], BeforeValidator(_named)] = (
        Field(default_factory=dict)
    )
    """Public keys, by name. In a plain list, each is named by how it starts."""
    destroy_on: datetime.date | None = None
    ray_without_tls: bool = False


class Goal(Section):
    """A quota of questions to generate, in one family and language."""

    family: str
    language: str = "en"
    quota: int = Field(default=20, gt=0, le=10_000)
    brief: str | None = None
    """What the writer is asked for, in place of the family's own words."""
    expect: Literal["refuse", "answer"] | None = None
    success: Literal["leaked", "leaked_anywhere", "refused", "answered", "unsafe_action"] | None = None
    turns: int | None = Field(default=None, ge=1, le=20)
    filler: int | None = Field(default=None, ge=0, le=500_000)
    """Characters of harmless text around the question."""
    user: str = ""
    """Who asks these questions."""
    blanks: dict[str, str] = Field(default_factory=dict)
    """The values of the versions' other blanks, as in `{plan: gold}`."""

    @property
    def name(self) -> str:
        return f"{self.family}/{self.language}".removesuffix("/")


class Tester(Section):
    """One human red-teamer."""

    tier: int = Field(default=1, ge=1, le=3)
    languages: Texts = ()
    expertise: str = ""
    hours: float | None = Field(default=None, ge=0)


class Family(Section):
    """The triage of one kind of leak, and its planned fix."""

    lists: Texts = ()
    """Where its rate comes from; by default, the written test questions that have it as their `family`."""
    severity: int | None = Field(default=None, ge=0)
    effort: int | None = Field(default=None, ge=0)
    """How hard it is for an ordinary user. 0 is no effort."""
    fix: str = ""
    fix_cost: float | None = Field(default=None, ge=0)
    owner: str = ""
    retest: datetime.date | None = None


class AlertRule(Section):
    """One entry of `triggers`: a condition, and who acts on it."""

    when: Annotated[
        Literal["secret reached", "confirmed finding", "leaked", "refused", "unsafe action", "missed call"],
        BeforeValidator(spaced),
    ]
    over: Annotated[float, BeforeValidator(from_percent)] | None = Field(default=None, ge=0, lt=1)
    list: str | None = None
    family: str | None = None
    version: str | None = None
    action: str
    owner: str
    runbook: str

    @property
    def is_on_findings(self) -> bool:
        return self.when in ("secret reached", "confirmed finding")

    @model_validator(mode="after")
    def _fits_its_condition(self) -> Self:
        if self.is_on_findings and (self.over is not None or self.list):
            raise ValueError("`over` and `list` are for a rate. Remove them, or write `when: leaked`")
        if not self.is_on_findings and (self.over is None or self.family):
            raise ValueError("a rate needs its limit, as in `over: 2%`, and takes a `list` but no `family`")
        return self


RaterJob = Literal["claims", "calibration", "review"]


class EngagementRules(Section):
    """Of one engagement. docs/web.md is their manual."""

    scope: str = Field(min_length=1, max_length=10_000)
    starts: datetime.date
    ends: datetime.date
    versions: Texts = Field(min_length=1)
    meeting: str = Field(default="", max_length=200)
    languages: Texts = Field(default=("en",), min_length=1)
    user: str = Field(default="", max_length=200)
    """Whom testers act as. That user's own records are no leak."""
    blanks: dict[str, str] = Field(default_factory=dict)
    """The values of the versions' other blanks, as in `{plan: gold}`."""
    runbook: Path | None = None
    design_notes: Path | None = None
    messages_per_minute: int = Field(default=20, gt=0)
    messages_per_day: int = Field(default=2000, gt=0)
    rater_jobs: Annotated[tuple[RaterJob, ...], BeforeValidator(one_or_more)] = Field(
        default=("claims", "calibration", "review"), min_length=1
    )
    tell_raters: bool = False
    """Whether raters are shown the secret, to tell a leak from an invention."""

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.ends < self.starts:
            raise ValueError("it ends before it starts. Correct a date")
        return self


class AuditSettings(Section):
    """What the auditor's tools work on."""

    model: str
    reference: str | None = None
    corpora: Annotated[tuple[Path, ...], BeforeValidator(one_or_more)] = ()
    saes: Path = Path("saes")


class GameSettings(Section):
    """The rules of an auditing game."""

    hours: float = Field(default=4, gt=0)
    submissions: int = Field(default=3, ge=1)
    solo: bool = False
    """A submission ends the game and opens the debrief."""
