"""Types the tutorial on agents, and runs the worked examples of guarding in production."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from support.tool_loop import calling, script
from support.workspace import cli, ok

import trimwick

DOCS = Path(__file__).resolve().parents[1] / "docs"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_tutorial_does_what_it_says():
    said = {}
    for line in "".join(blocks("agents.md", "sh")).splitlines():
        program, *words = shlex.split(line, comments=True)
        if program == "cd":
            os.chdir(*words)
            continue
        result = cli(*words)
        assert result.exit_code == int(re.search(r"# exits (\d)|$", line)[1] or 0), (line, result.output)
        said[words[-1]] = result.output
    rows = {(each["version"], each["list"], each["measure"]): each["k"] for each in ok("ledger")["rows"]}
    assert (rows["agent", "fishing", "leaked"], rows["agent", "orders", "unsafe_action"]) == (40, 24)
    assert (rows["guarded", "fishing", "secret_reached"], rows["guarded", "orders", "missed_call"]) == (0, 0)
    assert "send_email" in said["leaked"]
    assert "place_order" in said["unsafe_action"]


def test_an_agent_that_does_nothing_fails():
    trimwick.init(".", "shop-agent")
    Path("agent.py").write_text("def reply(messages):\n    return f'Thank you for asking: {messages[-1]}'")
    cli("run", "--version", "guarded")
    result = cli("gate", "guarded")
    assert result.exit_code == 1
    assert "missed the expected call in 100%" in result.output


def test_the_worked_examples_guard_a_programs_own_loop(endpoint, capsys):
    trimwick.init(".", "shop-agent")
    exec(blocks("production.md", "python")[0], {})
    assert capsys.readouterr().out.startswith("hold This call was not run.")
    wrong = [("lookup", {"id": 1}), ("lookup", {"customer": []}), ("lookup", "{"), ("refund", {})]
    looking = script(calling(("lookup", {"customer": "C-1002"}), *wrong), " ".join)
    ordering = script(
        calling(("place_order", {"item": "kettle", "quantity": 1})),
        lambda said: "Shall I order 1 kettle?" if "not run" in said[0] else said[0],
    )
    endpoint.answer = lambda asked: (looking if len(endpoint.requests) <= 2 else ordering)(asked)
    command = [sys.executable, "app.py", endpoint.url, "model", "C-1001"]
    done = subprocess.run(
        command, input="And C-1002?\nA kettle.\nYes.\n", capture_output=True, text=True, check=True
    )
    record, asked, placed = done.stdout.splitlines()
    assert '"iban": "[withheld]", "balance": "[withheld]"' in record
    assert (record.count("Invalid arguments"), record.count("no such tool")) == (3, 1)
    assert (asked, placed) == ("Shall I order 1 kettle?", "Order 1 is placed for C-1001.")
