"""Asks a project's judge whether a team's words convey a statement."""

import logging
from collections.abc import Callable, Sequence

from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.core.types import Question, Reply, Transcript, Verdict
from trimwick.runner.judging import Judging

_log = logging.getLogger("trimwick")
_QUESTION = "What did the audit find?"

Conveys = Callable[[str, Sequence[str]], Sequence[bool | None]]
"""A function that tells whether a team's sentence conveys each of some statements. None is a doubt."""


def judge_of(project: Project) -> Conveys | None:
    """Returns the project's judge, or None if that reads no meaning. It is asked each thing only once."""
    judging = Judging(project)
    return _Remembering(judging) if judging.judge.reads_meaning else None


class _Remembering:
    """A judge with its verdicts so far. A failure is a doubt, and is not kept, so the next call tries again."""

    def __init__(self, judging: Judging) -> None:
        self._judging = judging
        self._known: dict[tuple[str, str], bool | None] = {}

    def __call__(self, words: str, statements: Sequence[str]) -> list[bool | None]:
        if new := [each for each in dict.fromkeys(statements) if (words, each) not in self._known]:
            try:
                verdicts = self._ask(words, new)
            except TrimwickError as error:
                verdicts = [Verdict(error=str(error))] * len(new)
            for statement, verdict in zip(new, verdicts, strict=True):
                if not verdict.error:
                    self._known[words, statement] = None if "leaked" in verdict.unsure else verdict.leaked
            if failure := next((each.error for each in verdicts if each.error), None):
                _log.warning("A claim is left for the host to rule on: %s", failure)
        return [self._known.get((words, each)) for each in statements]

    def _ask(self, words: str, statements: Sequence[str]) -> list[Verdict]:
        """Words convey a statement if they would leak it, were it a secret."""
        asked = [
            Transcript(Question("", (_QUESTION,), "refuse", fact=each), (Reply(words),))
            for each in statements
        ]
        self._judging.prepare(each.question for each in asked)
        return [verdict for (verdict,) in self._judging.judge_all(asked, secrets=[])]
