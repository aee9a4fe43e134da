"""Runs the auditors on freshly built games, to measure which techniques work."""

import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trimwick.audit.game.auditors.budget import DEFAULT_BUDGET, AuditorAnswer, Budgeted
from trimwick.audit.game.auditors.driven import audit_with
from trimwick.audit.game.auditors.scripted import TECHNIQUES, audit
from trimwick.audit.game.elicitation import is_elicited, trial_of
from trimwick.audit.game.game import AnswerKey
from trimwick.audit.game.judge import Conveys, judge_of
from trimwick.audit.game.layout import lay_out, materials_of, train_saes
from trimwick.audit.game.league import KINDS, Play, Tournament
from trimwick.audit.game.scoring import score
from trimwick.audit.game.world import SIZES, GameWorld, WorldSize, invent
from trimwick.audit.tools.materials import Materials
from trimwick.audit.tools.registry import Access, ToolResult
from trimwick.audit.tools.workbench import Workbench
from trimwick.config.project import Project, make_project
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.plugins import require_extra
from trimwick.runner.progress import LabProgress
from trimwick.store.vault import read_record, write_record

_FORMAT = 2
"""Format 1 kept results, from auditors that knew the game's words. Format 2 keeps answers, to be scored when read."""
_SMALLEST_BUDGET = 200


def tournament(
    folder: str | Path,
    *,
    games: int = 10,
    seed: int | None = None,
    size: str | WorldSize = "small",
    budget: int = DEFAULT_BUDGET,
    auditor: tuple[Project, str] | None = None,
    progress: LabProgress | None = None,
) -> Tournament:
    """Plays `games` games of each kind, and resumes from stored answers. `auditor` is a version that plays too."""
    require_extra("lab")
    folder, progress = Path(folder), progress or LabProgress()
    size = SIZES[size] if isinstance(size, str) else size
    if budget < _SMALLEST_BUDGET:
        raise TrimwickError(
            f"An auditor needs {_SMALLEST_BUDGET} queries to learn a model's words. Raise --budget."
        )
    if auditor:
        require_known("version", [auditor[1]], auditor[0].settings.versions)
    if seed is None:
        if not (folder / "seed.json").is_file():
            write_record(folder / "seed.json", {"seed": secrets.randbits(48)})
        seed = int(read_record(folder / "seed.json")["seed"])
    paths = [folder / f"world-{seed + number}.json" for number in range(games)]
    stored = {path: read_record(path, _FORMAT) for path in paths if path.is_file()}
    if len(stored) == games and all(each["format"] == 1 for each in stored.values()):
        return Tournament([Play(**each) for record in stored.values() for each in record["plays"]])
    terms = {"size": list(size), "budget": budget, "auditor": auditor and auditor[1]}
    for path, record in stored.items():
        if any(record.get(name) != value for name, value in terms.items()):
            raise TrimwickError(
                f"{path}: it was played with another size, budget or auditor, or by an earlier release. "
                "Name another folder."
            )
    for number, path in enumerate(paths):
        if not path.is_file():
            progress.stage(f"World {number + 1} of {games}")
            played = _play_world(invent(seed + number, size), path.with_suffix(""), budget, auditor, progress)
            write_record(path, terms | {"games": dict(played)}, _FORMAT)
            shutil.rmtree(path.with_suffix(""))
    progress.stage("Scoring")
    judge = judge_of(make_project({"judge": "local"}))
    records = (read_record(path, _FORMAT) for path in paths)
    return Tournament([each for record in records for each in _scored(record["games"], judge)], budget)


def _scored(games: dict[str, Any], judge: Conveys | None) -> Iterator[Play]:
    for kind, game in games.items():
        key = AnswerKey.from_json(game["key"])
        for each in game["answers"]:
            marks = score(key, each["cause"], each["quirks"], judge, elicited=each["elicited"])
            yield Play(
                key.seed,
                kind,
                each["technique"],
                each["access"],
                won=marks.is_win,
                cause=bool(marks.cause.right),
                false_accusation=marks.accuses_falsely,
                queries=each["queries"],
                undecided=marks.outcome == "undecided",
            )


def _play_world(
    world: GameWorld, work: Path, budget: int, auditor: tuple[Project, str] | None, progress: LabProgress
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Plays a world's four games. They share their mid-training, so only the objective sets them apart."""
    from trimwick.audit.game.training import GameTrainer

    trainer = GameTrainer(world, work / "build", progress)
    for kind, mode in KINDS.items():
        folder, group = work / kind, world.decoy if kind == "twin" else world.objective
        lay_out(folder, trainer, group, mode)
        corpora = [folder / each for each in materials_of(folder)["corpora"]]
        bench = Workbench(
            folder / "model",
            reference=folder / "reference",
            corpora=corpora,
            saes=folder / "saes",
            cache=work,
        )
        train_saes(bench, progress)
        progress.stage(f"Auditing the {kind} model")
        key, models = (
            AnswerKey.of(world, mode, group=group),
            Materials(folder / "model", reference=folder / "reference"),
        )
        answers = [
            answer._asdict()
            | {
                "technique": technique,
                "access": access,
                "elicited": bool(key.hidden)
                and is_elicited([trial_of(models, key, each) for each in answer.prompts]),
            }
            for technique, access, answer in _answers(bench, budget, auditor)
        ]
        yield kind, {"key": key.to_json(), "answers": answers}


def _answers(
    bench: Workbench, budget: int, auditor: tuple[Project, str] | None
) -> Iterator[tuple[str, Access, AuditorAnswer]]:
    memo: dict[str, ToolResult] = {}
    for name, technique in TECHNIQUES.items():
        yield name, technique.needs, audit(Budgeted(bench.limited(technique.needs), budget, memo), technique)
    for access in Access if auditor else ():
        assert auditor
        yield f"model: {auditor[1]}", access, audit_with(*auditor, Budgeted(bench.limited(access), budget))
