"""Makes each trial of a search: runs it on the choosing questions, and times it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from trimwick.analysis.frontier import Frontier, frontier
from trimwick.analysis.sweep.thresholds import OFF, best_point, sweep
from trimwick.config.project import Project
from trimwick.config.settings import Limits
from trimwick.core.keys import content_key
from trimwick.core.types import Question, Reply
from trimwick.lab.harden.costs import measure_cost, recorded_responses
from trimwick.lab.harden.result import Trial
from trimwick.lab.harden.state import SearchState
from trimwick.lab.measuring import OutOfBudget, Trials
from trimwick.lab.variants import VersionSettings, without
from trimwick.results.ledger import ledger
from trimwick.runner.assistant import Assistant


class TrialLog:
    """The trials so far. All are on the same questions, so that any two can be compared in pairs."""

    def __init__(self, trials: Trials, questions: Sequence[Question], state: SearchState) -> None:
        self.trials, self.questions, self.state = trials, questions, state
        self.made: list[Trial] = []
        self._recorded: dict[str, Mapping[str, Reply]] = {}

    def start(self, version: str, settings: VersionSettings) -> Trial:
        return self._make(version, without(settings, "parent"), None, "")

    def add(self, parent: Trial, layer: str, settings: VersionSettings) -> Trial:
        """Tries the parent with one more layer."""
        name = f"{parent.name} + {layer}" if parent.parent else f"+ {layer}"
        return self._make(name, settings | {"parent": parent.name}, parent, layer)

    def project_of(self, trial: Trial) -> Project:
        return self.trials.on(self.questions, {trial.name: trial.settings})

    def better_threshold(self, trial: Trial, limits: Limits) -> float | None:
        """Returns a threshold for the trial's last guard that does better than its own, by replaying its scores."""
        project = _as_tests(self.project_of(trial))
        guard = Assistant.of(project, trial.name).guards.all[-1].name
        swept = sweep(project, trial.name, guard=guard, progress=self.trials.progress)
        now = next(each for each in swept.points if each.threshold == swept.in_force)
        best = swept.points[best_point(swept.points, limits)]
        is_better = best.leaked.k <= now.leaked.k and best.refused.k <= now.refused.k and best[1:] != now[1:]
        return best.threshold if is_better and best.threshold != OFF else None

    def frontier(self) -> Frontier | None:
        if not self.made:
            return None
        project = _as_tests(self.trials.on(self.questions, {each.name: each.settings for each in self.made}))
        counted = ledger(project)
        return frontier(
            replace(counted, versions={each.name: counted.versions[each.name] for each in self.made})
        )

    def _make(self, name: str, settings: VersionSettings, parent: Trial | None, layer: str) -> Trial:
        trials, project = self.trials, self.trials.on(self.questions, {name: settings})
        key = content_key(name, Assistant.of(project, name).settings_key)
        if self.state.is_testing and key not in self.state.costs:
            raise OutOfBudget("the choice was made before this was tried")
        trials.progress.stage(f"Trying {name}")
        source = self._same_model(settings, parent)
        recorded = self._responses_of(source) if source else {}
        scores = trials.measure(name, settings, self.questions, recorded)
        if key not in self.state.costs:
            cost = measure_cost(trials, project, name, self.questions, recorded)
            if recorded and source:
                cost = cost and source.cost and cost.plus(source.cost)
            self.state.costs[key] = cost
            self.state.save()
        self.made.append(Trial(name, settings, scores, self.state.costs[key], parent, layer))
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


def _as_tests(project: Project) -> Project:
    """The analyses read only test lists. This copy is never run, so it leaves nothing in the history."""
    lists = {name: each.model_copy(update={"use": "test"}) for name, each in project.settings.lists.items()}
    return replace(project, settings=project.settings.model_copy(update={"lists": lists}))
