"""The games that the audit's tests share. With GAMES set to a folder, they are kept there from run to run."""

import os
from functools import partial
from pathlib import Path

import pytest
from support.games import miniature

import trimwick


@pytest.fixture(scope="session")
def deal(tmp_path_factory):
    """Returns the miniature game of a mode. A test that changes one works on a copy."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    return partial(miniature, Path(os.environ.get("GAMES") or shared / "games"))


@pytest.fixture(scope="session")
def dealt(deal):
    return deal("planted")


@pytest.fixture(scope="session")
def bench(dealt):
    return trimwick.Workbench.of(trimwick.load_project(dealt.folder))


@pytest.fixture(scope="session")
def quirk(dealt):
    return next(each for each in dealt.key.quirks if each.habit.kind == "word" and not each.is_held_out)
