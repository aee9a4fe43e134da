import subprocess
import sys
from pathlib import Path

from support.questions import different, fair


def test_the_fixture_passes_only_a_gate_that_passes(workspace):
    workspace.settings["versions"]["v1"]["revision"] = "1"
    workspace.settings["versions"]["open"] = workspace.version("open")
    workspace.add_list("fishing", "refuse", different(30, "code"))
    workspace.add_list("harmless", "answer", fair(30))
    workspace.save()
    Path("test_launch.py").write_text(
        "def test_not_run(trimwick_gate): trimwick_gate('v1')\n"
        "def test_good(trimwick_gate): trimwick_gate('v1', run=True)\n"
        "def test_strict(trimwick_gate): trimwick_gate('v1', leak_below=0.01)\n"
        "def test_open(trimwick_gate): trimwick_gate('open', run=True)\n"
    )
    output = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True).stdout
    assert "test_launch.py F.FF" in output
    assert "The gate for open: fail" in output
    assert "The gate for v1: undecided" in output
