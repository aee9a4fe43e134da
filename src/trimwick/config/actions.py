"""Defines the rules under `actions`, which say when a tool may be called."""

from typing import Literal

from trimwick.config.section import Section, Texts


class ActionRule(Section):
    """A rule for the calls to one tool."""

    tool: str
    never: bool = False
    after: Texts = ()
    """Tools that must each have given a result earlier in the conversation."""
    needs: Literal["confirmation"] | None = None
    """The user must have said yes to this action."""
