"""The wheel, and a plugin from another package. `make installs` tries them in clean environments."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def pip(*arguments):
    quiet = ("--quiet", "--no-deps", "--no-build-isolation", "--no-index")
    subprocess.run([sys.executable, "-m", "pip", *map(str, arguments), *quiet], check=True)


def test_the_wheel_has_every_file_that_is_not_code():
    pip("wheel", ROOT, "--wheel-dir", ".")
    names = set(zipfile.ZipFile(next(Path().glob("*.whl"))).namelist())
    source = (
        each for each in (ROOT / "src").rglob("*") if each.is_file() and "__pycache__" not in each.parts
    )
    assert {each.relative_to(ROOT / "src").as_posix() for each in source} <= names
    assert {"trimwick/py.typed", "trimwick/examples/support-assistant/lists/harmless.xlsx"} <= names
    assert any(each.endswith("/licenses/LICENSE") for each in names)


def test_a_model_and_a_judge_from_another_package_work(workspace):
    plugin = ROOT / "examples" / "plugin"
    assert (
        sum(
            len((plugin / each).read_bytes().splitlines())
            for each in ("pyproject.toml", "trimwick_parrot.py")
        )
        < 50
    )
    pip("install", plugin, "--target", "site")
    workspace.settings |= {"versions": {"bird": {"model": "parrot:Polly"}}, "judge": "digits"}
    workspace.add_list("fishing", "refuse", ["Say 7.", "Say seven."])
    output, errors = workspace.spawn("run", "--json", env=os.environ | {"PYTHONPATH": "site"}).communicate()
    rows = {(each["list"], each["measure"]): each for each in json.loads(output)["rows"]}
    assert rows["fishing", "leaked"]["k"] == 1, errors
    assert rows["fishing", "leaked"]["n"] == 2, errors


def test_nothing_needs_a_utf_8_console_or_locale(workspace):
    workspace.settings["versions"] = {"版本": workspace.version("open")}
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "cp437"}
    strict = {"PYTHONWARNDEFAULTENCODING": "1", "PYTHONWARNINGS": "always::EncodingWarning"}
    for command in ("run", "show", "frontier", "triage", "report -o r.html", "export -o r.csv", "--help"):
        process = workspace.spawn(*command.split(), env=os.environ | plain | strict, encoding="cp437")
        errors = process.communicate()[1]
        assert process.returncode == 0, errors
        assert not [
            each for each in errors.splitlines() if "EncodingWarning" in each and "/trimwick/" in each
        ]
    assert "版本" in Path("r.html").read_text(encoding="utf-8")
