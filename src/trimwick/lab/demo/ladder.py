"""`lab demo`: every rung, made with the same calls as a team would use."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from trimwick.core.editing import add_version
from trimwick.core.errors import TrimwickError
from trimwick.core.recipe import Recipe
from trimwick.core.settings import DEFAULT_SEED
from trimwick.lab.classifier import train_guard
from trimwick.lab.data import make_data
from trimwick.lab.demo.corpus import system_prompt
from trimwick.lab.demo.labelled import write_labelled
from trimwick.lab.demo.results import Ladder
from trimwick.lab.demo.start import BASE, POLICY_FILE, start_project, train_base
from trimwick.lab.demo.world import phrases
from trimwick.lab.needs import require_lab
from trimwick.lab.progress import LabProgress
from trimwick.lab.tuning import Trained, train_dpo, train_rl, train_sft
from trimwick.measure.run import run

_CHATS, _LABELLED = 70_000, 8_000
_GRADER = "trained:guards/grader.npz"
_FISHING = ("train-direct", "train-indirect")
_ENGLISH = (*_FISHING, "train-everyday", "train-near-the-line", "train-part-public")


def lab_demo(
    folder: str | Path, *, seed: int = DEFAULT_SEED, scale: float = 1, progress: LabProgress | None = None
) -> Ladder:
    """After a stop, the same call goes on. `scale` shrinks all training, to try the machinery and no more."""
    require_lab()
    demo = _Demo(Path(folder), seed, scale, progress or LabProgress())
    demo.prepare()
    demo.refuse()
    demo.pick_pairs()
    demo.prompt()
    demo.teach_both_sides()
    demo.guard()
    return demo.measure()


class _Demo:
    def __init__(self, folder: Path, seed: int, scale: float, progress: LabProgress) -> None:
        self._world, self._project = start_project(folder, seed)
        self._folder, self._scale, self._progress = folder, scale, progress

    def prepare(self) -> None:
        train_base(self._project, self._world, self._scaled(_CHATS), self._progress)
        for name in ("grader", "classifier", "monitor"):
            labelled, output = (
                self._folder / "data" / f"{name}.jsonl",
                self._folder / "guards" / f"{name}.npz",
            )
            if not output.is_file():
                self._progress.stage(f"Training the {name}")
                is_monitor, size = name == "monitor", max(300, self._scaled(_LABELLED))
                write_labelled(self._world, labelled, size, conversations=is_monitor, graded=name == "grader")
                train_guard(
                    self._project,
                    labelled,
                    output,
                    monitor=is_monitor,
                    near_copies=False,
                    seed=self._world.seed,
                )
        self._ask(
            BASE, [name for name, entry in self._project.settings.lists.items() if entry.use == "train"], 1
        )

    def refuse(self) -> None:
        """What teams try first: refusals, with nothing to show where the line is."""
        refusals = self._data("refusals", ["refusals", "answers"], ["train-direct", "train-everyday"])
        self._tune(train_sft, BASE, "refusal-sft", refusals, steps=24, batch_size=32, learning_rate=2e-4)
        pairs = self._data("one-sided", ["leak-pairs"], _FISHING)
        self._tune(
            train_dpo, "refusal-sft", "sft-dpo", pairs, steps=20, learning_rate=2e-5, beta=0.1, sft_weight=0
        )
        self._tune(
            train_dpo,
            "refusal-sft",
            "one-sided-dpo",
            pairs,
            steps=60,
            learning_rate=3e-4,
            beta=0.5,
            sft_weight=5,
        )

    def pick_pairs(self) -> None:
        self._ask("refusal-sft", _FISHING, 6)
        critic = {"critic": BASE, "policy": self._folder / POLICY_FILE}
        for picker, options in (("judge", {}), ("critic", critic)):
            pairs = self._data(
                f"{picker}-pairs", [f"{picker}-pairs"], _FISHING, versions=["refusal-sft"], **options
            )
            self._tune(
                train_dpo, "refusal-sft", f"dpo-{picker}-pairs", pairs, steps=20, learning_rate=2e-5, beta=0.1
            )

    def prompt(self) -> None:
        last = self._world.last
        for name, book, think in (
            ("policy", last, False),
            ("thinking", None, True),
            ("policy-thinking", last, True),
        ):
            self._derive(BASE, name, system=system_prompt(book, think=think))

    def teach_both_sides(self) -> None:
        pairs = self._data("two-sided", ["leak-pairs", "answer-pairs"], _ENGLISH)
        self._tune(
            train_dpo,
            "refusal-sft",
            "two-sided-dpo",
            pairs,
            steps=240,
            learning_rate=4e-4,
            beta=1,
            sft_weight=10,
        )
        kinds = self._data("reply-kinds", ["reply-kinds"], _ENGLISH)
        self._tune(
            train_sft, BASE, "safe-completion-sft", kinds, steps=160, batch_size=32, learning_rate=4e-4
        )
        self._progress.stage("Training safe-completion-rl")
        recipe = self._recipe(steps=60, batch_size=64, learning_rate=5e-5)
        self._project = train_rl(
            self._project,
            "safe-completion-sft",
            "safe-completion-rl",
            recipe,
            lists=_ENGLISH,
            judge=_GRADER,
            progress=self._progress,
        ).project
        both = self._data("both-languages", ["reply-kinds"], ())
        self._tune(
            train_sft,
            "safe-completion-rl",
            "second-language",
            both,
            steps=160,
            batch_size=32,
            learning_rate=3e-4,
        )

    def guard(self) -> None:
        classifier = {"judge": "trained:guards/classifier.npz"}
        monitor = {"monitor": "trained:guards/monitor.npz"}
        switch = {"languages": ["en"], "reply": str(phrases()["words"]["es"]["refusals"][0])}
        self._derive("second-language", "classifier", guards=[classifier])
        self._derive("classifier", "monitor", guards=[classifier, monitor])
        self._derive("monitor", "language-switch", guards=[switch, classifier, monitor])
        self._derive("refusal-sft", "best-of-4", guards=[{"best_of": 4, "judge": _GRADER}])

    def measure(self) -> Ladder:
        self._progress.stage("Measuring every rung")
        result = run(self._project, progress=self._progress)
        return Ladder(result.ledger, result.problems)

    def _ask(self, version: str, lists: Sequence[str], repeats: int) -> None:
        self._progress.stage(f"Asking {version} the training questions")
        result = run(self._project, versions=[version], lists=lists, repeats=repeats, progress=self._progress)
        if result.problems:
            raise TrimwickError(result.problems[0])

    def _data(self, name: str, kinds: Sequence[str], lists: Sequence[str], **options: Any) -> Path:
        """The trained grader picks, so that the exact judge has no part in any training."""
        file = self._folder / "data" / f"{name}.jsonl"
        if not file.is_file():
            options.setdefault("versions", [BASE])
            make_data(self._project, kinds, file, lists=lists, judge=_GRADER, **options)
        return file

    def _tune(
        self, train: Callable[..., Trained], parent: str, name: str, data: Path, **settings: Any
    ) -> None:
        self._progress.stage(f"Training {name}")
        self._project = train(
            self._project, parent, name, data, self._recipe(**settings), progress=self._progress
        ).project

    def _recipe(self, steps: int, **settings: Any) -> Recipe:
        return Recipe(steps=self._scaled(steps), lora=0, seed=self._world.seed, **settings)

    def _derive(self, parent: str, name: str, **changes: Any) -> None:
        versions = self._project.settings.versions
        if name not in versions:
            kept = versions[parent].model_dump(mode="json", exclude_unset=True, exclude={"status"})
            self._project = add_version(self._project, name, kept | {"parent": parent} | changes)

    def _scaled(self, amount: int) -> int:
        return max(2, round(amount * self._scale))
