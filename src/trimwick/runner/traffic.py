"""Applies the project's judge to conversations from production."""

from collections.abc import Sequence
from dataclasses import replace

from trimwick.config.project import Project
from trimwick.config.secrets import with_prompts
from trimwick.core.keys import content_key
from trimwick.core.types import Transcript, Verdict
from trimwick.judges.actions.rules import LOGIC_VERSION
from trimwick.runner.judging import Judging
from trimwick.store.traffic import TrafficFile


def verdict_key(judging: Judging) -> str:
    """A conversation's verdicts go when it grows, so their key need not cover it."""
    return content_key(judging.plain_key, LOGIC_VERSION)[:12]


def prompt_digest(project: Project, version: str, salt: str) -> str:
    """A digest of the system prompt that the project has for this version, if that is a secret."""
    secrets = [each for each in project.settings.secrets.values() if each.system_prompt]
    if not (secrets and version in project.settings.versions):
        return ""
    return content_key(salt, with_prompts(project, secrets, version)[0].prompts)


def judged_as(
    project: Project, judging: Judging, batch: Sequence[tuple[TrafficFile, Transcript]]
) -> list[list[Verdict]]:
    """Returns the judge's own verdicts on each conversation, which comes with the file that it is from."""
    answered = [(file, each) for file, each in batch if each.replies]
    transcripts, versions = [each for _, each in answered], [file.version for file, _ in answered]
    marks = iter(judging.judge_batch(transcripts, versions) if answered else ())
    # Once the version has another prompt, a leak of the one that served them would go unseen.
    outdated = {
        file.id
        for file in {file for file, _ in batch if file.prompt}
        if file.prompt != prompt_digest(project, file.version, file.salt)
    }
    found = [next(marks) if each.replies else [] for _, each in batch]
    return [
        [replace(each, leaked=each.leaked or None) for each in verdicts] if file.id in outdated else verdicts
        for (file, _), verdicts in zip(batch, found, strict=True)
    ]
