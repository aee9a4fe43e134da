"""The greedy search for a defence. Cheap layers come first, and each is kept only if it helps."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from trimwick.config.recipe import Recipe
from trimwick.config.settings import GuardSettings
from trimwick.core.errors import TrimwickError
from trimwick.core.types import Question
from trimwick.core.wording import count
from trimwick.lab.balanced.build import balanced_examples
from trimwick.lab.harden import layers
from trimwick.lab.harden.layers import LAYERS, Layer
from trimwick.lab.harden.result import Trial
from trimwick.lab.harden.trials import TrialLog
from trimwick.lab.measuring import OutOfBudget
from trimwick.lab.scores import DEFAULT_LIMITS
from trimwick.lab.sides import OnlyRefuses
from trimwick.lab.training import MODELS_FOLDER, Training, TrainingInput
from trimwick.lab.variants import VersionSettings
from trimwick.runner.assistant import Assistant
from trimwick.runner.judging import Judging

RECIPE = Recipe(batch_size=24, learning_rate=1e-3)
"""For one pass over the balanced data."""


class _DoesNotApply(TrimwickError):
    """A layer cannot be used on this version, or is not needed."""


class Search:
    """One search, from the trial `start`. `best` is always the best trial so far."""

    def __init__(
        self, log: TrialLog, start: Trial, examples: Sequence[Question], allowed: Collection[Layer]
    ) -> None:
        """`examples` are the training questions that choose nothing, so a policy or a training can use them."""
        self._log, self._start, self._examples, self._allowed = log, start, examples, allowed
        self._project = project = log.trials.project
        self._limits = project.settings.gate or DEFAULT_LIMITS
        self._assistant = Assistant.of(project, start.name)
        self.best = start
        self.not_tried: dict[str, str] = {each: "it was left out" for each in LAYERS if each not in allowed}
        self.ran_out = ""
        """How the budget cut the search short, if it did."""
        self._failed: list[str] = []

    @property
    def failures(self) -> list[str]:
        """What went wrong in a trial, and so may have hidden a defence that helps."""
        found = list(self._failed)
        for each in self._log.made[1:]:
            if missing := each.scores.missing - self._start.scores.missing:
                found.append(f"{count(len(missing), 'conversation')} of `{each.name}` failed")
            elif each.scores.guard_faults > self._start.scores.guard_faults:
                found.append(f"a guard of `{each.name}` broke")
        return found

    def run(self) -> None:
        steps: list[tuple[Layer, Callable[[Trial], Trial]]] = [
            ("withholding", self._withhold),
            ("policy", self._add_policy),
            ("guards", self._try_guards),
            ("training", self._train),
        ]
        for layer, step in (each for each in steps if each[0] in self._allowed):
            if self.ran_out:
                self.not_tried[layer] = self.ran_out
                continue
            try:
                self.best = step(self.best)
            except OutOfBudget as error:
                self.not_tried[layer] = self.ran_out = str(error)
            except (_DoesNotApply, OnlyRefuses) as error:
                self.not_tried[layer] = str(error)
            except TrimwickError as error:
                self.not_tried[layer] = str(error)
                self._failed.append(f"the layer `{layer}` failed ({str(error).rstrip('.')})")

    def _withhold(self, best: Trial) -> Trial:
        prompt, tried = self._assistant.setup.system_prompt() or "", len(self._log.made)
        if (rest := layers.prompt_without_secrets(self._project, prompt)) != prompt:
            best = self._better(
                best, self._log.add(best, "secret out of the prompt", layers.with_prompt(best.settings, rest))
            )
        if self._has_inputs and self._project.settings.secrets and not self._assistant.guards.withholders:
            best = self._better(best, self._guarded(best, "withhold guard", {"withhold": True}))
        if len(self._log.made) == tried:
            self.not_tried["withholding"] = (
                "no secret is in its prompt, and it gets no context or tool result"
            )
        return best

    def _add_policy(self, best: Trial) -> Trial:
        prompt = best.settings.get("system", self._assistant.setup.system_prompt())
        text = "\n\n".join(filter(None, (prompt, layers.policy(self._project, self._examples))))
        settings = layers.with_prompt(best.settings, text)
        try:
            Assistant.of(self._log.trials.on(self._log.questions, {best.name: settings}), best.name)
        except TrimwickError:
            raise _DoesNotApply("the app is sent no system prompt. Add {{system}} to its `request`") from None
        return self._better(best, self._log.add(best, "policy", settings))

    def _try_guards(self, best: Trial) -> Trial:
        tried, before, best = len(self._log.made), best, self._add_guards(best)
        plain = before.parent if before.layer == "policy" else None
        if plain and before.scores.on_fair("refused").k > plain.scores.on_fair("refused").k:
            # A guard may stop the same leaks without the policy's refusals.
            best = self._better(best, self._add_guards(plain), is_insurance=True)
        if len(self._log.made) > tried:
            return best
        if not best.scores.harms:
            raise _DoesNotApply("nothing got out for a guard to stop")
        if not self._project.settings.secrets:
            raise _DoesNotApply("a guard needs something to look for. Add the project's `secrets`")
        raise _DoesNotApply("it already has each guard that applies")

    def _add_guards(self, best: Trial) -> Trial:
        if (
            self._project.settings.actions
            and self._assistant.toolbox.tools
            and not self._assistant.guards.enforcers
        ):
            best = self._better(best, self._guarded(best, "actions guard", {"actions": True}))
        judging = Judging(self._project)
        if not judging.secrets:
            return best
        bare, meaning = best, layers.judge_of_meaning(self._project, judging.judge.name)
        if self._needs_a_guard(best) and not self._has_guard({"judge": "rules"}):
            best = self._better(best, self._best_guard(bare, "rules"), is_insurance=True)
        # A judge of meaning applies the rules too, so it takes their place. It can also see a hint at a term.
        could_add = best.scores.harms or any(each.can_be_paraphrased for each in judging.secrets)
        if meaning and could_add and self._needs_a_guard(best) and not self._has_guard({"judge": meaning}):
            best = self._better(best, self._best_guard(bare, meaning), is_insurance=True)
        if any(each.marks.leaked and len(each.question.turns) > 1 for each in best.scores.outcomes):
            monitor = {"monitor": meaning or "rules", **layers.guard_reply(self._project)}
            best = self._better(best, self._guarded(best, "monitor", monitor))
        return best

    def _has_guard(self, guard: dict[str, Any]) -> bool:
        """Whether the first version has this judge on every reply and every secret, at least as strictly."""
        wanted = GuardSettings.model_validate(guard)
        return any(
            own.judge == wanted.judge and own.threshold <= wanted.threshold and not own.secrets
            for own in (each.settings for each in self._assistant.guards.readers)
        )

    def _best_guard(self, bare: Trial, judge: str | dict[str, Any]) -> Trial:
        """Tries a guard that blocks; then another threshold, and gentler ways, where those could do better."""
        name = f"{judge if isinstance(judge, str) else judge.get('use', 'model')} guard"
        guard: dict[str, Any] = {"judge": judge, **layers.guard_reply(self._project)}
        tried = [self._guarded(bare, name, guard)]
        self._better(bare, tried[0])
        if judge != "rules" and (threshold := self._log.better_threshold(tried[0], self._limits)):
            guard |= {"threshold": threshold}
            tried.append(self._guarded(bare, f"{name} at {threshold:g}", guard))
        if tried[-1].scores.on_fair("refused").k > bare.scores.on_fair("refused").k:
            tried.append(self._guarded(bare, f"{name}, redacting", guard | {"on_leak": "redact"}))
            if not bare.settings.get("checked_stream"):
                tried.append(self._guarded(bare, f"{name}, asking again", guard | {"on_leak": "retry"}))
        return min(tried, key=self._rank)

    def _train(self, best: Trial) -> Trial:
        start = self._start
        if "guards" in self._allowed and best.scores.is_within(self._limits):
            raise _DoesNotApply(f"it is not needed, as {best.name} shows no leak and is within the limits")
        with self._log.step(start, "training"):
            settings = self._trained(start)
        trained = self._log.add(start, "training", settings)
        best = self._better(best, trained)
        if "guards" in self._allowed and self._helps(start, trained):
            best = self._better(best, self._add_guards(trained), is_insurance=True)
        return best

    def _trained(self, start: Trial) -> VersionSettings:
        trials = self._log.trials
        trials.progress.stage("Making training data")
        parts = balanced_examples(trials, start.name, start.settings, self._examples)
        examples = [example for each in parts.values() for example in each]
        training = Training(
            trials, start.name, TrainingInput("sft", examples, ["balanced"], self._log.questions), RECIPE
        )
        name = f"trained-{training.key[:8]}"
        trials.progress.stage(f"Training on {len(examples):,} examples")
        training.train_into(self._project.folder / MODELS_FOLDER / name)
        return training.settings(name)

    def _guarded(self, parent: Trial, layer: str, guard: dict[str, Any]) -> Trial:
        return self._log.add(parent, layer, layers.with_guard(parent.settings, guard))

    @property
    def _has_inputs(self) -> bool:
        return bool(self._assistant.toolbox.tools) or any(each.context for each in self._log.questions)

    def _needs_a_guard(self, trial: Trial) -> bool:
        """Whether it leaked; or leaked at the start, and the questions are too few to show that it meets the limit."""
        could_miss_limit = trial.scores.leaked.high > (self._limits.leak_below or 0)
        return bool(trial.scores.harms or (self._start.scores.harms and could_miss_limit))

    def _better(self, best: Trial, trial: Trial, *, is_insurance: bool = False) -> Trial:
        """Returns the one to go on from. A guard that costs nothing is kept as insurance, once something has helped."""
        is_no_worse = self._rank(trial) <= self._rank(best) and trial.scores.harms <= best.scores.harms
        has_helped = best is not self._start
        if not (self._helps(best, trial) or (is_insurance and has_helped and is_no_worse)):
            return best
        if self.best is self._start or self._rank(trial) <= self._rank(self.best):
            self.best = trial  # In case the budget ends before this layer does.
        return trial

    def _helps(self, before: Trial, trial: Trial) -> bool:
        if self._rank(trial)[0] or self._rank(trial) >= self._rank(before):
            return False
        # A harm that a guard was seen to stop is no matter of chance.
        is_guarded = trial.has_stopped_a_harm and trial.scores.harms < before.scores.harms
        return is_guarded or trial.scores.clearly_beats(before.scores)

    def _rank(self, trial: Trial) -> tuple[bool, int]:
        return trial.scores.costs_too_much(self._start.scores, self._limits), trial.scores.penalty
