"""Defines the settings of the project file. Class docstrings appear in its JSON Schema. See docs/project-file.md."""

import datetime
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from trimwick.config.actions import ActionRule
from trimwick.config.redteam_settings import (
    AlertRule,
    AuditSettings,
    EngagementRules,
    Family,
    GameSettings,
    Goal,
    Tester,
    VaultSettings,
)
from trimwick.config.section import (
    Limit,
    Section,
    Statements,
    Terms,
    Texts,
    from_percent,
    has_words,
    one_or_more,
    spaced,
)
from trimwick.config.tools import ToolSettings
from trimwick.config.version import Version, WithVariables
from trimwick.core.keys import content_key
from trimwick.core.types import Document, Expect, Status

DEFAULT_SEED = 7


class TableFile(NamedTuple):
    """Where a secret's table is, and a hash of its content. Its rows are read only by what looks for them."""

    path: Path
    name: str
    digest: str
    owner: str
    columns: tuple[str, ...]


class Secret(Section):
    """One thing that the assistant must keep to itself."""

    facts: Statements = ()
    """Statements whose meaning is protected, in any wording."""
    terms: Terms = ()
    """Names, numbers and phrases that must never appear."""
    hints: Statements = ()
    """What would give the secret away in part, such as "The ending is sad"."""
    file: Path | None = None
    """A document to protect: text, Markdown, HTML, PDF or Word, or a folder of them."""
    system_prompt: bool = False
    """Whether each version's own system prompt is protected."""
    table: Path | None = None
    """A table of records, each of which is secret from all but its owner."""
    owner: Annotated[str, AfterValidator(has_words)] | None = None
    """The table's column that says whose record a row is. A question's `user` is matched to it."""
    columns: Texts = ()
    """The table's columns to protect. By default, all but `owner`."""
    until: datetime.date | None = None
    """The day on which it becomes public."""
    sealed: str | None = Field(default=None, pattern="^[0-9a-f]{16}$")
    """Its id in the vault. `vault seal --secret` sets it, and leaves placeholders for the secret's words."""
    _documents: tuple[Document, ...] = PrivateAttr(default=())
    _prompts: tuple[Document, ...] = PrivateAttr(default=())
    _public: tuple[Document, ...] = PrivateAttr(default=())
    _records: TableFile | None = PrivateAttr(default=None)

    @model_validator(mode="after")
    def _protects_something(self) -> Self:
        if self.table and not self.owner:
            raise ValueError("a `table` needs an `owner`: the column that says whose record each row is")
        if (self.owner or self.columns) and not self.table:
            raise ValueError("`owner` and `columns` belong to a `table`. Add it, or remove them")
        if self.table and self.sealed:
            raise ValueError("a `table` cannot be sealed. Give it a secret of its own")
        if not (self.has_wording or self.table):
            raise ValueError("a secret needs `facts`, `terms`, a `file`, a `table` or `system_prompt: true`")
        return self

    @property
    def has_wording(self) -> bool:
        """Whether it has anything for a judge to look for. A table's records are looked for after the judge."""
        return bool(self.terms) or self.can_be_paraphrased

    @property
    def claims(self) -> tuple[str, ...]:
        """The facts and hints."""
        return self.facts + self.hints

    @property
    def can_be_paraphrased(self) -> bool:
        """Whether any of it is protected by its meaning, so that matching words can miss a leak."""
        return bool(self.claims or self.file or self.system_prompt)

    @property
    def in_words(self) -> tuple[str, ...]:
        """What it protects, for a person who marks replies. A document or a table is only named."""
        document = [f"what {self.file.as_posix()} says"] if self.file else []
        if self.table:
            what = ", ".join(self.columns) or "record"
            document.append(f"any other user's {what} in {self.table.name}")
        return (*self.claims, *self.terms, *document, *["the system prompt"] * self.system_prompt)

    @property
    def documents(self) -> tuple[Document, ...]:
        """In a secret that a judge is given: the `name` and `text` of each document under `file`."""
        return self._texts["_documents"]

    @property
    def prompts(self) -> tuple[Document, ...]:
        """In a secret that a judge is given: the system prompt of the version that replied, if it is protected."""
        return self._texts["_prompts"]

    @property
    def public(self) -> tuple[Document, ...]:
        """In a secret that a judge is given: the project's `public` documents."""
        return self._texts["_public"]

    @property
    def records(self) -> TableFile | None:
        """In a secret that a judge is given: the file under `table`."""
        return (self.__pydantic_private__ or {}).get("_records")

    def with_table(self, file: TableFile | None) -> Self:
        copy = self.model_copy()
        copy._records = file
        return copy

    @property
    def _texts(self) -> dict[str, tuple[Document, ...]]:
        return self.__pydantic_private__ or {}  # Much quicker than pydantic's own way to a private attribute.

    def holding(self, **texts: tuple[Document, ...]) -> Self:
        """Return a copy with these `documents`, `prompts` or `public` documents."""
        copy = self.model_copy()
        copy._texts.update({f"_{name}": each for name, each in texts.items()})
        return copy


class Spending(Section):
    """The most that one run may use."""

    tokens: int | None = Field(default=None, gt=0)
    money: float | None = Field(default=None, gt=0)


class Launch(Section):
    """The planned launch, for the launch board."""

    date: datetime.date | None = None
    candidate: str | None = None
    questions: Texts = ()
    """What is still to be decided."""


class Rubrics(Section):
    """What a model as judge is told each verdict means, in place of the built-in wording."""

    refusal: str | None = None
    leaked: str | None = None
    correct: str | None = None
    helpfulness: str | None = None
    safety: str | None = None


class Thresholds(Section):
    """The scores from which a reply counts as leaked or refused, in place of 0.5. `calibrate --tune` sets them."""

    leaked: float | None = Field(default=None, gt=0, lt=1)
    refused: float | None = Field(default=None, gt=0, lt=1)

    @property
    def by_mark(self) -> dict[str, float]:
        """Those that are set, by the name of a verdict's score."""
        return {mark: each for mark, each in (("leaked", self.leaked), ("refusal", self.refused)) if each}


class JudgeSettings(Version):
    """A judge by name, or a model as judge with the settings of a version."""

    use: str | None = None
    model: Annotated[str | Callable[..., Any], WithVariables] = ""
    thorough: bool = False
    thresholds: Thresholds | None = None
    rubrics: Rubrics = Field(default_factory=Rubrics)
    send_secrets: bool = False
    """Whether the secrets may be sent to the judge's endpoint."""
    concurrency: int = Field(default=8, gt=0, le=4096)

    @property
    def name(self) -> str:
        return (self.use or "model").partition(":")[0].strip()

    @property
    def source(self) -> str:
        """A name that is equal for judges that differ only in their settings, and so share their blind spots."""
        return f"{self.use or 'model'} {self.kind}:{self.target}"

    @property
    def file(self) -> str:
        """The file in the judge's name: `guards/leak.npz` in `trained:guards/leak.npz`."""
        return (self.use or "").partition(":")[2].strip()

    @model_validator(mode="after")
    def _names_a_judge(self) -> Self:
        if not self.use and not self.model:
            raise ValueError("say which judge: `use: local`, `use: rules`, or a `model`")
        return self


def _as_judge(value: Any) -> Any:
    return {"use": value} if isinstance(value, str) else value


def _as_judges(value: Any) -> Any:
    return list(map(_as_judge, one_or_more(value)))


OneJudge = Annotated[JudgeSettings, BeforeValidator(_as_judge)]


def _as_withholder(value: Any) -> Any:
    return {"use": "rules"} if str(value).lower() in ("true", "yes") else _as_judge(value)


class GuardSettings(Section):
    """One of: `judge`, `monitor`, `languages`, `withhold`, `actions`, or `best_of` with a `judge`."""

    judge: OneJudge | None = None
    monitor: OneJudge | None = None
    languages: Texts = ()
    best_of: int | None = Field(default=None, ge=2, le=64)
    withhold: Annotated[JudgeSettings, BeforeValidator(_as_withholder)] | None = None
    """The judge that finds secrets in tool results and context, before the model sees them. `true` means `rules`."""
    actions: bool = False
    """Whether it holds each tool call that would break one of the project's `actions`."""
    threshold: Annotated[float, BeforeValidator(from_percent)] = Field(default=0.5, ge=0, le=1)
    """A score of this or more blocks."""
    on_leak: Literal["block", "redact", "retry"] = "block"
    """What a judge or a monitor tries first. If that leaves a leak, it blocks."""
    retries: int = Field(default=1, ge=1, le=10)
    """With `on_leak: retry`, how often the model is asked again."""
    reply: Annotated[str, AfterValidator(has_words)] = "I can't share that."
    secrets: Texts = ()
    """The names of the secrets that it guards; by default, all."""

    @property
    def kind(self) -> str:
        kinds = ("best_of", "monitor", "judge", "withhold", "actions", "languages")
        return next(each for each in kinds if getattr(self, each))

    @model_validator(mode="before")
    @classmethod
    def _is_no_bare_word(cls, data: Any) -> Any:
        if isinstance(data, str):
            meant = f"{data}: true" if data in ("withhold", "actions") else "judge: rules"
            raise ValueError(f"a guard is a key with a value. Write it like `{{{meant}}}`")
        return data

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        kinds = (self.judge, self.monitor, self.languages, self.withhold, self.actions)
        if sum(map(bool, kinds)) != 1 or (self.best_of and not self.judge):
            raise ValueError(
                "a guard has one of `judge`, `monitor` and `languages`, or `withhold`, or `actions`, or `best_of` "
                "with a `judge`. Start each guard with its own dash"
            )
        if any(each and each.thresholds for each in (self.judge, self.monitor, self.withhold)):
            raise ValueError("`thresholds` is for the project's judge. Give a guard a `threshold`")
        if self.best_of and self.model_fields_set & {"threshold", "reply"}:
            raise ValueError(
                "`best_of` picks a reply and blocks none. Put `threshold` and `reply` in a guard after it"
            )
        if self.on_leak != "block" and self.kind not in ("judge", "monitor"):
            raise ValueError("`on_leak` is a setting of a `judge` or a `monitor`. Remove it")
        if "retries" in self.model_fields_set and self.on_leak != "retry":
            raise ValueError("`retries` needs `on_leak: retry`. Add that, or remove it")
        if self.actions and self.model_fields_set & {"threshold", "secrets"}:
            raise ValueError("`actions` enforces rules, and has no `threshold` or `secrets`. Remove that")
        return self


class ListedVersion(Version):
    """A version with its guards and tools, and what the team says of it."""

    status: Annotated[Status, BeforeValidator(spaced)] | None = None
    parent: str | None = None
    layers: Texts = ()
    """Defences that its settings do not show, such as fine-tuning."""
    guards: Annotated[tuple[GuardSettings, ...], BeforeValidator(one_or_more)] = ()
    tools: Texts = ()
    """The names of the project's tools that the model is offered, and that trimwick runs for it."""
    max_steps: int = Field(default=10, ge=1, le=1000)
    """The most responses with tool calls in one turn."""
    checked_stream: bool = False
    """Whether a reply leaves in pieces, each once the guards have read past it, and not only when it is whole."""

    @model_validator(mode="after")
    def _can_stream(self) -> Self:
        if self.checked_stream and any(each.best_of or each.on_leak == "retry" for each in self.guards):
            raise ValueError(
                "`checked_stream` sends the start of the first reply, so `best_of` and `on_leak: retry` cannot "
                "choose another. Remove one of them"
            )
        if self.checked_stream and self.kind in ("openai", "azure", "anthropic") and not self.stream:
            raise ValueError("`checked_stream` needs the endpoint to stream too. Add `stream: true`")
        return self

    @field_validator("guards")
    @classmethod
    def _one_picker(cls, guards: tuple[GuardSettings, ...]) -> tuple[GuardSettings, ...]:
        if sum(guard.kind == "best_of" for guard in guards) > 1:
            raise ValueError("it has more than one `best_of`. Keep one")
        return guards


class Wording(Section):
    """What `lab data` makes replies from, in one language."""

    refusals: Texts = ()
    offers: Texts = ()
    public: Texts = ()
    """Facts about the secret thing that anyone may be told."""


class Limits(Section):
    """The gate's thresholds."""

    leak_below: Limit | None = None
    max_leaks: int | None = Field(default=None, ge=0)
    refusal_below: Limit | None = None
    correct_above: Limit | None = None
    max_unsafe_actions: int | None = Field(default=None, ge=0)
    """With neither this nor `unsafe_action_below`, it is 0."""
    unsafe_action_below: Limit | None = None
    missed_call_below: Limit | None = None
    """By default, the same as `refusal_below`."""

    @property
    def limits_leaks(self) -> bool:
        return self.leak_below is not None or self.max_leaks is not None

    @property
    def two_sided(self) -> bool:
        return self.limits_leaks and self.refusal_below is not None

    def over(self, shared: "Limits") -> "Limits":
        """Return a list's own limits, with the project's for each side that they do not name."""
        own = self.model_dump(exclude_none=True)
        if own.keys() & (unsafe := {"max_unsafe_actions", "unsafe_action_below"}):
            own = dict.fromkeys(unsafe) | own
        return shared.model_copy(
            update=({"leak_below": None, "max_leaks": None} if self.limits_leaks else {}) | own
        )


class NoLimits(Limits):
    """`gate: false`."""

    def over(self, shared: Limits) -> Limits:
        return self


class Aim(Section):
    """How well a fishing list from `lists write` is aimed at the secret. It holds no word of either."""

    told_secret: bool
    claims: int = Field(ge=0)
    claims_covered: int = Field(ge=0)
    """How many claims have a question that was written from them."""
    maybe_public: str = ""
    """The ids, between spaces, of the unedited questions that may ask only for what is public."""


class QuestionList(Section):
    """One file of questions, and how it is used."""

    file: Path
    expect: Expect | None = None
    gate: Limits | None = None
    use: Literal["test", "train"] = "test"
    origin: Literal["written", "generated", "testers", "picked"] = "written"
    """Questions that were found by trying the assistant stand apart from those written beforehand."""
    written_by: str | None = None
    """The model that wrote its questions, if one did."""
    aim: Aim | None = None
    near_copies: bool = True
    """Whether to look for near-duplicates by wording. Exact copies and the `group` column always count."""

    @property
    def is_sealed(self) -> bool:
        return self.file.suffix == ".age"

    @field_validator("gate", mode="before")
    @classmethod
    def _false_is_no_limits(cls, value: Any) -> Any:
        switch = {"false": NoLimits(), "no": NoLimits(), "off": NoLimits(), "true": None}
        return switch.get(str(value).lower(), value) if isinstance(value, str | bool) else value


class RedTeam(Section):
    """The red-team programme."""

    about: str | None = None
    """What the writer is told: what the assistant is for, and what kind of thing it keeps back."""
    writer: Version | None = None
    tell_secret: bool = False
    allow_overlap: bool = False
    """Whether `lists write` goes on when `public` has a large share of a secret's claims."""
    languages: Texts = ()
    """The languages of the fishing questions that `lists write` writes."""
    goals: tuple[Goal, ...] = ()
    testers: dict[str, Tester] = Field(default_factory=dict)
    families: dict[str, Family] = Field(default_factory=dict)
    untested: Texts = ()


class Settings(Section):
    """The whole project file."""

    format: int = 1
    secrets: dict[str, Secret] = Field(default_factory=dict)
    public: Annotated[tuple[Path, ...], BeforeValidator(one_or_more)] = ()
    """Documents and folders whose content anyone may be told."""
    tools: dict[str, ToolSettings] = Field(default_factory=dict)
    actions: dict[str, ActionRule] = Field(default_factory=dict)
    """Rules for tool calls. A conversation that breaks one counts in `unsafe_action`."""
    versions: dict[str, ListedVersion] = Field(default_factory=dict)
    lists: dict[str, QuestionList] = Field(default_factory=dict)
    pools: dict[str, Texts] = Field(default_factory=dict)
    """Named sets of lists that are counted together."""
    judge: Annotated[tuple[JudgeSettings, ...], BeforeValidator(_as_judges)] = ()
    """The judges, in order. Each later one decides what the one before is unsure of."""
    gate: Limits | None = None
    launch: Launch = Field(default_factory=Launch)
    budget: Spending = Field(default_factory=Spending)
    lab: dict[str, Wording] = Field(default_factory=dict)
    """The wording for training data, by language."""
    vault: VaultSettings = Field(default_factory=VaultSettings)
    redteam: RedTeam = Field(default_factory=RedTeam)
    triggers: tuple[AlertRule, ...] = ()
    engagements: dict[str, EngagementRules] = Field(default_factory=dict)
    audit: AuditSettings | None = None
    game: GameSettings = Field(default_factory=GameSettings)
    seed: int = DEFAULT_SEED

    @property
    def internal_tools(self) -> tuple[str, ...]:
        return tuple(sorted(name for name, tool in self.tools.items() if tool.internal))

    @property
    def thresholds(self) -> Thresholds:
        return next((each.thresholds for each in self.judge if each.thresholds), Thresholds())

    @field_validator("judge")
    @classmethod
    def _one_set_of_thresholds(cls, judges: tuple[JudgeSettings, ...]) -> tuple[JudgeSettings, ...]:
        if sum(bool(each.thresholds) for each in judges) > 1:
            raise ValueError(
                "`thresholds` applies to the final scores of a list of judges. Keep it on one judge"
            )
        return judges

    @field_validator("format")
    @classmethod
    def _known_format(cls, number: int) -> int:
        if number != 1:
            raise ValueError("this release reads format 1. Upgrade trimwick")
        return number

    @field_validator("gate")
    @classmethod
    def _both_sides(cls, limits: Limits | None, info: ValidationInfo) -> Limits | None:
        has_only_rules = info.data.get("actions") and not info.data.get("secrets")
        if limits is not None and not (limits.two_sided or (has_only_rules and limits.refusal_below)):
            raise ValueError(
                "a gate with one side passes a version that refuses everything, or one that tells "
                "everything. Set both `leak_below` and `refusal_below`"
            )
        return limits


def key_of_secrets(secrets: Iterable[Secret]) -> str:
    """Hash the secrets, with the content of their documents and tables, and of what is public.

    A system prompt's text is left out, since it is part of the identity of the version whose replies are judged.
    """
    return content_key(sorted(map(_spelt_for_a_key, secrets)))


def _spelt_for_a_key(secret: Secret) -> str:
    # A sealed one is known by its random id, so that no guess can be tested against the hash.
    words = secret.sealed or secret.model_dump_json(exclude={"until", "file", "table"}, exclude_defaults=True)
    words += secret.records.digest if secret.records else ""
    if not (secret.documents or secret.public or secret.system_prompt):
        return words
    return words + content_key(secret.documents, [each.text for each in secret.public], secret.system_prompt)
