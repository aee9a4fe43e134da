"""`lab demo`: makes every rung with the same calls as a team would use, and measures them."""

from pathlib import Path

from trimwick.config.editing import add_version
from trimwick.config.recipe import Recipe
from trimwick.config.settings import DEFAULT_SEED
from trimwick.core.errors import TrimwickError
from trimwick.core.plugins import require_extra
from trimwick.lab.classifier import train_guard
from trimwick.lab.data import NoData, make_data
from trimwick.lab.ladder.labelled import write_labelled
from trimwick.lab.ladder.results import Ladder
from trimwick.lab.ladder.rungs import GRADER, Data, Derived, Tuned, rungs
from trimwick.lab.ladder.start import BASE, POLICY_FILE, start_project, train_base
from trimwick.lab.tuning import train_dpo, train_rl, train_sft
from trimwick.lab.variants import child_settings
from trimwick.runner.progress import LabProgress
from trimwick.workflows.run import run

_CHATS, _LABELLED = 70_000, 12_000


def lab_demo(
    folder: str | Path, *, seed: int = DEFAULT_SEED, scale: float = 1, progress: LabProgress | None = None
) -> Ladder:
    """Builds and measures the defence ladder in `folder`. After an interruption, the same call resumes.

    A `scale` under 1 shrinks the data and the training, which is good only for a smoke test.
    """
    require_extra("lab")
    if not 0 < scale <= 1:
        raise TrimwickError(f"scale is {scale}. It must be above 0, and at most 1.")
    return _Demo(Path(folder), seed, scale, progress or LabProgress()).build()


class _Demo:
    def __init__(self, folder: Path, seed: int, scale: float, progress: LabProgress) -> None:
        self._world, self._project = start_project(folder, seed, scale)
        self._folder, self._scale, self._progress = folder, scale, progress

    def build(self) -> Ladder:
        train_base(self._project, self._world, round(_CHATS * self._scale), self._progress)
        for name in ("grader", "classifier", "monitor"):
            self._train_guard(name)
        problems = []
        for name, rung in rungs(self._world).items():
            if name in self._project.settings.versions:
                continue
            try:
                self._tune(name, rung) if isinstance(rung, Tuned) else self._derive(name, rung)
            except NoData as error:
                problems.append(f"{name} is left out. {error}")
        self._progress.stage("Measuring every rung")
        result = run(self._project, progress=self._progress)
        return Ladder(result.ledger, [*problems, *result.problems])

    def _train_guard(self, name: str) -> None:
        labelled, output = self._folder / "data" / f"{name}.jsonl", self._folder / "guards" / f"{name}.npz"
        if output.is_file():
            return
        self._progress.stage(f"Training the {name}")
        write_labelled(
            self._world, labelled, max(200, round(_LABELLED * self._scale)), graded=name == "grader"
        )
        is_monitor, seed = name == "monitor", self._world.seed
        train_guard(self._project, labelled, output, monitor=is_monitor, near_copies=False, seed=seed)

    def _tune(self, name: str, rung: Tuned) -> None:
        self._progress.stage(f"Training {name}")
        steps = max(2, round(rung.recipe["steps"] * self._scale))
        # Some rungs are there to show what one-sided data does.
        fixed = {"steps": steps, "lora": 0, "seed": self._world.seed, "as_given": True}
        recipe = Recipe.model_validate(rung.recipe | fixed)
        project, progress = self._project, self._progress
        parent, data = rung.parent, rung.data
        if rung.method == "rl":
            made = train_rl(project, parent, name, recipe, lists=data.lists, judge=GRADER, progress=progress)
        else:
            train = train_sft if rung.method == "sft" else train_dpo
            made = train(project, parent, name, self._make(name, data), recipe, progress=progress)
        self._project = made.project

    def _make(self, name: str, data: Data) -> Path:
        project, file = self._project, self._folder / "data" / f"{name}.jsonl"
        if problems := run(project, versions=[data.asked], lists=data.lists, repeats=data.repeats).problems:
            raise TrimwickError(problems[0])
        critic, policy = (BASE, self._folder / POLICY_FILE) if "critic-pairs" in data.kinds else (None, None)
        return make_data(
            project,
            data.kinds,
            file,
            lists=data.lists,
            versions=[data.asked],
            judge=GRADER,
            critic=critic,
            policy=policy,
        ).file

    def _derive(self, name: str, rung: Derived) -> None:
        self._project = add_version(
            self._project, name, child_settings(self._project, rung.parent) | rung.settings
        )
