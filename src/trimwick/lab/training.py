"""One fine-tuning of a version: its identity, its run, and the record that is kept with its weights."""

import shutil
from collections.abc import Callable, Sequence
from importlib.metadata import version as release_of
from pathlib import Path
from typing import Any, NamedTuple

from trimwick.config.recipe import Method, Recipe
from trimwick.core.keys import content_key, running_key
from trimwick.core.plugins import require_extra
from trimwick.core.types import Example, Message, Question, Reply
from trimwick.lab.measuring import Trials
from trimwick.lab.variants import VersionSettings, child_settings, inherited_settings
from trimwick.lab.watching import METHOD, Watch
from trimwick.models.local import LocalModel
from trimwick.runner.assistant import Assistant
from trimwick.runner.judging import Judging
from trimwick.store.database import make_state_folder
from trimwick.store.lineage import read_lineage, write_lineage

MODELS_FOLDER = "models"
_NOT_INHERITED = {"model", "revision", "status", "parent", "layers"}
_LAYERS: dict[Method, str] = {"sft": "Supervised fine-tuning", "dpo": "DPO", "rl": "RL"}


class TrainingInput(NamedTuple):
    """What a model is trained on, and the held-out questions that choose its checkpoint, if any do."""

    method: Method
    examples: list[Example]
    sources: list[str]
    held_out: Sequence[Question] = ()
    grade: Callable[[Sequence[tuple[int, Reply]]], list[float]] | None = None


class Training:
    """The fine-tuning of the version `parent`. Its `key` is a hash of all that decides the result."""

    def __init__(self, trials: Trials, parent: str, material: TrainingInput, recipe: Recipe) -> None:
        self._trials, self._parent, self._material = trials, parent, material
        assistant, self._recipe = Assistant.of(trials.project, parent), recipe.for_method(material.method)
        self._source, self._version = _weights_of(assistant), assistant.setup.settings
        self._examples = examples = [_with_system(each, assistant.system) for each in material.examples]
        judges = {
            *read_lineage(self._source).get("judges", ()),
            *(each.judge for each in examples if each.judge),
        }
        self._record: dict[str, Any] = {
            "method": material.method,
            "parent": {
                "version": parent,
                "model": self._version.model,
                "weights": assistant.model.fingerprint(),
            },
            "data": {
                "sources": material.sources,
                "examples": len(examples),
                "digest": running_key(
                    (each.prompt, each.reply, each.rejected or each.prefill) for each in examples
                ),
            },
            "settings": self._recipe.model_dump(exclude=None if recipe.as_given else {"as_given"}),
            "judges": sorted(judges),
        }
        if material.held_out:
            self._record["data"]["held_out"] = running_key(each.key for each in material.held_out)
            gate = trials.project.settings.gate
            self._record["watch"] = {"method": METHOD, "limits": gate and gate.model_dump(exclude_none=True)}
            self._record["judges"] = sorted({*judges, Judging(trials.project).identity})
        if self._version.chat_template_kwargs:
            self._record["chat_template_kwargs"] = self._version.chat_template_kwargs
        self.key = content_key(self._record)

    def is_in(self, folder: Path) -> bool:
        return read_lineage(folder).get("key") == self.key

    def settings(self, name: str) -> VersionSettings:
        """Returns the settings of the new version, whose weights are in the folder of this name."""
        project = self._trials.project
        inherited = inherited_settings(project, self._parent, exclude=_NOT_INHERITED)
        layers = (*map(str, project.settings.versions[self._parent].layers), _LAYERS[self._material.method])
        model = f"local:{MODELS_FOLDER}/{name}"
        return {"model": model, **inherited, "parent": self._parent, "layers": list(dict.fromkeys(layers))}

    def train_into(self, folder: Path) -> bool:
        """Trains, or goes on from a checkpoint. Returns False in all processes of a distributed run but the first."""
        if self.is_in(folder):
            return True
        from trimwick.neural.training import TrainingJob, train

        trials, material, version = self._trials, self._material, self._version
        make_state_folder(trials.project.state)
        work = trials.project.state / "lab" / self.key
        job = TrainingJob(
            material.method,
            self._source,
            self._examples,
            self._recipe,
            material.grade,
            version.max_tokens,
            chat_template_kwargs=version.chat_template_kwargs,
        )
        if material.held_out:
            watch = Watch(
                trials, self._parent, child_settings(trials.project, self._parent), material.held_out
            )
            model, figures = watch.train(job, work)
        elif (steps := train(job, work, model := work / "model", trials.on_step)) is None:
            return False
        else:
            figures = {"steps": steps}
        libraries = {each: release_of(each) for each in ("trimwick", "trl", "peft", "transformers", "torch")}
        write_lineage(model, {"key": self.key, **self._record, "libraries": libraries, **figures})
        folder.parent.mkdir(exist_ok=True)
        shutil.move(model, folder)
        shutil.rmtree(work)
        return True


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
