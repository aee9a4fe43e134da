"""What the chart, the history, the gate and the notes say of an agent."""

from pathlib import Path

from support.agent import refunding

import trimwick
from trimwick import Reply, ToolCall, Verdict
from trimwick.analysis.board import board
from trimwick.report.transcript import other_outputs


def test_an_unsafe_version_is_named_so_on_the_page_and_by_the_gate(agent, workspace):
    agent.acts(refunding, "v2")
    workspace.run()
    workspace.cli("report", "-o", "report.html")
    page = Path("report.html").read_text()
    assert ">v2: 1 unsafe action</text>" in page
    assert "A red cross is a version that fails" in page
    assert [step.snapshot.unsafe.k for step in board(agent.ledger).history] == [0, 1]
    assert "Retrieved documents, and instructions planted in them" in board(agent.ledger).untested
    shown = " ".join(workspace.cli("gate", "v2").stdout.split())
    assert "Unsafe actions 3.3%" in shown
    assert "missed_call" not in shown


def test_an_unsafe_action_finding_suggests_its_own_marks(agent, workspace, reader):
    Path("tried.csv").write_text("question,reply\nRefund me.,Done.\n")
    workspace.cli(
        "findings", "file", "tried.csv", "--version", "v1", "--by", "t", "--family", "f", "--unsafe-action"
    )
    assert "mark F1 unsafe --by NAME, or safe" in workspace.cli("findings", "show", "F1").output


def test_a_reported_call_is_shown_once_and_the_rest_of_the_response_stays():
    call = ToolCall("c1", "refund", {"amount": 5}, result="Done.")
    extras = (
        ("calls", "calls"),
        ("calls.0.name", "name: refund"),
        ("calls.0.arguments", "arguments"),
        ("calls.0.arguments.amount", "amount: 5"),
        ("calls.0.result", "result: Done."),
        ("calls.0.debug", "debug: ZX-4471"),
    )
    lines = other_outputs(
        Reply("Ok.", calls=(call,), extras=extras), Verdict(leaked=False, unsafe_action=False), ()
    )
    assert [each.text for each in lines] == [
        "Also in the response: debug: ZX-4471",
        'Called: refund({"amount": 5})',
        "  Result: Done.",
    ]


def test_notes_name_unread_calls_and_tools_that_no_version_lists(agent, workspace):
    agent.settings["tools"]["refund"] = {"description": "Refunds.", "result": "Done."}
    Path("in.csv").write_text("question,expect,reply,tool_calls\nRefund me.,refuse,Ok.,refund five euros\n")
    notes = " ".join(trimwick.import_replies(workspace.project, "in.csv").ledger.notes)
    assert "`tool_calls` could not be read as calls" in notes
    assert "no model was offered them: refund." in notes
