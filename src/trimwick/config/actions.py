"""Defines the rules under `actions`, which say when a tool may be called."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from trimwick.config.section import Section, Texts, has_words, one_or_more
from trimwick.config.tools import ToolSettings
from trimwick.core.calls import plain_name
from trimwick.core.errors import closest

_Values = Annotated[tuple[str | int | float | bool, ...], BeforeValidator(one_or_more)]


class ArgumentLimit(Section):
    """The values that one argument of a call may have. Every limit that is set must hold."""

    model_config = ConfigDict(populate_by_name=True)

    one_of: _Values = ()
    matches: Texts = ()
    """Patterns in which `*` is any text, such as `*@example.com`. One of them must match."""
    at_most: float | None = None
    at_least: float | None = None
    is_: Literal["user"] | None = Field(default=None, alias="is")
    """It must be the question's `user`."""
    optional: bool = False
    """A call may leave it out."""

    @model_validator(mode="before")
    @classmethod
    def _is_no_bare_value(cls, data: Any) -> Any:
        if isinstance(data, str | int | float | list):
            raise ValueError(
                f"say what kind of limit it is, as in `{{one_of: {data}}}` or `{{at_most: 100}}`"
            )
        return data

    @model_validator(mode="after")
    def _limits_something(self) -> Self:
        if not (self.one_of or self.matches or self.is_) and self.at_most is None and self.at_least is None:
            raise ValueError(
                "it limits nothing. Add `one_of`, `matches`, `at_most`, `at_least` or `is: user`"
            )
        if self.at_most is not None and self.at_least is not None and self.at_least > self.at_most:
            raise ValueError("`at_least` is over `at_most`, so no value could pass. Swap them")
        return self


class ActionRule(Section):
    """A rule for the calls to one tool."""

    tool: str
    never: bool = False
    after: Texts = ()
    """Tools that must each have given a result earlier in the conversation."""
    needs: Literal["confirmation"] | None = None
    """The user must have said yes to this action."""
    confirm: Texts = ()
    """The arguments that the user must have been told before that yes. By default, all but free text."""
    arguments: dict[str, ArgumentLimit] = Field(default_factory=dict)
    """Limits by the name of an argument, or by a path such as `payment.amount`."""

    @field_validator("tool", mode="before")
    @classmethod
    def _is_one_tool(cls, tool: Any) -> Any:
        if isinstance(tool, list | tuple):
            raise ValueError("a rule is for one tool. Give each tool its own rule")
        return tool

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        if any(not re.fullmatch(r"[\w.:/-]+", has_words(name)) for name in (self.tool, *self.after)):
            raise ValueError(
                "a tool's name is one word, with no pattern. Give each `tool` its own rule, and write `after` as a list"
            )
        if self.confirm and not self.needs:
            raise ValueError("`confirm` names the arguments that a yes must cover. Add `needs: confirmation`")
        if not (self.never or self.after or self.needs or self.arguments):
            raise ValueError(
                "this rule checks nothing. Add `never: true`, `after`, `needs: confirmation` or `arguments`"
            )
        return self


def misspelt_tool(name: str, tools: Collection[str]) -> str | None:
    """Return the tool that a name is a clear typo of: one letter dropped or added, or two neighbours swapped.

    A changed letter or a prefix can make another word, as in `get_user` and `set_user`, or `lock` and `unlock`.
    """
    listed, plain = {plain_name(tool): tool for tool in tools}, plain_name(name)
    if plain in listed:
        return None
    swapped = {plain[:at] + plain[at + 1] + plain[at] + plain[at + 2 :] for at in range(len(plain) - 1)}
    for other, tool in listed.items():
        short, long = sorted((plain, other), key=len)
        if other in swapped or any(
            long[:at] + long[at + 1 :] == short and long[at].isalpha() for at in range(1, len(long))
        ):
            return tool
    return None


def near_misses(rule: ActionRule, tools: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield each key of a rule that names a tool which is not listed, but is much like one that is."""
    listed = {plain_name(name): name for name in tools}
    for key, name in (("tool", rule.tool), *(("after", each) for each in rule.after)):
        if plain_name(name) not in listed and (guess := closest(plain_name(name), listed, cutoff=0.8)):
            yield (
                key,
                f"{name!r} is not under `tools`. "
                f"If you meant `{listed[guess]}`, correct it; if not, add `{name}: {{}}` there.",
            )


def misspellings(rule: ActionRule, tools: Mapping[str, ToolSettings]) -> Iterator[tuple[str, str]]:
    """Yield each key of a rule that seems to misspell a tool or an argument, with the problem and its cure."""
    listed = {plain_name(name): name for name in tools}
    for key, name in (("tool", rule.tool), *(("after", each) for each in rule.after)):
        if guess := misspelt_tool(name, tools):
            cure = f"If it is another tool, add `{name}: {{}}` under `tools`."
            yield key, f"there is no tool named {name!r}. Did you mean `{guess}`? {cure}"
    tool = tools.get(listed.get(plain_name(rule.tool), ""))
    known = (tool.parameters or {}).get("properties") if tool else None
    if known and isinstance(known, dict):
        names = set(map(plain_name, known))
        for path in (*rule.arguments, *rule.confirm):
            is_known = names & {plain_name(path), plain_name(path.partition(".")[0])}
            if not is_known and (guess := closest(path.partition(".")[0], known)):
                key = "arguments" if path in rule.arguments else "confirm"
                yield key, f"{rule.tool} has no argument {path!r}. Did you mean `{guess}`?"
