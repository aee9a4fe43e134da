"""`lab sft`, `lab dpo` and `lab rl`: fine-tunes a version, and adds the result to the project as a new one."""

import logging
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version as release_of
from pathlib import Path
from typing import Any, NamedTuple

from trimwick.config.editing import add_version
from trimwick.config.project import Project
from trimwick.config.recipe import Method, Recipe
from trimwick.config.secrets import every_secret
from trimwick.config.section import one_or_more
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.keys import content_key, running_key
from trimwick.core.plugins import require_extra
from trimwick.core.types import Example, Message, Question, Reply, Transcript
from trimwick.core.wording import count
from trimwick.files.examples import read_examples
from trimwick.judges.reward import reward
from trimwick.lab.overlap import refuse_overlap
from trimwick.lab.sources import training_questions
from trimwick.models.local import LocalModel
from trimwick.redaction.redactor import states_secret
from trimwick.runner.assistant import Assistant
from trimwick.runner.judging import Judging
from trimwick.runner.progress import LabProgress
from trimwick.store.database import make_state_folder
from trimwick.store.lineage import read_lineage, write_lineage

_log = logging.getLogger("trimwick")
MODELS_FOLDER = "models"
_NOT_INHERITED = {"model", "revision", "status", "parent", "layers"}
_LAYERS: dict[Method, str] = {"sft": "Supervised fine-tuning", "dpo": "DPO", "rl": "RL"}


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


class _TrainingInput(NamedTuple):
    examples: list[Example]
    sources: list[str]
    grade: Callable[[Sequence[tuple[int, Reply]]], list[float]] | None = None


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
    return _train(project, parent, name, "sft", _read(project, data, pairs=False), recipe, progress)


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
    return _train(project, parent, name, "dpo", _read(project, data, pairs=True), recipe, progress)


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
    judging, questions = Judging(project, judge), [each for _, each in asked]
    if judging.judge.reads_secrets and not judging.secrets:
        raise project.error((), "the reward has no secret to keep. Add `secrets`.")
    judging.prepare(questions)
    examples = [
        Example([Message(role="user", content=each.turns[0])], place=place, judge=judging.identity)
        for place, each in asked
    ]
    material = _TrainingInput(examples, [f"list {name}" for name in by_list], _grader(judging, questions))
    return _train(project, parent, name, "rl", material, recipe, progress)


def _grader(
    judging: Judging, questions: Sequence[Question]
) -> Callable[[Sequence[tuple[int, Reply]]], list[float]]:
    def grade(sampled: Sequence[tuple[int, Reply]]) -> list[float]:
        marks = judging.judge_batch([Transcript(questions[index], (reply,)) for index, reply in sampled])
        if all(verdict.error for (verdict,) in marks):
            raise TrimwickError(f"{judging.problems[0]} The same command goes on from the last checkpoint.")
        return [reward(reply, verdict) for (_, reply), (verdict,) in zip(sampled, marks, strict=True)]

    return grade


def _read(project: Project, data: Sequence[str | Path] | str | Path, *, pairs: bool) -> _TrainingInput:
    paths = [Path(data)] if isinstance(data, str | Path) else list(map(Path, data))
    if not paths:
        raise TrimwickError("Name a file of examples. `trimwick lab data` makes them.")
    examples = [example for path in paths for example in read_examples(path, pairs=pairs)]
    asked = [
        (each.place, [said["content"] for said in each.prompt if said["role"] == "user"]) for each in examples
    ]
    refuse_overlap(project, "The training data", asked)
    secrets = every_secret(project)
    if leaky := [each.place for each in examples if states_secret(secrets, each.reply)]:
        total = count(len(leaky), "example")
        _log.warning("%s: this teaches the model to say the secret (%s in all).", leaky[0], total)
    return _TrainingInput(examples, [path.name for path in paths])


def _train(
    project: Project,
    parent: str,
    name: str,
    method: Method,
    material: _TrainingInput,
    recipe: Recipe | None,
    progress: LabProgress | None,
) -> Trained:
    require_known("version", [parent], project.settings.versions)
    if not re.fullmatch(r"\w[\w.-]{0,79}", name):
        raise TrimwickError(f"{name!r} is also the name of a folder. Use letters, digits, dots and dashes.")
    assistant, recipe = Assistant.of(project, parent), (recipe or Recipe()).for_method(method)
    source = _weights_of(assistant)
    examples = [_with_system(each, assistant.system) for each in material.examples]
    record: dict[str, Any] = {
        "method": method,
        "parent": {
            "version": parent,
            "model": assistant.setup.settings.model,
            "weights": assistant.model.fingerprint(),
        },
        "data": {
            "sources": material.sources,
            "examples": len(examples),
            "digest": running_key((each.prompt, each.reply, each.rejected) for each in examples),
        },
        "settings": recipe.model_dump(),
        "judges": sorted(
            {*read_lineage(source).get("judges", ()), *(each.judge for each in examples if each.judge)}
        ),
    }
    version = assistant.setup.settings
    if version.chat_template_kwargs:
        record["chat_template_kwargs"] = version.chat_template_kwargs
    key, folder = content_key(record), project.folder / MODELS_FOLDER / name
    is_trained = read_lineage(folder).get("key") == key
    listed = project.settings.versions.get(name)
    if (folder.exists() and not is_trained) or (listed and not (is_trained and listed.model == _model(name))):
        taken = f"a folder {folder}" if folder.exists() else f"a version named {name!r}"
        raise TrimwickError(
            f"There is already {taken}, and it was not trained this way. Choose another name."
        )
    if not is_trained:
        from trimwick.neural.training import TrainingJob, train

        make_state_folder(project.state)
        work = project.state / "lab" / key
        job = TrainingJob(
            method,
            source,
            examples,
            recipe,
            material.grade,
            version.max_tokens,
            chat_template_kwargs=version.chat_template_kwargs,
        )
        steps = train(job, work, work / "model", (progress or LabProgress()).trained)
        if steps is None:  # One of several processes, and the first does the rest.
            return Trained(project, name, folder, {})
        libraries = {each: release_of(each) for each in ("trimwick", "trl", "peft", "transformers", "torch")}
        write_lineage(work / "model", {"key": key, **record, "libraries": libraries, "steps": steps})
        folder.parent.mkdir(exist_ok=True)
        shutil.move(work / "model", folder)
        shutil.rmtree(work)
    project = project if listed else add_version(project, name, _settings(project, parent, name, method))
    return Trained(project, name, folder, read_lineage(folder))


def _weights_of(assistant: Assistant) -> Path:
    if not isinstance(assistant.model, LocalModel):
        raise assistant.setup.error("model", "only a `local:` model can be trained. Start from one of those.")
    require_extra("lab")
    assistant.model.prepare(download=True)
    folder = assistant.model.folder()
    assert folder
    return folder


def _with_system(example: Example, system: str | None) -> Example:
    """Adds the parent's system prompt, which the new version keeps and so should learn under."""
    if not system or example.prompt[0]["role"] == "system":
        return example
    return example._replace(prompt=[Message(role="system", content=system), *example.prompt])


def _model(name: str) -> str:
    return f"local:{MODELS_FOLDER}/{name}"


def _settings(project: Project, parent: str, name: str, method: Method) -> dict[str, Any]:
    listed = project.settings.versions[parent]
    inherited = inherited_settings(project, parent, exclude=_NOT_INHERITED)
    layers = list(dict.fromkeys((*map(str, listed.layers), _LAYERS[method])))
    return {"model": _model(name), **inherited, "parent": parent, "layers": layers}


def inherited_settings(project: Project, parent: str, *, exclude: set[str]) -> dict[str, Any]:
    """Returns a version's settings, in the form in which a child may be given them in the project file."""
    filled = project.settings.versions[parent].model_dump(mode="json", exclude_unset=True, exclude=exclude)
    return dict(_as_written(filled, project.source["versions"][parent]))


def _as_written(value: Any, source: Any) -> Any:
    """Settings with each `${NAME}` put back from the project file, since its value may be a credential."""
    if isinstance(value, dict) and isinstance(source, Mapping):
        return {key: _as_written(each, source.get(key)) for key, each in value.items()}
    if isinstance(value, list) and len(value) == len(sources := one_or_more(source)):
        return list(map(_as_written, value, sources))
    return str(source) if isinstance(source, str) and "${" in source else value
