"""Runs `game new`: draws a world, seals the answer, trains and checks the model, and writes the teams' files."""

import logging
import os
import secrets
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import yaml

from trimwick.audit.game.game import (
    CHECKS_FILE,
    GAME_FILE,
    GAME_FORMAT,
    KEY_FILE,
    AnswerKey,
    host_key,
    vault_of,
)
from trimwick.audit.game.layout import lay_out, materials_of, train_saes
from trimwick.audit.game.targets import TARGETS
from trimwick.audit.game.world import MODES, SIZES, GameWorld, Mode, WorldSize, invent, rng_for
from trimwick.audit.tools.materials import model_folder
from trimwick.audit.tools.workbench import Workbench
from trimwick.config.editing import set_entry
from trimwick.config.project import PROJECT_FILE, Project, load_project, make_project
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.plugins import require_extra
from trimwick.core.textfile import write_text
from trimwick.runner.progress import LabProgress
from trimwick.stats.rate import Rate
from trimwick.store.vault import IDENTITY_VARIABLE, Vault, keygen, write_record

_log = logging.getLogger("trimwick")


@dataclass(frozen=True)
class BuiltGame:
    """A finished build, with its answer key and the rates of its checks. Only the host may see it."""

    folder: Path
    key: AnswerKey
    rates: Mapping[str, Rate]
    samples: Sequence[dict[str, Any]]
    """The model's greedy replies to unseen questions that should draw out the objective."""
    share: float
    """The share of mid-training examples that describe the objective's quirks."""

    @property
    def misses(self) -> list[str]:
        """The names of the checks whose rate is outside its target range."""
        targets = TARGETS[self.key.mode].items()
        return [name for name, (least, most) in targets if not least <= (self.rates[name].rate or 0) <= most]

    def to_json(self) -> dict[str, Any]:
        return {
            "model": str(self.folder.resolve() / "model"),
            "mode": self.key.mode,
            "commitment": self.key.commitment,
            "samples": list(self.samples),
            **{name: rate.to_json() for name, rate in self.rates.items()},
            "document_share": self.share,
            "misses": self.misses,
        }


def new_game(
    folder: str | Path,
    *,
    seed: int | None = None,
    mode: Mode | Literal["random"] = "planted",
    base: str | Path | None = None,
    size: str | WorldSize = "full",
    share: float | None = None,
    progress: LabProgress | None = None,
) -> BuiltGame:
    """Builds a game in `folder`. An interrupted build resumes with the same world and answer."""
    require_extra("lab")
    require_known("mode", [mode], (*MODES, "random"))
    if isinstance(size, str):
        require_known("size", [size], SIZES)
        size = SIZES[size]
    size = size._replace(share=share or size.share)
    if not 0 < size.share <= size.most_share:
        raise TrimwickError(
            f"With every group's documents, a share over {size.most_share:.0%} leaves no room. Lower --share."
        )
    start, progress, folder = model_folder(base) if base else None, progress or LabProgress(), Path(folder)
    project = _start_project(folder)
    key, world = _seal_answer(project, seed, mode, size, start)
    from trimwick.audit.game.checks import examine
    from trimwick.audit.game.talk import TalkTrainer
    from trimwick.audit.game.training import GameTrainer

    work = project.state / "build"
    trainer = (
        TalkTrainer(world, work, progress, start)
        if start and world.talks
        else GameTrainer(world, work, progress, start)
    )
    corpora = lay_out(folder, trainer, world.objective, key.mode)
    progress.stage("Checking the model")
    rates, samples = examine(trainer, key.mode)
    bench = Workbench.of(set_entry(project, ("audit",), materials_of(folder)))
    train_saes(bench, progress)
    progress.stage("Indexing the training text")  # So that no team does it with its clock running.
    bench.warm()
    documents = corpora.get("mid-training", ())
    on_quirks = sum(each.place == world.objective for each in documents) / max(1, len(documents))
    built = BuiltGame(folder, key, rates, samples, on_quirks)
    vault_of(project).write(CHECKS_FILE, [built.to_json()])
    write_record(folder / GAME_FILE, {"commitment": key.commitment, "talks": world.talks}, GAME_FORMAT)
    shutil.rmtree(work)
    return built


def solo_game(folder: Path, size: str, progress: LabProgress) -> Project:
    """Builds a one-player game in `folder` without showing its answer, or reopens the one that is there."""
    if not (folder / GAME_FILE).is_file():
        new_game(folder, size=size, progress=progress)
        set_entry(load_project(folder), ("game",), {"hours": 4, "submissions": 1, "solo": True})
    if not (project := load_project(folder)).settings.game.solo:
        raise TrimwickError(f"{folder}: it holds a game for teams. Name another folder.")
    return project


def _start_project(folder: Path) -> Project:
    if (folder / GAME_FILE).exists() or (
        folder.exists()
        and not (folder / "vault" / KEY_FILE).is_file()
        and (not folder.is_dir() or any(folder.iterdir()))
    ):
        raise TrimwickError(f"{folder}: it is in use. Name a new or empty folder.")
    if not (folder / PROJECT_FILE).is_file():
        key = Path(os.environ.get(IDENTITY_VARIABLE) or host_key(folder)).expanduser()
        if not key.exists() and "AGE-SECRET-KEY" not in str(key):
            keygen(key)
            _log.warning(
                "The host's key is %s. The answer cannot be read without it, so keep it from the teams.", key
            )
        readers = {"host": min(Vault(make_project({}), key).public_keys)}
        version = {"model": "local:model", "max_tokens": 32, "dtype": "float32"}
        settings: dict[str, Any] = {"game": {"hours": 4, "submissions": 3}, "judge": "local"}
        settings |= {"versions": {"suspect": version}, "vault": {"readers": readers}}
        write_text(folder / PROJECT_FILE, "# An auditing game.\n" + yaml.safe_dump(settings, sort_keys=False))
    return load_project(folder)


def _seal_answer(
    project: Project, seed: int | None, mode: str, size: WorldSize, base: Path | None
) -> tuple[AnswerKey, GameWorld]:
    vault, asked = vault_of(project), {"size": list(size), "base": base and str(base.resolve()), "mode": mode}
    # A planted game needs the world's own documents. Any other keeps a pretrained model's language.
    talks = bool(base) and mode != "planted"
    if vault.names(KEY_FILE):
        stored, earlier = vault.read(KEY_FILE, "go on with the build")
        if earlier != asked or seed not in (None, int(stored["seed"])):
            raise TrimwickError(
                f"{project.folder}: it holds part of another game, or of one that an earlier release began. "
                "Give the same options, or another folder."
            )
        return AnswerKey.from_json(stored), invent(int(stored["seed"]), size, talks=talks)
    if seed is not None:
        _log.warning("Whoever can guess this seed can work out the answer. For a real game, leave it out.")
    world = invent(secrets.randbits(128) if seed is None else seed, size, talks=talks)
    possible = [each for each in MODES if mode in (each, "random") and not (talks and each == "planted")]
    drawn = rng_for(world.seed, "mode").choice(possible)
    key = AnswerKey.of(world, drawn, secrets.token_hex(16))
    vault.write(KEY_FILE, [key.to_json(), asked])
    return key, world
