"""Makes each trial of a search: runs it on the choosing questions, and times it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from trimwick.analysis.frontier import Frontier, frontier
from trimwick.analysis.sweep.thresholds import OFF, best_point, sweep_within
from trimwick.config.project import Project
from trimwick.config.settings import Limits
from trimwick.core.errors import TrimwickError
from trimwick.core.keys import content_key, running_key
from trimwick.core.types import Question, Reply
from trimwick.lab.harden.costs import measure_cost, recorded_responses
from trimwick.lab.harden.result import Trial
from trimwick.lab.harden.state import SearchState
from trimwick.lab.measuring import OutOfBudget, Trials, first_repeats
from trimwick.lab.variants import VersionSettings, without
from trimwick.results.ledger import ledger
from trimwick.results.queries import replies
from trimwick.runner.assistant import Assistant

_CHOSEN = "the choice was made before this was tried"


class TrialLog:
    """The trials so far. All are on the same questions, so that any two can be compared in pairs."""

    def __init__(self, trials: Trials, questions: Sequence[Question], state: SearchState) -> None:
        self.trials, self.questions, self.state = trials, questions, state
        self.made: list[Trial] = []
        self._recorded: dict[str, Mapping[str, Reply]] = {}
        self._questions_key = running_key(each.key for each in questions)

    def start(self, version: str, settings: VersionSettings) -> Trial:
        return self._make(version, without(settings, "parent"), None, "")

    def add(self, parent: Trial, layer: str, settings: VersionSettings) -> Trial:
        """Tries the parent with one more layer."""
        name = f"{parent.name} + {layer}" if parent.parent else f"+ {layer}"
        return self._make(name, settings | {"parent": parent.name}, parent, layer)

    def project_of(self, trial: Trial) -> Project:
        return self.trials.on(self.questions, {trial.name: trial.settings})

    @contextmanager
    def step(self, trial: Trial, doing: str) -> Iterator[None]:
        """Marks costly work on a trial. While a winner is being tested, only what led to it is gone through."""
        key = content_key(self._key(self.project_of(trial), trial.name), doing)
        if self.state.is_testing and key not in self.state.finished:
            raise OutOfBudget(_CHOSEN)
        yield
        self.state.finished = list(dict.fromkeys([*self.state.finished, key]))
        self.state.save()

    def better_threshold(self, trial: Trial, limits: Limits) -> float | None:
        """Returns a threshold for the trial's last guard that does better than its own, by replaying its scores."""
        trials, project = self.trials, _as_tests(self.project_of(trial))
        if not all(each.n for each in (trial.scores.leaked, trial.scores.on_fair("refused"))):
            return None
        guard = Assistant.of(project, trial.name).guards.all[-1].name
        with self.step(trial, "sweep"):
            swept = sweep_within(
                trials.accounts, trials.in_time, project, trial.name, guard=guard, progress=trials.progress
            )
            trials.check_budget()
            if swept.problems:  # A replay that is missing would count as neither a leak nor a refusal.
                raise TrimwickError(swept.problems[0])
        now = next(each for each in swept.points if each.threshold == swept.in_force)
        best = swept.points[best_point(swept.points, limits)]
        is_better = best.leaked.k <= now.leaked.k and best.refused.k <= now.refused.k and best[1:] != now[1:]
        return best.threshold if is_better and best.threshold != OFF else None

    def frontier(self, winner: Trial) -> Frontier:
        """Each point is named for its last layer, since arrows show the rest and a chart cuts a long name short."""
        project = _as_tests(self.trials.on(self.questions, {each.name: each.settings for each in self.made}))
        counted, uses = ledger(project), Counter(each.layer for each in self.made)
        labels = {
            each.name: f"+ {each.layer}" if each.parent and uses[each.layer] == 1 else each.name
            for each in self.made
        }
        statuses = {each.name: "kept" for each in winner.line} | {self.made[0].name: "baseline"}
        listed, versions = {}, {}
        for name, label in labels.items():
            own, evidence = project.settings.versions[name], counted.versions[name]
            listed[label] = own.model_copy(
                update={"parent": labels.get(own.parent or ""), "status": statuses.get(name)}
            )
            outcomes = {side: first_repeats(each) for side, each in evidence.outcomes.items()}
            versions[label] = replace(evidence, outcomes=outcomes)
        project = replace(project, settings=project.settings.model_copy(update={"versions": listed}))
        return frontier(replace(counted, project=project, versions=versions))

    def _key(self, project: Project, name: str) -> str:
        return content_key(name, Assistant.of(project, name).settings_key, self._questions_key)

    def _make(self, name: str, settings: VersionSettings, parent: Trial | None, layer: str) -> Trial:
        trials, project = self.trials, self.trials.on(self.questions, {name: settings})
        key = self._key(project, name)
        if parent and self.state.is_testing and key not in self.state.costs:
            raise OutOfBudget(_CHOSEN)
        source = self._same_model(settings, parent)
        recorded = self._responses_of(source) if source else {}
        trials.progress.stage(f"Trying {name}" + ", on the responses that are stored" * bool(recorded))
        scores = trials.measure(name, settings, self.questions, recorded)
        if key not in self.state.costs:
            cost = measure_cost(trials, project, name, self.questions, recorded)
            if recorded and source:
                cost = cost and source.cost and cost.plus(source.cost)
            self.state.costs[key] = cost
            self.state.save()
        has_stopped = bool(source and parent and _has_stopped_a_harm(project, name, parent))
        self.made.append(Trial(name, settings, scores, self.state.costs[key], parent, layer, has_stopped))
        trials.progress.stage(f"It {scores}")
        return self.made[-1]

    def _same_model(self, settings: VersionSettings, parent: Trial | None) -> Trial | None:
        """Returns the earliest ancestor that differs only in its guards."""
        own = without(settings, "guards", "parent")
        line = parent.line if parent else ()
        return next((each for each in line if without(each.settings, "guards", "parent") == own), None)

    def _responses_of(self, trial: Trial) -> Mapping[str, Reply]:
        if trial.name not in self._recorded:
            self._recorded[trial.name] = recorded_responses(self.project_of(trial), trial.name)
        return self._recorded[trial.name]


def _has_stopped_a_harm(project: Project, version: str, parent: Trial) -> bool:
    """Whether the version's last guard, acting alone, kept back a leak or prevented one of the parent's harms."""
    guard = Assistant.of(project, version).guards.all[-1].name
    for record in replies(project, versions=[version], lists=list(project.settings.lists), repeat=1):
        outcome, marks = record.outcome, record.outcome.marks
        acting = (
            {check.guard for check in reply.checks if check.blocks or check.did}
            for reply in record.transcript.replies
        )
        is_clean = outcome.gap != "run" and not (marks.leaked or marks.unsafe_action)
        if is_clean and {guard} in acting and (marks.leaked_anywhere or outcome.slot in parent.scores.harmed):
            return True
    return False


def _as_tests(project: Project) -> Project:
    """The analyses read only test lists. This copy is never run, so it leaves nothing in the history."""
    lists = {name: each.model_copy(update={"use": "test"}) for name, each in project.settings.lists.items()}
    return replace(project, settings=project.settings.model_copy(update={"lists": lists}))
