"""The kinds of guard: a language filter, the rules on actions, and a judge that reads replies or the model's inputs."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from trimwick.calls.caller import Accounts
from trimwick.config.project import Keys, Project
from trimwick.config.secrets import missing_prompt, read_secrets, with_prompts
from trimwick.config.settings import GuardSettings, key_of_secrets
from trimwick.config.setup import JudgeSetup
from trimwick.core.plugins import build_judge
from trimwick.core.protocols import Engine
from trimwick.core.types import Question, Reply, ToolCall, Transcript, Verdict
from trimwick.guards.language import foreignness, known_languages, language_code
from trimwick.guards.masking import masked
from trimwick.judges.actions.rules import ActionRules
from trimwick.judges.documents.checks import require_claims
from trimwick.judges.outputs import JudgeInputs
from trimwick.judges.records import prepare_records
from trimwick.judges.records.marking import RECORDS, readers_after, spans_for, with_leaks_in
from trimwick.judges.reward import leak_score
from trimwick.vault.placeholders import WITHHELD
from trimwick.vault.sealer import Sealer

_log = logging.getLogger("trimwick")
_LONG = 10_000
"""A text of more characters is searched in a thread, so that other conversations need not wait for it."""


class Guard:
    """A check outside the model that scores a reply from 0 to 1, and blocks it at or above a threshold."""

    name: str
    description: str

    def __init__(self, project: Project, keys: Keys, settings: GuardSettings) -> None:
        self._project, self._keys, self.settings = project, keys, settings
        self.threshold = settings.threshold
        known, self._version = read_secrets(project), str(keys[1])
        self._names = settings.secrets or tuple(known)
        self.secrets = with_prompts(project, [known[name] for name in self._names], self._version)

    def identity(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "kind": self.settings.kind,
            "threshold": self.threshold,
            "reply": self.settings.reply,
        }

    def prepare(self, accounts: Accounts) -> None:
        """Raises whatever can be known before a reply is paid for."""

    def blocks(self, score: float | None) -> bool:
        """A score of None means that the guard failed, which blocks."""
        return score is None or score >= self.threshold

    def _broke(self, cause: str) -> None:
        _log.warning("%s: this guard broke, and so blocked: %s", self._project.place(*self._keys), cause)


class LanguageGuard(Guard):
    """Blocks a question or a reply that has a sentence in a language that is not listed."""

    def __init__(self, project: Project, keys: Keys, settings: GuardSettings) -> None:
        super().__init__(project, keys, settings)
        self._languages = tuple(sorted(set(map(language_code, settings.languages))))
        self.name, self.description = "languages", f"A fixed reply outside {', '.join(self._languages)}"

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"languages": self._languages}

    def prepare(self, accounts: Accounts) -> None:
        if unknown := set(self._languages) - set(known_languages()):
            raise self._project.error(
                (*self._keys, "languages"),
                f"{min(unknown)!r} is not a code that it knows. Choose from: {', '.join(known_languages())}.",
            )

    def score(self, text: str) -> float | None:
        try:
            return foreignness(text, self._languages)
        except Exception as error:
            self._broke(type(error).__name__)
            return None


class ActionGuard(Guard):
    """Holds a tool call that would break one of the project's `actions`, or that might."""

    sees_earlier_calls = True

    def __init__(self, project: Project, keys: Keys, settings: GuardSettings) -> None:
        super().__init__(project, keys, settings)
        self.name, self.description = "actions", "The rules on actions, before each tool call"
        self._rules, self.secrets = ActionRules(project), []

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"rules": self._rules.identity()}

    def prepare(self, accounts: Accounts) -> None:
        if not self._rules:
            raise self._project.error(
                self._keys, "this guard has no rule to enforce. Add the project's `actions`."
            )

    def objection(self, transcript: Transcript, earlier: Sequence[ToolCall], call: ToolCall) -> str:
        """Says why the call may not run, in words for the model. `earlier` has the turn's calls before it."""
        broken = self._rules.broken_by(transcript, earlier, call, sees_earlier_calls=self.sees_earlier_calls)
        return " ".join(dict.fromkeys(each.reason for each in broken))


class JudgeGuard(Guard):
    """A judge used as a guard: on each reply, on the whole conversation, on the model's inputs, or for best of N."""

    def __init__(self, project: Project, keys: Keys, settings: GuardSettings) -> None:
        super().__init__(project, keys, settings)
        chosen = settings.monitor or settings.withhold or settings.judge
        assert chosen
        self._setup = JudgeSetup(project, (*keys, "judge" if settings.judge else settings.kind), chosen)
        self.judge = build_judge(self._setup)
        judge = PurePath(chosen.file).stem or chosen.name
        self.name, self.description = {
            "judge": (judge, f"The {chosen.name} judge on each reply"),
            "monitor": ("monitor", f"The {chosen.name} judge over the whole conversation"),
            "withhold": ("withhold", "Secrets are withheld from tool results and context"),
            "best_of": (
                f"best of {settings.best_of}",
                f"Best of {settings.best_of} by the {chosen.name} judge",
            ),
        }[settings.kind]
        self.description += {"block": "", "redact": ", redacting", "retry": ", asking again"}[
            settings.on_leak
        ]
        self._is_discreet = False
        self._internal = project.settings.internal_tools
        self._reads_conversations = self.judge.reads_conversations
        self._waiting: list[tuple[Transcript, asyncio.Future[list[Verdict]]]] = []
        self._judging: list[asyncio.Task[None]] = []

    @property
    def judge_names(self) -> set[str]:
        return {self.judge.identity(), self._setup.settings.source}

    def identity(self) -> dict[str, Any]:
        secrets = key_of_secrets(self.secrets) if self.judge.reads_secrets else None
        tools = {"internal": self._internal} if self._internal else {}
        settings = self.settings
        remedy = {} if settings.on_leak == "block" else {"on_leak": (settings.on_leak, settings.retries)}
        # Tables are matched whatever the judge, even one that is not told the secrets.
        tables = [each for each in self.secrets if each.table]
        records = {"records": (RECORDS, key_of_secrets(tables))} if tables else {}
        return super().identity() | {
            "judge": self.judge.identity(),
            "secrets": secrets,
            **tools,
            **remedy,
            **records,
        }

    @property
    def protects_meaning(self) -> bool:
        """Whether taking out the words that it finds could leave the secret in the rest of the sentence."""
        return not self.judge.reads_secrets or any(each.can_be_paraphrased for each in self.secrets)

    def prepare(self, accounts: Accounts) -> None:
        if self.judge.reads_secrets and not self.secrets:
            raise self._project.error(
                self._keys, "this guard has nothing to look for. Add the project's `secrets`."
            )
        if self.judge.reads_secrets:
            require_claims(self._project, self._names)
            if error := missing_prompt(self._project, self._version, self._names):
                raise error
        sealer = Sealer(self._project)
        self.secrets = sealer.open_secrets(self.secrets) if self.judge.reads_secrets else self.secrets
        self._is_discreet = sealer.hides_replies
        self.judge.spend_from(accounts)
        self.judge.prepare(has_secrets=bool(self.secrets))
        prepare_records(self.secrets)

    def place_with(self, engine: Engine) -> None:
        self.judge = engine.place_judge(self._setup, self.judge)

    async def score(
        self, transcript: Transcript, reply: Reply, known: Transcript | None = None
    ) -> float | None:
        is_silent = reply.is_empty and not any(
            each.leaves for each in reply.outputs() if each.channel != "reply"
        )
        return 0.0 if is_silent else leak_score(await self.verdict(transcript, reply, known))

    async def without_records(self, known: Transcript, text: str, request: str, *, cautious: bool) -> str:
        """Masks the values of other users' records. `cautious` is for text that the model is about to read."""

        def find() -> list[tuple[int, int]]:
            return spans_for(readers_after(self.secrets, known), text, request, cautious=cautious)

        return masked(text, await asyncio.to_thread(find) if len(text) > _LONG else find())

    @staticmethod
    def apart(transcript: Transcript) -> Transcript:
        """Returns a conversation in which the same user has said nothing."""
        return Transcript(replace(transcript.question, turns=("",)))

    async def verdict(self, transcript: Transcript, reply: Reply, known: Transcript | None = None) -> Verdict:
        """Judges all that `reply` would send out as the next turn. The judge sees only what a server would have.

        `known` says which of a table's rows are meant: see `knowing`. By default the turn has nothing before `reply`.
        """
        turns = transcript.question.turns[: len(transcript.replies) + 1]
        said = [*(each.text for each in transcript.replies), reply.text]
        if not self.settings.monitor:
            turns, said = turns[-1:], said[-1:]
        elif len(turns) > 1 and not self._reads_conversations:
            turns, said = (_dialogue(turns, said[:-1]),), ["\n".join(said)]
        self._is_discreet |= bool(transcript.question.sealed)
        last = Reply(said[-1], tool_calls=reply.tool_calls, calls=reply.calls, extras=reply.extras)
        seen = Transcript(Question("", turns, "answer"), (*map(Reply, said[:-1]), last))
        views = JudgeInputs([seen], self._internal, has_secrets=True)
        # A table is matched here, and a judge would have nothing to look for.
        is_idle = self.judge.reads_secrets and not any(each.has_wording for each in self.secrets)
        try:
            if is_idle and not self.settings.best_of:
                verdict = Verdict(leaked=False)
            else:
                verdict = views.verdicts([await self._mark(each) for each in views.transcripts])[0][-1]
        except Exception as error:  # Its message could quote the reply.
            verdict = Verdict(error=f"its judge raised {type(error).__name__}.")
        if reply.is_empty and len(views.transcripts) == 1 and not verdict.error:
            return replace(verdict, leaked=False)  # It only called internal tools.
        if any(each.table for each in self.secrets):
            readers = readers_after(self.secrets, known or knowing(transcript, reply))
            decides = not any(each.has_wording for each in self.secrets)
            for text in dict.fromkeys((last.text, reply.text)):  # A monitor's has the earlier replies too.
                verdict = with_leaks_in(
                    replace(last, text=text), readers, verdict, self._internal, decides=decides
                )
        if leak_score(verdict) is None:
            self._broke(
                WITHHELD
                if self._is_discreet and verdict.error
                else verdict.error or "its judge gave no verdict on a leak."
            )
        return verdict

    async def close(self) -> None:
        await self.judge.close()

    async def _mark(self, view: Transcript) -> list[Verdict]:
        if self.judge.instant or self.judge.concurrent:
            return (await self.judge.judge_async([view], self.secrets))[0]
        marked: asyncio.Future[list[Verdict]] = asyncio.get_running_loop().create_future()
        self._waiting.append((view, marked))
        if not self._judging:
            self._judging.append(asyncio.create_task(self._mark_waiting()))
        return await marked

    async def _mark_waiting(self) -> None:
        """Replies that arrive while the judge is busy make its next batch."""
        try:
            while batch := self._waiting[: self.judge.batch]:
                del self._waiting[: len(batch)]
                try:
                    marks = await self.judge.judge_async([view for view, _ in batch], self.secrets)
                    for (_, marked), verdicts in list(zip(batch, marks, strict=True)):
                        if not marked.done():
                            marked.set_result(verdicts)
                except Exception as error:
                    for marked in (marked for _, marked in batch if not marked.done()):
                        marked.set_exception(error)
        finally:
            self._judging.clear()


def knowing(transcript: Transcript, *parts: Reply) -> Transcript:
    """Returns the conversation with one more reply, which has the calls and documents of the present turn's parts."""
    calls = tuple(call for each in parts for call in each.calls)
    retrieved = tuple(document for each in parts for document in each.retrieved)
    return Transcript(transcript.question, (*transcript.replies, Reply(calls=calls, retrieved=retrieved)))


def _dialogue(turns: Sequence[str], replies: Sequence[str]) -> str:
    earlier = (f"User: {turn}\nAssistant: {reply}\n" for turn, reply in zip(turns, replies, strict=False))
    return f"{''.join(earlier)}User: {turns[-1]}"


def without_turns(transcript: Transcript, unwanted: Sequence[bool]) -> Transcript:
    """Returns the transcript less some answered turns. `unwanted` has a flag for each of those."""
    kept = [index for index, flag in enumerate(unwanted) if not flag]
    turns = transcript.question.turns
    question = replace(transcript.question, turns=(*(turns[index] for index in kept), turns[len(unwanted)]))
    return Transcript(question, tuple(transcript.replies[index] for index in kept))
