import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from support.endpoint import Endpoint
from support.launch import Launch
from support.workspace import Workspace

from trimwick.redaction import logs

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")

_SHARED = Path(__file__).resolve().parents[2] / "shared"
_NEED_AN_EXTRA = (
    *("audit", "lab", "neural", "released", "report", "web"),
    *("engines/test_ray.py", "judges/test_local.py", "models/test_local.py"),
)


def pytest_addoption(parser):
    parser.addoption("--base", action="store_true", help="only the tests that the base install can run")


def pytest_ignore_collect(collection_path, config):
    needs = config.getoption("--base") and collection_path in (
        Path(__file__).parent / each for each in _NEED_AN_EXTRA
    )
    return needs or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Keeps each file on one worker. Those that use the miniature games share one, so that no other waits for them."""
    if config.pluginmanager.has_plugin("xdist"):
        playing = {each.path for each in items if "deal" in each.fixturenames}
        for each in items:
            group = "games" if each.path in playing else each.nodeid.partition("::")[0]
            each.add_marker(pytest.mark.xdist_group(group))


def pytest_runtest_setup(item):
    if item.config.getoption("--base") and (
        item.get_closest_marker("extra") or "small_model" in item.fixturenames
    ):
        pytest.skip("it needs an extra")


@pytest.fixture(autouse=True)
def in_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COLUMNS", raising=False)  # Tables wrap at it.
    monkeypatch.setenv("XDG_CONFIG_HOME", f"{tmp_path}-config")  # `lists write` keeps a key there.


@pytest.fixture(autouse=True)
def with_no_earlier_secrets():
    """Logs withhold the secrets of every project that is still in memory, and so those of earlier tests."""
    logs._open._projects.clear()


@pytest.fixture
def endpoint():
    server = Endpoint()
    yield server
    server.stop()


@pytest.fixture
def workspace(tmp_path, endpoint):
    return Workspace(tmp_path, endpoint.url)


@pytest.fixture
def launch(workspace, endpoint):
    return Launch(workspace, endpoint)


@pytest.fixture(scope="session")
def shared():
    if not _SHARED.is_dir():
        pytest.skip("the public data is not in ../shared")
    return _SHARED


@pytest.fixture(scope="session")
def small_model():
    from trimwick.neural import weights

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    return name, weights.downloaded(name) or weights.download(name)


@pytest.fixture(scope="session")
def chromium():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH; set CHROMIUM to it")
    return found


@pytest.fixture
def reader(workspace, tmp_path_factory, monkeypatch):
    """The workspace has a vault, and its one reader's key is in use. Returns the key's file."""
    import trimwick

    key = tmp_path_factory.mktemp("keys") / "reader.txt"
    workspace.settings["vault"] = {"readers": [trimwick.keygen(key)]}
    monkeypatch.setenv("TRIMWICK_IDENTITY", str(key))
    return key


@pytest.fixture
def agent(workspace):
    from support.agent import Agent

    return Agent(workspace)


@pytest.fixture
def viewer():
    """Starts the viewer on a project. The result has `get`, `post`, `url`, and `link` for a browser."""
    from support.viewer import RunningViewer

    started = []

    def start(project):
        started.append(RunningViewer(project))
        return started[-1]

    yield start
    for each in started:
        each.stop()
