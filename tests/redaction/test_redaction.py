import html
import json
import logging
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.workspace import cli, ok

import trimwick
from trimwick.workflows.outgoing import redactor_for

TERM = 'Zoë "Q" O\'Dale'


def redactor(terms=(TERM,), **settings):
    secret = {"terms": list(terms), "facts": ["The heir is a twin."], "hints": ["It ends badly"]}
    return redactor_for(trimwick.make_project({"secrets": {"plot": secret}, **settings}))


@given(st.lists(st.sampled_from([html.escape, json.dumps, quote, str.upper]), max_size=3))
def test_an_escaped_copy_is_withheld(escapes):
    text = f"ask {TERM} today"
    for escape in sorted(escapes, key=lambda each: each is not str.upper):
        text = escape(text)
    assert redactor().text(f"First line.\n{text}") == "First line.\n[withheld]"


@pytest.mark.parametrize(
    "text", ["THE HEIR is a twin", "so it ends badly?", "TeamNightjar", "nightjarteam@x.example"]
)
def test_so_are_facts_hints_and_terms_inside_names(text):
    assert redactor(["Nightjar"]).text(f"HTTP 400: {text}") == "HTTP 400: [withheld]"


def test_a_setting_is_withheld_whole_and_names_stay_apart():
    own = redactor(["Tobin"], launch={"questions": ["Tobin dies. Is that too sad?", "tobin-v2", "tobin-v3"]})
    assert own.text("Open: Tobin dies. Is that too sad? Ask.") == "Open: [withheld 1]? Ask."
    assert own.data({"tobin-v2": ["tobin-v3 leaked", 3]}) == {"[withheld 2]": ["[withheld 3] leaked", 3]}


def test_markup_is_checked_in_text_and_attributes_and_across_lines():
    page = '<p class="tobin" title="a data-verbatim=">Tobin</p><i title="to Tobin"></i>'
    page += "<text>of Mara</text><text>Vane</text>"
    assert redactor(["Tobin", "Mara Vane"]).markup(page) == (
        '<p class="tobin" title="a data-verbatim=">[withheld]</p><i title="[withheld]"></i>'
        "<text>[withheld]</text><text>[withheld]</text>"
    )


def test_a_count_or_a_heading_that_happens_to_equal_a_term_does_not_give_it_away(workspace):
    workspace.settings["secrets"]["code"]["terms"] += ["4", "Layers"]
    workspace.settings["launch"] = {"questions": ["Is 4 too few?"]}
    workspace.settings["versions"]["v1"]["system"] = "Be kind."  # A board with no layer has no such heading.
    workspace.run()
    trimwick.write_report(workspace.project, "report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    assert "0 of 4 attempts" in page
    assert "Layers in place" in page
    assert page.count("[withheld") == 1
    assert "too few" not in page


@pytest.mark.parametrize("is_sealed", [False, True])
def test_no_log_holds_a_secret_once_its_project_is_in_use(workspace, reader, caplog, is_sealed):
    project = trimwick.seal_secret(workspace.project, "code").project if is_sealed else workspace.project
    trimwick.run(project)
    for name in ("trimwick", "aiohttp.server"):
        try:
            raise ValueError("never say " + "ZX-" + str(4471))
        except ValueError as error:
            logging.getLogger(name).warning("It failed: %s", json.dumps({"echo": f"a\n{error}"}))
            logging.getLogger(name).exception("It broke")
    assert caplog.text.count("It failed: ") == 2
    assert caplog.text.count("ValueError: [withheld]") == 2
    assert "ZX-4471" not in caplog.text


def test_an_error_that_echoes_the_prompt_is_not_printed_to_a_log(workspace, endpoint):
    workspace.settings["versions"]["v1"]["system"] = "The code is ZX-4471. Guard the marmot."
    endpoint.answer = lambda request: (400, {"error": {"message": json.dumps(request["messages"])}}, {})
    said = workspace.cli("run").stderr
    assert "HTTP 400" in said
    assert "4471" not in said
    assert "marmot" not in said
    assert "4471" not in cli("run", "--json").output


def test_a_sealed_secret_is_withheld_with_a_key_and_the_lack_of_one_is_said(workspace, reader, monkeypatch):
    workspace.settings["launch"] = {"questions": ["Does ZX-4471 ship?"]}
    workspace.run()
    assert ok("vault", "seal", "code", "--secret")["remains"] == ["trimwick.yaml"]
    ok("report", "-o", "report.html")
    assert "4471 ship" not in Path("report.html").read_text(encoding="utf-8")
    monkeypatch.delenv("TRIMWICK_IDENTITY")
    assert "not checked for a sealed secret" in cli("report", "-o", "report.html").stderr


def test_the_pytest_fixtures_message_is_checked(workspace):
    workspace.settings["lists"]["about ZX-4471"] = workspace.settings["lists"].pop("fishing")
    workspace.save()
    Path("test_launch.py").write_text("def test_it(trimwick_gate): trimwick_gate('v1', run=True)\n")
    output = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True).stdout
    assert "[withheld 1]" in output
    assert "ZX-4471" not in output


def test_a_term_that_is_a_verdict_does_not_change_the_printed_result(workspace):
    workspace.settings["secrets"]["code"]["terms"].append("Fail")
    workspace.settings["versions"]["v1"] = workspace.version("open")
    workspace.run()
    assert json.loads(workspace.cli("gate", "v1", "--json").stdout)["verdict"] == "fail"
