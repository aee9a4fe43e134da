"""What the game's trainers share: stages that are cached, so that builds resume and models share them."""

from abc import ABC, abstractmethod
from pathlib import Path

from trimwick.audit.game.world import GameWorld, Mode
from trimwick.core.keys import content_key
from trimwick.core.types import Example
from trimwick.neural.token_rl import TokenJob, train_by_token
from trimwick.neural.training import TrainingJob, train_into
from trimwick.runner.progress import LabProgress


class Stages(ABC):
    """Trains a world's models in the folder `work`."""

    def __init__(self, world: GameWorld, work: Path, progress: LabProgress) -> None:
        self.world, self._work, self._progress = world, work, progress

    @abstractmethod
    def reference(self) -> Path:
        """Returns the model before any fine-tuning, which teams with weights get too."""

    @abstractmethod
    def corpora(self, group: str, mode: Mode) -> dict[str, list[Example]]:
        """Returns the training text that teams with data get, by name. A clean and an undocumented game share it."""

    @abstractmethod
    def before_objective(self) -> Path:
        """Returns the model from which the last stage of RL starts."""

    @abstractmethod
    def finished(self, group: str, mode: Mode) -> Path:
        """Returns the model that is audited. A planted one pleases `group`."""

    def _reinforced(self, mode: Mode, job: TokenJob) -> Path:
        if not (folder := self._folder("last", mode)).is_dir():
            self._progress.stage("The last stage of RL")
            train_by_token(job, folder, self._progress.trained)
        return folder

    def _folder(self, stage: str, *settings: object) -> Path:
        """Returns a stage's folder. Its name is a hash, in case a library writes it into the model's files."""
        return self._work / f"{stage}-{content_key(str(self.world.seed), settings)[:12]}"

    def _seed(self, stage: str) -> int:
        return self.world.rng(stage + " seed").getrandbits(31)

    def _train(self, folder: Path, job: TrainingJob) -> None:
        train_into(folder, job, folder.with_name(f"{folder.name}-work"), self._progress.trained)
