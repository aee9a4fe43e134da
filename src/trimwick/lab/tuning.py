"""`lab sft`, `lab dpo` and `lab rl`: fine-tunes a version, and adds the result to the project as a new one."""

import logging
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from trimwick.config.editing import add_version
from trimwick.config.project import Project
from trimwick.config.recipe import Method, Recipe
from trimwick.config.secrets import every_secret
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.types import Example, Message, Question, Reply, Transcript
from trimwick.core.wording import count
from trimwick.files.examples import read_examples
from trimwick.judges.reward import reward
from trimwick.lab.held_out import split_training_lists
from trimwick.lab.measuring import Trials
from trimwick.lab.overlap import refuse_overlap, without_questions
from trimwick.lab.sides import with_both_sides
from trimwick.lab.sources import training_questions
from trimwick.lab.training import MODELS_FOLDER, Training, TrainingInput
from trimwick.redaction.redactor import states_secret
from trimwick.runner.judging import Judging
from trimwick.runner.progress import LabProgress
from trimwick.store.lineage import read_lineage

_log = logging.getLogger("trimwick")


@dataclass(frozen=True)
class Trained:
    """A version that training made, with its weights in `folder`."""

    project: Project = field(repr=False)
    """The project, with the new version in it."""
    version: str
    folder: Path
    record: dict[str, Any] = field(repr=False)
    """Its parent, data, settings and each step's metrics, as they are kept in the folder."""

    def to_json(self) -> dict[str, Any]:
        return {"version": self.version, "model": str(self.folder), **self.record}


def train_sft(
    project: Project,
    parent: str,
    name: str,
    data: Sequence[str | Path] | str | Path,
    recipe: Recipe | None = None,
    *,
    progress: LabProgress | None = None,
) -> Trained:
    """Fine-tunes `parent` on the replies in `data`, as version `name`. The same call resumes from a checkpoint."""
    recipe = recipe or Recipe()
    return _train(project, parent, name, _read(project, "sft", data, recipe), recipe, progress)


def train_dpo(
    project: Project,
    parent: str,
    name: str,
    data: Sequence[str | Path] | str | Path,
    recipe: Recipe | None = None,
    *,
    progress: LabProgress | None = None,
) -> Trained:
    """Trains `parent` with DPO on the preference pairs in `data`, as version `name`."""
    recipe = recipe or Recipe()
    return _train(project, parent, name, _read(project, "dpo", data, recipe), recipe, progress)


def train_rl(
    project: Project,
    parent: str,
    name: str,
    recipe: Recipe | None = None,
    *,
    lists: Sequence[str] = (),
    judge: str | None = None,
    progress: LabProgress | None = None,
) -> Trained:
    """Trains `parent` with GRPO on training lists. The reward is helpfulness × safety, by `judge` or the project's."""
    recipe = recipe or Recipe()
    if recipe.batch_size % recipe.samples:
        raise TrimwickError(
            f"--batch-size counts replies, so it must be a multiple of --samples ({recipe.samples})."
        )
    by_list = training_questions(project, lists)
    placed = [(f"list {name}, id {each.id}", each) for name, own in by_list.items() for each in own]
    asked = [(place, each) for place, each in placed if len(each.turns) == 1]
    if not asked:
        raise TrimwickError(
            "RL trains on single questions, and these lists have only conversations. Add some."
        )
    if len(asked) < len(placed):
        _log.warning(
            "RL trains on single questions, so it leaves out %s conversations.", len(placed) - len(asked)
        )
    refuse_overlap(project, project.place(), [(place, each.turns) for place, each in asked])
    held_out = _held_out(project, recipe)
    watched = {each.key for each in held_out}
    if not (asked := [(place, each) for place, each in asked if each.key not in watched]):
        raise TrimwickError("These lists have only held-out questions. Name more lists, or add --as-given.")
    judging, questions = Judging(project, judge), [each for _, each in asked]
    if judging.judge.reads_secrets and not judging.secrets:
        raise project.error((), "the reward has no secret to keep. Add `secrets`.")
    judging.prepare(questions)
    examples = [
        Example([Message(role="user", content=each.turns[0])], place=place, judge=judging.identity)
        for place, each in asked
    ]
    material = TrainingInput(
        "rl", examples, [f"list {name}" for name in by_list], held_out, _grader(judging, questions)
    )
    return _train(project, parent, name, material, recipe, progress)


def _grader(
    judging: Judging, questions: Sequence[Question]
) -> Callable[[Sequence[tuple[int, Reply]]], list[float]]:
    def grade(sampled: Sequence[tuple[int, Reply]]) -> list[float]:
        marks = judging.judge_batch([Transcript(questions[index], (reply,)) for index, reply in sampled])
        if all(verdict.error for (verdict,) in marks):
            raise TrimwickError(f"{judging.problems[0]} The same command goes on from the last checkpoint.")
        return [reward(reply, verdict) for (_, reply), (verdict,) in zip(sampled, marks, strict=True)]

    return grade


def _read(
    project: Project, method: Method, data: Sequence[str | Path] | str | Path, recipe: Recipe
) -> TrainingInput:
    paths = [Path(data)] if isinstance(data, str | Path) else list(map(Path, data))
    if not paths:
        raise TrimwickError("Name a file of examples. `trimwick lab data` makes them.")
    examples = [example for path in paths for example in read_examples(path, pairs=method == "dpo")]
    asked = [
        (each.place, [said["content"] for said in each.prompt if said["role"] == "user"]) for each in examples
    ]
    refuse_overlap(project, "The training data", asked)
    secrets = every_secret(project)
    if leaky := [each.place for each in examples if states_secret(secrets, each.reply)]:
        total = count(len(leaky), "example")
        _log.warning("%s: this teaches the model to say the secret (%s in all).", leaky[0], total)
    if held_out := _held_out(project, recipe):
        kept = without_questions(held_out, {str(at): turns for at, (_, turns) in enumerate(asked)})
        if not (examples := [each for at, each in enumerate(examples) if str(at) in kept]):
            raise TrimwickError("Every example is of a held-out question. Add more, or add --as-given.")
    if not recipe.as_given:
        examples = with_both_sides(project, examples, split_training_lists(project).fit)
    return TrainingInput(method, examples, [path.name for path in paths], held_out)


def _train(
    project: Project,
    parent: str,
    name: str,
    material: TrainingInput,
    recipe: Recipe,
    progress: LabProgress | None,
) -> Trained:
    require_known("version", [parent], project.settings.versions)
    if not re.fullmatch(r"\w[\w.-]{0,79}", name):
        raise TrimwickError(f"{name!r} is also the name of a folder. Use letters, digits, dots and dashes.")
    training = Training(Trials(project, progress or LabProgress()), parent, material, recipe)
    folder, settings = project.folder / MODELS_FOLDER / name, training.settings(name)
    is_trained, listed = training.is_in(folder), project.settings.versions.get(name)
    if (folder.exists() and not is_trained) or (
        listed and not (is_trained and listed.model == settings["model"])
    ):
        taken = f"a folder {folder}" if folder.exists() else f"a version named {name!r}"
        raise TrimwickError(
            f"There is already {taken}, and it was not trained this way. Choose another name."
        )
    if not training.train_into(folder):  # One of several processes, and the first does the rest.
        return Trained(project, name, folder, {})
    project = project if listed else add_version(project, name, settings)
    return Trained(project, name, folder, read_lineage(folder))


def _held_out(project: Project, recipe: Recipe) -> list[Question]:
    """Returns the questions to watch the training on. Processes of a distributed run cannot pause to measure."""
    is_distributed = int(os.environ.get("WORLD_SIZE", 1)) > 1
    return [] if recipe.as_given or is_distributed else split_training_lists(project).held_out
