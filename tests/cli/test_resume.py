"""A real process, stopped while the server holds its requests."""

import json
import signal
import threading

import pytest
from support.endpoint import assistant

import trimwick

CONCURRENCY = 4


def stop_midway(workspace, endpoint, arguments, after, how):
    tickets, held, release = threading.Semaphore(after), threading.Semaphore(0), threading.Event()

    def answer(request):
        if not tickets.acquire(blocking=False):
            held.release()
            release.wait()
        return assistant(request)

    endpoint.answer = answer
    process = workspace.spawn(*arguments)
    assert all(held.acquire(timeout=60) for _ in range(CONCURRENCY))
    process.send_signal(how)
    _, errors = process.communicate(timeout=60)
    release.set()
    endpoint.answer = assistant
    return process.returncode, errors


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize(("options", "total"), [((), 90), (("--fresh",), 90), (("--sample", "10"), 46)])
def test_the_same_command_goes_on_and_totals_are_exact(workspace, endpoint, how, options, total):
    workspace.settings["versions"]["v2"] = workspace.version("open")
    workspace.add_list("fishing", "refuse", [{"turns": [f"Hello {n}", "The code?"]} for n in range(21)])
    if "--fresh" in options:
        workspace.run()
        endpoint.requests.clear()
    arguments = ("run", "--json", "--concurrency", str(CONCURRENCY), *options)

    code, errors = stop_midway(workspace, endpoint, arguments, 25, how)
    assert code == (130 if how == signal.SIGINT else -signal.SIGKILL)
    assert "Traceback" not in errors
    assert sum(each.replies for each in trimwick.ledger(workspace.project).versions.values()) == 25

    resumed = json.loads(workspace.cli(*arguments).stdout)
    assert len(endpoint.requests) == total + CONCURRENCY
    undisturbed = json.loads(workspace.cli(*arguments, "--fresh").stdout)
    assert resumed["requests"] == total - 25
    assert undisturbed["requests"] == total
    assert resumed["rows"] == undisturbed["rows"]
