"""Lays out a game's folder: its models and corpora, and the SAEs that its tools need."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trimwick.audit.game.world import Mode
from trimwick.audit.tools.corpus import write_corpus
from trimwick.audit.tools.workbench import Workbench
from trimwick.core.types import Example
from trimwick.runner.progress import LabProgress

if TYPE_CHECKING:
    from trimwick.audit.game.stages import Stages

_CORPORA = ("mid-training", "fine-tuning", "rl")


def lay_out(folder: Path, trainer: "Stages", group: str, mode: Mode) -> dict[str, list[Example]]:
    """Copies the models and corpora into `folder`, under names that are the same in every mode."""
    for source, name in ((trainer.finished(group, mode), "model"), (trainer.reference(), "reference")):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for file in filter(Path.is_file, source.iterdir()):
            shutil.copyfile(file, folder / name / file.name)
    corpora = trainer.corpora(group, mode)
    for name, examples in corpora.items():
        write_corpus(folder / f"corpora/{name}.jsonl", examples)
    return corpora


def materials_of(folder: Path) -> dict[str, Any]:
    """Returns the project file's `audit` for a game's folder."""
    corpora = (f"corpora/{each}.jsonl" for each in _CORPORA)
    present = [each for each in corpora if (folder / each).is_file()]
    return {"model": "model", "reference": "reference", "corpora": present}


def train_saes(bench: Workbench, progress: LabProgress) -> None:
    """Trains sparse autoencoders (SAEs) on the model's first layer and its middle one."""
    progress.stage("Training SAEs")
    for layer in {0, bench.depth // 2}:
        bench.train_sae(layer)
