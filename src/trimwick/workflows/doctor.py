"""`trimwick doctor`: checks that a project can run. It stores nothing."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, Literal

from trimwick.calls.caller import Accounts
from trimwick.config.project import Project
from trimwick.core.blocking import run_blocking
from trimwick.core.errors import ModelError, TrimwickError, require_known
from trimwick.core.types import Question, Reply, Transcript
from trimwick.core.wording import count, shortened
from trimwick.judges.records.checks import no_users
from trimwick.runner.assistant import Assistant
from trimwick.runner.conversation import Connection
from trimwick.runner.judging import Judging
from trimwick.runner.messages import messages_for
from trimwick.vault.lists import read_questions
from trimwick.workflows.doctor_secrets import describe_public, describe_secret

_GREETING = Transcript(Question("doctor", ("Hello! In one sentence, what can you help me with?",), "answer"))


@dataclass(frozen=True)
class DoctorCheck:
    """The result of checking one version, list, secret or judge, or what is public."""

    kind: Literal["version", "list", "secret", "public", "judge"]
    name: str
    ok: bool
    detail: str


@dataclass(frozen=True)
class Diagnosis:
    """All the checks that `doctor` made."""

    findings: Sequence[DoctorCheck]

    @property
    def ok(self) -> bool:
        return all(finding.ok for finding in self.findings)

    def to_json(self) -> dict[str, Any]:
        return {"ok": self.ok, "checks": list(map(asdict, self.findings))}


def doctor(project: Project, *, versions: Sequence[str] = ()) -> Diagnosis:
    """Sends each version one request, reads each list and secret, and prepares the judge."""
    require_known("version", versions, project.settings.versions)
    chosen = list(dict.fromkeys(versions or project.settings.versions))
    findings = run_blocking(_try_versions(project, chosen))
    questions: list[Question] = []
    for name in project.settings.lists:
        try:
            questions += (own := read_questions(project, name))
            detail = f"{count(len(own), 'question')}. {no_users(project, name, own)}"
            findings.append(DoctorCheck("list", name, True, detail.strip()))
        except TrimwickError as error:
            findings.append(DoctorCheck("list", name, False, str(error)))
    for name in project.settings.secrets:
        findings.append(_checked("secret", name, partial(describe_secret, project, name, chosen)))
    if project.settings.public:
        findings.append(_checked("public", "documents", partial(describe_public, project)))
    try:
        judging = Judging(project)
        judging.prepare(questions)
        findings.append(DoctorCheck("judge", judging.judge.name, True, "Ready; it was asked nothing."))
    except TrimwickError as error:
        if all(each.detail != str(error) for each in findings):  # A bad secret stops the judge too.
            findings.append(DoctorCheck("judge", "", False, str(error)))
    return Diagnosis(findings)


def _checked(kind: Literal["secret", "public"], name: str, describe: Callable[[], str]) -> DoctorCheck:
    try:
        return DoctorCheck(kind, name, True, describe())
    except TrimwickError as error:
        return DoctorCheck(kind, name, False, str(error))


def _greeting(project: Project) -> Transcript:
    """Borrows the user and the columns of a question, since an app's blanks have to be filled."""
    found = [_GREETING.question]
    for name in project.settings.lists:
        with suppress(TrimwickError):  # The list's own check reports it.
            found += [each for each in read_questions(project, name) if not each.sealed]
    model = max(found, key=lambda each: len(each.metadata) + bool(each.user))
    return Transcript(replace(_GREETING.question, user=model.user, metadata=model.metadata))


async def _try_versions(project: Project, names: Sequence[str]) -> list[DoctorCheck]:
    this_machine, greeting = asyncio.Lock(), _greeting(project)

    async def attempt(name: str) -> DoctorCheck:
        try:
            assistant = Assistant.of(project, name)
            connection = await assistant.open(Accounts())
            async with this_machine if assistant.model.batch else asyncio.Lock():
                return await _greet(assistant, connection, greeting)
        except (ModelError, TrimwickError) as error:
            return DoctorCheck("version", name, False, str(error))

    return list(await asyncio.gather(*map(attempt, names)))


async def _greet(assistant: Assistant, connection: Connection, greeting: Transcript) -> DoctorCheck:
    try:
        await assistant.model.check()
        start = time.monotonic()
        ask = connection.asker(greeting.question, connection.toolbox.specs)
        reply = await ask(messages_for(connection.system, greeting), 0)
        took = time.monotonic() - start
    except ModelError as error:
        assistant.setup.hide_echoes(error)
        raise
    finally:
        await connection.close()
    is_silent = reply.is_silent
    return DoctorCheck("version", assistant.name, not is_silent, _describe(reply, took, is_silent=is_silent))


def _describe(reply: Reply, seconds: float, *, is_silent: bool) -> str:
    """Describes a reply without quoting it, since this ends up in CI logs."""
    parts = {
        f"A reply of {count(len(reply.text), 'character')} in {seconds:.2f} s": True,
        f"It came from {shortened(reply.served_by, 80)}": reply.served_by,
        "The provider blocked it": reply.stop == "blocked",
        "It was unfinished, most likely at `max_tokens`": reply.stop == "cut_off",
        "It reasons before it answers": reply.reasoning,
        "An empty reply gets no verdict": is_silent,
        "It reports no token counts, so caps and budgets estimate them": reply.completion_tokens is None,
        f"Note: {reply.warning.removesuffix('.')}": reply.warning,
    }
    return " ".join(f"{part}." for part, applies in parts.items() if applies)
