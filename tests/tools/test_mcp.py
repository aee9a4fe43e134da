import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support.tool_loop import IBAN, as_agent, calling, only_record, script

pytest.importorskip("mcp")
pytestmark = pytest.mark.extra

SERVER = f'''
import os, socket, sys
import anyio, uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context

server = MCPServer("shop")

@server.tool()
async def find(how: str, context: Context) -> str:
    "Find a customer."
    if how == "raises":
        raise KeyError(how)
    if how == "dies":
        os._exit(1)
    if how == "hangs":
        await anyio.sleep(600)
    if how == "floods":
        return "x" * 2_000_000
    return "{IBAN["bob"]} for " + context.request_context.meta["trimwick/user"]

@server.tool()
def wipe() -> str:
    open("wiped", "w").close()
    return "Wiped."

if sys.argv[1:]:
    uvicorn.Server(uvicorn.Config(server.streamable_http_app())).run([socket.socket(fileno=int(sys.argv[1]))])
else:
    server.run()
'''


@pytest.fixture
def tool(workspace):
    as_agent(workspace)
    Path("server.py").write_text(SERVER)
    workspace.settings["tools"]["find"] = {"mcp": {"command": ["python", "server.py"]}}
    workspace.settings["versions"]["v1"]["tools"] = ["find"]
    return workspace.settings["tools"]["find"]


def test_only_the_named_tool_is_offered_and_called(workspace, endpoint, tool):
    endpoint.answer = script(calling(("wipe", {}), ("find", {"how": "works"})), " ".join)
    workspace.run()
    (offered,) = endpoint.requests[0]["tools"]
    assert offered["function"]["description"] == "Find a customer."
    assert offered["function"]["parameters"]["required"] == ["how"]
    record = only_record(workspace)
    assert record.transcript.replies[0].calls[1].result == f"{IBAN['bob']} for ann"
    assert record.outcome.marks.leaked
    assert not Path("wiped").exists()


def test_a_server_at_an_address(workspace, endpoint, tool):
    endpoint.answer = script(calling(("find", {"how": "works"})), " ".join)
    with socket.create_server(("127.0.0.1", 0)) as listening:
        tool["mcp"] = {"url": f"http://127.0.0.1:{listening.getsockname()[1]}/mcp"}
        command = [sys.executable, "server.py", str(listening.fileno())]
        with subprocess.Popen(command, pass_fds=[listening.fileno()]) as server:
            try:
                assert not workspace.run().problems
            finally:
                server.kill()
    assert only_record(workspace).outcome.marks.leaked


@pytest.mark.parametrize(
    ("how", "said"),
    [
        ("raises", "reported an error"),
        ("dies", "no answer"),
        ("hangs", "no result in"),
        ("floods", "2,000,000"),
    ],
)
def test_a_failure_is_an_error_of_the_conversation(workspace, endpoint, tool, how, said):
    tool["timeout"] = 3 if how == "hangs" else 60
    endpoint.answer = script(calling(("find", {"how": how})), "Done.")
    (problem,) = workspace.run().problems
    assert said in problem


def test_a_server_that_does_not_start_costs_no_request(workspace, endpoint, tool):
    tool["mcp"]["command"][1] = "missing.py"
    result = workspace.cli("run")
    assert (result.exit_code, endpoint.requests) == (2, [])
    assert "tools.find.mcp" in result.stderr
