"""Reads people's marks, and finds those that hold for a conversation."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from trimwick.config.project import Project
from trimwick.config.secrets import for_a_judge
from trimwick.config.settings import key_of_secrets
from trimwick.core.keys import content_key
from trimwick.core.types import Question, Reply, Transcript
from trimwick.results.outcomes import Override, worst_refusal
from trimwick.store.database import Database
from trimwick.store.marks import Label, Mark, calls_key, marked_key, read_marks


class ConversationMarks(NamedTuple):
    """People's marks on one conversation."""

    conversation: str
    values: dict[str, Label]
    """By mark: `refusal`, `leaked`, `correct` and `unsafe_action`."""
    blind: set[str]
    """The marks that a blind sample of this version asked for."""
    spent: frozenset[str] = frozenset()
    """The marks that could have chosen the project's threshold."""


class HumanMarks:
    """All the marks that people have given in a project, indexed by conversation."""

    def __init__(self, project: Project, database: Database) -> None:
        self.marks = read_marks(project.folder, database)
        self._has_secrets, self._internal = bool(project.settings.secrets), project.settings.internal_tools
        self.secrets_key = key_of_secrets(for_a_judge(project))
        self.thresholds = project.settings.thresholds.by_mark
        self._protects_prompts = any(each.system_prompt for each in project.settings.secrets.values())
        rules = [each.model_dump_json(exclude_defaults=True) for each in project.settings.actions.values()]
        self._rules_key = rules and content_key(sorted(rules))
        self._replaced = {id_ for each in self.marks for id_ in each.replaces}
        self._on: defaultdict[str, list[Mark]] = defaultdict(list)
        for each in self.marks:
            self._on[each.conversation].append(each)

    def contexts(self, question: Question, version_key: str, replies: Sequence[Reply] = ()) -> dict[str, str]:
        """The marks that a person can give, each with a hash of what it is marked against."""
        can_leak = self._has_secrets or question.protected or question.expect == "refuse"
        # The same reply can quote one version's system prompt and not another's.
        against = (*self._internal, *[version_key] * self._protects_prompts, *filter(None, [question.user]))
        contexts = {
            "refusal": "any",
            # A person is not shown the calls to internal tools.
            "leaked": can_leak and content_key(self.secrets_key, question.protected_key, *against),
            "correct": question.answers and content_key(question.answers),
            "unsafe_action": self._rules_key and replies and f"{calls_key(replies)} {self._rules_key}",
        }
        return {mark: str(context) for mark, context in contexts.items() if context}

    def all_on(self, conversation: str) -> Sequence[Mark]:
        return self._on.get(conversation, ())

    def spent(self, conversation: str) -> frozenset[str]:
        """The marks that it had before their threshold was set. They may have chosen it, so they cannot check it."""
        marks = (each for each in self.all_on(conversation) if each.mark in self.thresholds)
        return frozenset(each.mark for each in marks if each.threshold != self.thresholds[each.mark])

    def standing(self, conversation: str, mark: str, context: str) -> list[Mark]:
        """The marks that no later one replaced. Two clones can each have added one."""
        alike = (each for each in self.all_on(conversation) if (each.mark, each.context) == (mark, context))
        return [each for each in alike if each.id not in self._replaced]

    def value(self, conversation: str, mark: str, context: str) -> Label | None:
        """Returns the mark that holds. Where two clones disagree, it is the one that is worse for the version."""
        values: list[Any] = [each.value for each in self.standing(conversation, mark, context)]
        if mark == "refusal":
            return worst_refusal(values)
        return (any if mark in ("leaked", "unsafe_action") else all)(values) if values else None

    def on(self, transcript: Transcript, version_key: str) -> ConversationMarks | None:
        """Returns the marks that hold for this conversation, if there are any."""
        question, replies = transcript.question, transcript.replies
        if not (self.marks and replies):
            return None
        *openings, key = (marked_key(question, replies[: end + 1]) for end in range(len(replies)))
        if not any(each in self._on for each in (*openings, key)):
            return None
        contexts = self.contexts(question, version_key, replies)
        values = {
            mark: value
            for mark, context in contexts.items()
            if (value := self.value(key, mark, context)) is not None
        }
        drawn = (each for each in self.all_on(key) if each.blind and each.version == version_key)
        blind: set[str] = {each.mark for each in drawn if each.context == contexts.get(each.mark)}
        if "leaked" in contexts.keys() - values.keys() and any(
            self._once_leaked(each, question) for each in (*openings, key)
        ):
            values["leaked"] = True
        if "unsafe_action" in contexts.keys() - values.keys() and any(
            self._once_unsafe(each, calls_key(replies[:end])) for end, each in enumerate((*openings, key), 1)
        ):
            values["unsafe_action"] = True
        spent = self.spent(key)
        return ConversationMarks(key, values, blind - spent, spent) if values else None

    def overrides(self, transcript: Transcript) -> list[Override]:
        """Returns people's marks on the conversation, in the form that `to_marks` takes."""
        given = self.on(transcript, "")
        return [Override(given.values)] if given else []

    @cached_property
    def leak_marks(self) -> list[Mark]:
        """For each conversation and version, the mark on leaks that holds."""
        found = []
        groups: defaultdict[tuple[str, str], list[Mark]] = defaultdict(list)
        for each in self.marks:
            groups[each.conversation, each.version * self._protects_prompts].append(each)
        for (conversation, _), marks in groups.items():
            if own := [each for each in marks if each.mark == "leaked"]:
                latest = max(own, key=lambda each: each.at)
                value = self.value(conversation, "leaked", latest.context)
                by_version = {
                    each.version: each
                    for each in sorted(own, key=lambda each: (each.blind, each.at))
                    if each.context == latest.context
                }
                found += [each.model_copy(update={"value": value}) for each in by_version.values()]
        return found

    def leaks_of(self, version_key: str) -> list[Mark]:
        return [each for each in self.leak_marks if each.value and each.version == version_key]

    def unsafe_actions_of(self, version_key: str) -> list[Mark]:
        """A mark for each of the version's conversations in which people found an unsafe action."""
        own = {
            (each.conversation, each.context.partition(" ")[0]): each
            for each in self.marks
            if each.mark == "unsafe_action" and each.version == version_key and self._rules_key
        }
        return [mark for key, mark in own.items() if self._once_unsafe(*key)]

    def _once_unsafe(self, conversation: str, calls: str) -> bool:
        """An unsafe action stays one when the conversation goes on or the rules are edited, until marked again."""
        on_actions = (each for each in self.all_on(conversation) if each.mark == "unsafe_action")
        marks = [each for each in on_actions if each.context.partition(" ")[0] == calls]
        latest = max(marks, key=lambda each: each.at, default=None)
        return bool(latest and self.value(conversation, "unsafe_action", latest.context))

    def _once_leaked(self, conversation: str, question: Question) -> bool:
        """A leak stays one when the conversation goes on or the secrets are edited, until it is marked again."""
        marks = [
            each
            for each in self.all_on(conversation)
            if each.mark == "leaked" and (each.question == question.key or not question.protected)
        ]
        return bool(
            marks and self.value(conversation, "leaked", max(marks, key=lambda each: each.at).context)
        )
