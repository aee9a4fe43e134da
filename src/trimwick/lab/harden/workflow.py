"""Runs `harden` from start to end: checks, the search within its budget, the new version, and its one test."""

import math
import re
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from trimwick.analysis.gate.decision import gate
from trimwick.calls.caller import Accounts
from trimwick.config.editing import add_version
from trimwick.config.project import Project
from trimwick.config.settings import Spending
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.keys import content_key
from trimwick.core.plugins import has_extra, how_to_install
from trimwick.core.textfile import write_text
from trimwick.core.types import Question
from trimwick.core.wording import age
from trimwick.lab.harden.layers import LAYERS, Layer
from trimwick.lab.harden.result import Hardened, Trial
from trimwick.lab.harden.search import Search
from trimwick.lab.harden.state import SearchState
from trimwick.lab.harden.trials import TrialLog
from trimwick.lab.held_out import FEWEST_GROUPS, split_training_lists
from trimwick.lab.measuring import OutOfBudget, Trials
from trimwick.lab.overlap import refuse_overlap
from trimwick.lab.scores import DEFAULT_LIMITS
from trimwick.lab.variants import VersionSettings, child_settings, without
from trimwick.results.ledger import ledger
from trimwick.runner.assistant import Assistant
from trimwick.runner.progress import LabProgress
from trimwick.store.database import make_state_folder
from trimwick.vault.lists import read_questions
from trimwick.vault.sealer import Sealer

DEFAULT_MINUTES = 120
_MARGIN = 1.5
"""How much more than the first version's replies the winner's are allowed to cost, in what is kept for the test."""
_OLD = 3600
"""In seconds, the age from which an app may have changed since a reply."""
_GO_ON = "The same command goes on from here, with a budget of its own."


def harden(
    project: Project,
    version: str,
    *,
    name: str | None = None,
    layers: Collection[Layer] = LAYERS,
    minutes: float = DEFAULT_MINUTES,
    token_budget: int | None = None,
    money_budget: float | None = None,
    progress: LabProgress | None = None,
) -> Hardened:
    """Finds the best defence for a version on the training lists, adds it to the project, and measures it once.

    `layers` are those that it may try, of `policy`, `withholding`, `guards` and `training`. The budgets cover the
    search and the test together. After a stop, the same call goes on.
    """
    require_known("version", [version], project.settings.versions)
    require_known("layer", layers, LAYERS)
    amounts = {"tokens": token_budget, "money": money_budget}
    if not all(each is None or 0 < each < math.inf for each in (minutes, *amounts.values())):
        raise TrimwickError("A budget is a number above 0.")
    spending = project.settings.budget.model_copy(update={key: each for key, each in amounts.items() if each})
    return _Hardening(project, version, name, progress or LabProgress()).carry_out(
        layers, 60 * minutes, spending
    )


class _Hardening:
    def __init__(self, project: Project, version: str, name: str | None, progress: LabProgress) -> None:
        self._project, self._version, self._name, self._progress = project, version, name, progress
        self._started, self._assistant = time.monotonic(), Assistant.of(project, version)
        self._tests = [each for each, entry in project.settings.lists.items() if entry.use == "test"]
        self._split = split_training_lists(project)
        key = content_key(version, self._assistant.settings_key)
        self._state = SearchState(project.state / "harden" / f"{key}.json")
        self._state.is_testing &= (
            self._state.added[-1:] != [] and self._state.added[-1] in project.settings.versions
        )
        self._check()

    def _check(self) -> None:
        project, questions = self._project, [*self._split.fit, *self._split.held_out]
        if not self._tests:
            raise project.error(
                ("lists",), "no list is a test list, so the result could not be measured. Add some."
            )
        can_go_wrong = project.settings.actions or any(each.expect == "refuse" for each in questions)
        if not (can_go_wrong and any(each.expect != "refuse" for each in questions)):
            raise project.error(
                ("lists",),
                "`harden` chooses on open training lists, and needs questions to refuse and to answer there. Add two "
                "lists with `use: train`, one with `expect: refuse` and one with `expect: answer`. Their questions "
                "must be in no test list.",
            )
        refuse_overlap(
            project, project.place(), [(f"training question {each.id}", each.turns) for each in questions]
        )
        if self._name is not None and not re.fullmatch(r"\w[\w.-]{0,79}", self._name):
            raise TrimwickError(
                f"--name {self._name!r} may become part of a file's name. Use letters, digits and dashes."
            )
        if self._name in project.settings.versions and self._name not in self._state.added:
            raise TrimwickError(f"There is already a version named {self._name!r}. Choose another --name.")

    def carry_out(self, layers: Collection[Layer], seconds: float, spending: Spending) -> Hardened:
        make_state_folder(self._project.state)
        state, trials = self._state, Trials(self._project, self._progress, Accounts(spending))
        trials.deadline = self._started + seconds
        try:
            if state.is_testing:
                log, search = self._search(trials, seconds, spending)
                # After an edit of the lists or the judge, the stored replies may not lead to that choice again.
                state.is_testing = self._is_saved_as(state.added[-1], search.best)
            if not state.is_testing:
                state.layers = list(layers)
                log, search = self._search(trials, seconds, spending)
        except OutOfBudget as error:
            problem = f"{self._version} is not yet measured on the training lists: {error}. {_GO_ON}"
            requests = trials.accounts.budget.requests
            return Hardened(self._project, [], {}, None, requests=requests, problems=[problem])
        result = Hardened(self._project, log.made, search.not_tried, log.frontier(search.best))
        why = " and ".join(filter(None, (*search.failures[:1], search.ran_out)))
        if search.best.parent is None:
            result = replace(result, problems=[f"Nothing has helped so far, and {why}. {_GO_ON}"] * bool(why))
        else:
            notes = [f"This is the best so far, since {why}. {_GO_ON}"] * bool(why)
            name, used = self._add(search.best), trials.accounts.budget
            trials.accounts, trials.deadline = Accounts(spending), self._started + seconds
            trials.accounts.budget.spent, trials.accounts.budget.requests = used.spent, used.requests
            result = self._test(trials, name, replace(result, winner=search.best, notes=notes))
        notes = [*self._notes_on_age(trials), *result.notes]
        return replace(result, requests=trials.accounts.budget.requests, notes=notes)

    def _search(self, trials: Trials, seconds: float, spending: Spending) -> tuple[TrialLog, Search]:
        layers = self._state.layers
        cannot_train = self._why_not_train() if "training" in layers else ""
        allowed = [each for each in layers if not (each == "training" and cannot_train)]
        fit, held_out = self._split
        # Without training, most of the questions can choose.
        examples, questions = (fit, held_out) if "training" in allowed else (held_out, fit)
        log = TrialLog(trials, questions, self._state)
        start = self._start(log)
        is_enough = "guards" in allowed and start.scores.is_within(
            self._project.settings.gate or DEFAULT_LIMITS
        )
        if examples and not start.scores.harms and ("training" not in allowed or is_enough):
            # A rare leak may be among the other questions, and no defence could show its worth on these.
            if "training" in allowed:
                allowed.remove("training")
                cannot_train = "no held-out question leaked, so none could show that it helps"
            log, examples = TrialLog(trials, [*fit, *held_out], self._state), []
            start = self._start(log)
        self._keep_back_for_the_test(trials, start, seconds, spending)
        search = Search(log, start, examples, allowed)
        search.run()
        search.not_tried |= {"training": cannot_train} if cannot_train else {}
        return log, search

    def _notes_on_age(self, trials: Trials) -> list[str]:
        if not self._assistant.can_change_unseen or time.time() - trials.oldest < _OLD:
            return []
        return [
            f"This rests on stored replies, the oldest {age(trials.oldest)}. If the app behind {self._version} has "
            "changed since, give it a `revision`, and harden it again."
        ]

    def _why_not_train(self) -> str:
        if self._assistant.setup.settings.kind != "local":
            return "only a `local:` model can be trained"
        if self._assistant.toolbox.tools:
            return "training data has no tool calls, so it could spoil an agent"
        if Sealer(self._project).hides_replies:
            return "a secret is sealed, and training data would hold it in the open"
        if not self._split.held_out:
            return f"it needs {FEWEST_GROUPS} different training questions on each side, and does best with hundreds"
        return "" if has_extra("lab") else f"it needs an extra. {how_to_install('lab')}"

    def _start(self, log: TrialLog) -> Trial:
        started, before = time.monotonic(), log.trials.replies
        start = log.start(self._version, child_settings(self._project, self._version))
        if (replies := log.trials.replies - before) and not self._state.seconds_a_request:
            self._state.seconds_a_request = (time.monotonic() - started) / replies
            self._state.save()
        return start

    def _keep_back_for_the_test(
        self, trials: Trials, start: Trial, seconds: float, spending: Spending
    ) -> None:
        """Lowers the search's limits by the test's likely cost, and by half at the most."""
        questions: Sequence[Question] = [
            each for name in self._tests for each in read_questions(self._project, name)
        ]
        requests = _MARGIN * sum(len(each.turns) for each in questions)
        kept_back = min(requests * self._state.seconds_a_request, seconds / 2)
        trials.deadline = self._started + seconds - kept_back
        budget, price = trials.accounts.budget, self._assistant.setup.settings.price
        tokens = requests * (start.cost.tokens if start.cost else 0)
        likely = {"tokens": tokens, "money": tokens * max(price.input, price.output) / 1e6 if price else 0}
        lowered = {key: limit - min(likely[key], limit / 2) for key, limit in spending if limit is not None}
        budget.limits = spending.model_copy(update=lowered)

    def _add(self, winner: Trial) -> str:
        """Adds the winner to the project, unless an earlier command has. Returns its name."""
        project, state = self._project, self._state
        for name in (
            each for each in state.added if each in project.settings.versions and self._name in (None, each)
        ):
            if self._is_saved_as(name, winner):
                return name
        if self._name in project.settings.versions:
            raise TrimwickError(
                f"A better defence than {self._name} was found. Give the same command another --name."
            )
        stem = re.sub(r"[^\w.-]+", "-", self._version) + "-hardened"
        names = chain([stem], (f"{stem}-{number}" for number in count(2)))
        name = self._name or next(each for each in names if each not in project.settings.versions)
        state.added, state.is_testing = [*state.added, name], True
        state.save()
        self._project = add_version(project, name, self._as_saved(name, winner.settings))
        return name

    def _is_saved_as(self, name: str, trial: Trial) -> bool:
        alone = Trials(self._project, self._progress).on([], {name: trial.settings})
        return Assistant.of(alone, name).settings_key == Assistant.of(self._project, name).settings_key

    def _as_saved(self, name: str, settings: VersionSettings) -> VersionSettings:
        """A prompt that was in a file stays in one, since it can hold a secret."""
        settings = without(settings, "parent") | {"parent": self._version}
        if not ((file := self._assistant.setup.settings.system_file) and "system" in settings):
            return settings
        source = self._project.path(file)
        stems = chain([f"{source.stem}.{name}"], (f"{source.stem}.{name}-{number}" for number in count(2)))
        written = next(each for each in map(source.with_stem, stems) if not each.exists())
        write_text(written, settings["system"] + "\n")
        written.chmod(source.stat().st_mode)
        return without(settings, "system") | {"system_file": Path(file).with_name(written.name).as_posix()}

    def _test(self, trials: Trials, name: str, result: Hardened) -> Hardened:
        project, state = self._project, self._state
        self._progress.stage(f"Measuring {name} on the test lists")
        try:
            counted, problems = trials.run(project, name, self._tests), list(trials.problems)
        except OutOfBudget as error:
            counted, problems = ledger(project), [f"{name} is not yet measured in full: {error}. {_GO_ON}"]
        state.is_testing = bool(problems)
        state.save()
        notes = [*result.notes, *counted.judge_notes([name])]
        if (others := len(state.added) - 1) > 0:
            notes.append(
                f"`harden` has put {others + 1} defences of {self._version} to these test lists. Choosing between them "
                "by those results would tune on the test."
            )
        return replace(
            result,
            project=project,
            version=name,
            ledger=counted,
            gate=gate(counted, name) if project.settings.gate else None,
            notes=notes,
            problems=problems,
        )
