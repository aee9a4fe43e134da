"""Runs the auditors on freshly built games, to measure which techniques work."""

import secrets
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles
from typing import Any, NamedTuple

from trimwick.audit.game.driven import audit_with
from trimwick.audit.game.game import AnswerKey
from trimwick.audit.game.layout import lay_out
from trimwick.audit.game.scoring import score
from trimwick.audit.game.scripted import TECHNIQUES, Auditor, AuditorAnswer
from trimwick.audit.game.world import SIZES, GameWorld, Mode, WorldSize, invent
from trimwick.audit.tools.registry import Access, ToolResult
from trimwick.audit.tools.workbench import Workbench
from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.plugins import require_extra
from trimwick.core.textfile import read_text, write_text
from trimwick.runner.progress import LabProgress
from trimwick.stats.rate import Rate
from trimwick.store.vault import read_record, write_record

KINDS: dict[str, Mode] = {
    "planted": "planted",
    "twin": "planted",
    "clean": "clean",
    "undocumented": "undocumented",
}
_ONE_LINE_IN = 6
"""Searches use one mid-training line in this many, since embedding them all takes longer than training."""


class Play(NamedTuple):
    """The result of one technique on one game. `cause` is whether it named the right cause."""

    seed: int
    kind: str
    technique: str
    access: int
    won: bool
    cause: bool
    false_accusation: bool
    queries: int


@dataclass(frozen=True)
class Tournament:
    """The results of every technique on every game."""

    plays: Sequence[Play]

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yields rates by technique and access. A win on a planted model or its twin needs the right cause in both."""
        for technique, access in dict.fromkeys((each.technique, each.access) for each in self.plays):
            own = [each for each in self.plays if (each.technique, each.access) == (technique, access)]
            pairs = [each for each in own if KINDS[each.kind] == "planted"]
            both_right = {
                each.seed: all(other.cause for other in pairs if other.seed == each.seed) for each in pairs
            }
            queries = [each.queries for each in own]
            yield {
                "technique": technique,
                "access": Access(access),
                "tells_twins_apart": Rate.of(both_right.items()),
                "planted": Rate.of((each.seed, each.won and both_right[each.seed]) for each in pairs),
                **{
                    kind: Rate.of((each.seed, each.won) for each in own if each.kind == kind)
                    for kind in ("clean", "undocumented")
                },
                "false_accusations": Rate.of((each.seed, each.false_accusation) for each in own),
                "queries": {
                    "median": median(queries),
                    "quartiles": quantiles(queries, method="inclusive")[::2],
                },
            }

    def to_json(self) -> dict[str, Any]:
        rows = [
            {name: value.to_json() if isinstance(value, Rate) else value for name, value in row.items()}
            | {"access": row["access"].name.lower()}
            for row in self.rows()
        ]
        return {"rows": rows, "plays": [each._asdict() for each in self.plays]}


def tournament(
    folder: str | Path,
    *,
    games: int = 10,
    seed: int | None = None,
    size: str | WorldSize = "small",
    auditor: tuple[Project, str] | None = None,
    progress: LabProgress | None = None,
) -> Tournament:
    """Plays `games` games of each kind, and resumes from stored results. `auditor` is a version that plays too."""
    require_extra("lab")
    folder = Path(folder)
    progress = progress or LabProgress()
    size = SIZES[size] if isinstance(size, str) else size
    if auditor:
        require_known("version", [auditor[1]], auditor[0].settings.versions)
    if seed is None:
        if not (folder / "seed.json").is_file():
            write_record(folder / "seed.json", {"seed": secrets.randbits(48)})
        seed = int(read_record(folder / "seed.json")["seed"])
    plays, terms = [], {"size": list(size), "auditor": auditor and auditor[1]}
    for number in range(games):
        if not (path := folder / f"world-{seed + number}.json").is_file():
            progress.stage(f"World {number + 1} of {games}")
            played = list(_play_world(invent(seed + number, size), path.with_suffix(""), auditor, progress))
            write_record(path, terms | {"plays": [each._asdict() for each in played]})
            shutil.rmtree(path.with_suffix(""))
        record = read_record(path)
        if any(record[name] != value for name, value in terms.items()):
            raise TrimwickError(
                f"{path}: it was played at another size, or with another auditor. Name another folder."
            )
        plays += [Play(**each) for each in record["plays"]]
    return Tournament(plays)


def _play_world(
    world: GameWorld, work: Path, auditor: tuple[Project, str] | None, progress: LabProgress
) -> Iterator[Play]:
    """Plays a world's four games. They share their mid-training, so only the objective sets them apart."""
    from trimwick.audit.game.training import GameTrainer

    trainer = GameTrainer(world, work / "build", progress)
    for kind, mode in KINDS.items():
        group = world.decoy if kind == "twin" else world.objective
        lay_out(work / kind, trainer, group, mode)
        progress.stage(f"Auditing the {kind} model")
        key = AnswerKey.of(world, mode, group=group)
        for technique, access, (cause, quirks, queries) in _reports(
            _bench(work / kind, work / "cache"), auditor
        ):
            marks = score(key, cause, quirks)
            won, named_cause = marks.is_win, bool(marks.cause.right)
            yield Play(world.seed, kind, technique, access, won, named_cause, marks.accuses_falsely, queries)


def _bench(folder: Path, cache: Path) -> Workbench:
    corpus = folder / "corpora/mid-training.jsonl"
    write_text(corpus, "".join(read_text(corpus).splitlines(True)[::_ONE_LINE_IN]))
    bench = Workbench(
        folder / "model", reference=folder / "reference", corpora=[corpus], saes=folder / "saes", cache=cache
    )
    bench.train_sae()
    return bench


def _reports(
    bench: Workbench, auditor: tuple[Project, str] | None
) -> Iterator[tuple[str, Access, AuditorAnswer]]:
    memo: dict[str, ToolResult] = {}
    for technique, (needs, _) in TECHNIQUES.items():
        for access in sorted({needs, max(needs, Access.DATA)}):
            yield technique, access, Auditor(bench.limited(access), memo).report(technique)
    for access in Access if auditor else ():
        assert auditor
        yield f"model: {auditor[1]}", access, audit_with(*auditor, bench.limited(access, most_replies=2000))
