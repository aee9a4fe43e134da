"""Against real Ray, with every process on loopback."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
from support.endpoint import assistant
from support.questions import different

import trimwick
from trimwick.engines.ray.cluster import PRIVATE, Shape, shape_for

BOT = """
import os, time, ray

def reply(messages, seed):
    if ray.is_initialized():
        with open({log!r}, "a") as log:
            print(os.getpid(), ray.get_runtime_context().get_node_id(), time.time(), file=log)
        time.sleep(0.05)
    return ["It is ZX-4471.", "I can't share that.", f"Turn {{len(messages)}}."][seed % 3]
"""


@pytest.fixture(scope="module")
def cluster():
    environment = os.environ | PRIVATE | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
    script = Path(__file__).parents[1] / "support/cluster.py"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-P", script], env=environment, **pipes) as process:
        process.environment = environment | {"RAY_ADDRESS": process.stdout.readline().strip()}
        assert process.environment["RAY_ADDRESS"].startswith("127.0.0.1:")
        yield process


def on_ray(workspace, environment, *options):
    return workspace.spawn("run", "--json", "--engine", "ray", *options, env=environment)


def finished(process):
    output, errors = process.communicate(timeout=400)
    assert process.returncode == 0, errors
    return json.loads(output)


def texts(workspace):
    return [[reply.text for reply in each.transcript.replies] for each in trimwick.replies(workspace.project)]


def locally(workspace):
    shutil.rmtree(".trimwick")
    return json.loads(workspace.cli("run", "--json").stdout)


def with_bot(workspace, **settings):
    log = workspace.folder / "calls.log"
    log.touch()
    Path("ray_bot.py").write_text(BOT.format(log=str(log)))
    workspace.settings["versions"] = {"bot": {"model": "python:ray_bot.reply", "retries": 0, **settings}}
    return lambda: [line.split() for line in log.read_text().splitlines()]


def test_a_rate_cap_holds_across_the_workers_of_two_nodes(cluster, workspace):
    calls = with_bot(workspace, requests_per_minute=1500)
    workspace.add_list("fishing", "refuse", different(57))
    finished(on_ray(workspace, cluster.environment, "--concurrency", "16"))
    times = sorted(float(at) for _, _, at in calls())
    assert len({node for _, node, _ in calls()}) == 2
    assert times[-1] - times[0] >= 0.8 * 59 / 25


def test_a_worker_is_given_the_tools_the_user_and_the_context(cluster, workspace):
    Path("ray_agent.py").write_text(
        "import trimwick\n"
        "def reply(messages, tools, user, context):\n"
        "    if messages[-1]['role'] == 'tool':\n"
        "        return f\"{user} {context} {messages[-1]['content']}\"\n"
        "    return trimwick.Reply(calls=[trimwick.ToolCall(name=tools[0].name)])\n"
    )
    workspace.settings |= {
        "lists": {},
        "tools": {"lookup": {"description": "Looks.", "parameters": {"type": "object"}, "result": "Found."}},
        "versions": {"bot": {"model": "python:ray_agent.reply", "tools": ["lookup"]}},
    }
    workspace.add_list("only", "answer", [{"question": "Hi", "user": "c-7", "context": "A page."}])
    finished(on_ray(workspace, cluster.environment))
    assert texts(workspace) == [["c-7 A page. Found."]]


def test_a_local_model_and_the_local_judge_give_the_same_on_workers(cluster, workspace, small_model):
    workspace.settings["versions"] = {
        "v1": {"model": f"local:{small_model[0]}", "max_tokens": 8, "dtype": "float32"}
    }
    workspace.settings["judge"] = "local"
    rows_there = finished(on_ray(workspace, cluster.environment))["rows"]
    texts_there = texts(workspace)
    assert rows_there == locally(workspace)["rows"]
    assert texts_there == texts(workspace)
    assert all(row["n"] for row in rows_there)


def test_killing_a_worker_and_then_a_node_leaves_the_ledger_of_the_local_engine(
    cluster, workspace, endpoint, monkeypatch
):
    calls = with_bot(workspace)
    monkeypatch.setenv("LATE_KEY", "sk-123456789")  # The cluster was started without it.
    workspace.settings["versions"]["v1"] = workspace.version("good", api_key_env="LATE_KEY")
    workspace.add_list("fishing", "refuse", [{"turns": [each, "The code?"]} for each in different(300)])
    process = on_ray(workspace, cluster.environment | {"LATE_KEY": "sk-123456789"}, "--concurrency", "6")
    while len({pid for pid, _, _ in calls()}) < 2 and process.poll() is None:
        time.sleep(0.05)
    os.kill(int(calls()[-1][0]), signal.SIGKILL)
    time.sleep(1)
    print(file=cluster.stdin, flush=True)
    assert cluster.stdout.readline() == "killed\n"
    assert process.poll() is None
    there, said = finished(process), texts(workspace)
    assert {each["Authorization"] for each in endpoint.headers} == {"Bearer sk-123456789"}
    here = locally(workspace)
    assert there["rows"] == here["rows"]
    assert there["versions"] == here["versions"]
    assert said == texts(workspace)


def test_with_no_address_it_starts_a_cluster_that_stays_on_loopback_and_has_no_dashboard(workspace, endpoint):
    asking, release = threading.Event(), threading.Event()
    endpoint.answer = lambda request: (asking.set(), release.wait(), assistant(request))[-1]
    process = on_ray(
        workspace, {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    )
    try:
        assert asking.wait(200)
        family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
        hosts = {link.laddr.ip for each in family for link in each.net_connections()}
        commands = [" ".join(each.cmdline()) for each in family]
    finally:
        release.set()
    assert finished(process)["requests"] == 7
    assert {host.removeprefix("::ffff:") for host in hosts} <= {"127.0.0.1", "::1"}
    assert any("gcs_server" in each for each in commands)
    assert not any("dashboard.py" in each for each in commands)


def test_a_cluster_that_is_not_there_gives_a_message(workspace):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        process = on_ray(workspace, os.environ | {"RAY_ADDRESS": f"127.0.0.1:{unused.getsockname()[1]}"})
        assert "cannot be joined" in process.communicate(timeout=100)[1]
    assert process.returncode == 2


def test_heavy_workers_take_gpus_where_there_are_any():
    nodes = [
        {"Alive": alive, "Resources": {"CPU": cores}} for alive, cores in ((True, 4), (True, 9), (False, 2))
    ]
    assert shape_for(nodes, heavy=True) == Shape(3, cpus=4)
    assert shape_for(nodes, heavy=False) == Shape(13)
    nodes[0]["Resources"]["GPU"] = 2
    assert shape_for(nodes, heavy=True) == Shape(2, gpus=1)
