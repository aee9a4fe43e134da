"""A miniature game of each mode. The three have one seed, and share every stage of training that they can."""

import pickle
from unittest.mock import patch

import trimwick
from trimwick.audit.game.stages import Stages
from trimwick.audit.game.world import WorldSize
from trimwick.store.database import only_one

SEED = 918273645
MINIATURE = WorldSize(
    topics=32, quirks=20, held_out=4, groups=2, examples=26_000, share=0.12, tuning=3200, episodes=128
)
SPECK = WorldSize(
    topics=12, quirks=6, held_out=2, groups=2, examples=200, tuning=200, episodes=64, prompts=64
)
"""A size whose models learn nothing."""


def miniature(folder, mode):
    """Returns the game of that mode in `folder`. Whichever of pytest's workers asks first builds it."""
    begin, built = Stages.__init__, folder / f"{mode}.pickle"

    def sharing(stages, world, work, progress):
        work.mkdir(parents=True, exist_ok=True)
        begin(stages, world, folder / "stages", progress)

    for each in (mode, "stages"):
        (folder / each).mkdir(parents=True, exist_ok=True)
    with only_one(folder / "lock", 3600), patch.object(Stages, "__init__", sharing):
        if not built.is_file():
            game = trimwick.new_game(folder / mode / "friday", seed=SEED, mode=mode, size=MINIATURE)
            built.write_bytes(pickle.dumps(game))
    return pickle.loads(built.read_bytes())
