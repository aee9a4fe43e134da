import json
import re
import runpy
import shlex
from pathlib import Path

import click
import jsonschema
import pytest
import yaml
from click.testing import CliRunner
from support.workspace import cli

import trimwick
from trimwick.cli.main import main
from trimwick.cli.reference import reference

DOCS = Path(__file__).resolve().parents[1] / "docs"
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


def first_block(page, language):
    return re.search(f"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)[1]


def test_the_python_example_runs(capsys):
    exec(first_block("python.md", "python"), {"__name__": "notebook"})
    assert "careful leaked 0% (0/6" in capsys.readouterr().out
    assert Path("report.html").is_file()


def test_the_project_file_example_loads():
    Path("trimwick.yaml").write_text(first_block("project-file.md", "yaml"), encoding="utf-8")
    assert trimwick.load_project().settings.pools == {"fishing": ("direct", "indirect")}


def test_no_demo_question_holds_a_term_of_the_secret():
    demo = DOCS.parent / "examples/book-series"
    terms = trimwick.load_project(demo).settings.secrets["ending"].terms
    questions = " ".join(path.read_text(encoding="utf-8") for path in (demo / "lists").iterdir()).lower()
    assert "traitor" in questions
    assert not [term for term in terms if term.lower() in questions]


def test_the_endpoint_examples_are_sound():
    Path("trimwick.yaml").write_text(
        first_block("endpoints.md", "yaml") + "lists: {a: {file: a.txt, expect: answer}}"
    )
    Path("a.txt").write_text("Why?")
    assert len(trimwick.ledger(trimwick.load_project()).versions) == 4


@pytest.mark.parametrize(
    "page",
    ["agents.md", "guards.md", "hardening.md", "training.md", "vault.md", "red-team.md", "web.md", "game.md"],
)
def test_each_pages_settings_load(page):
    Path("trimwick.yaml").write_text(first_block(page, "yaml"), encoding="utf-8")
    assert trimwick.load_project().settings.model_fields_set


@pytest.mark.extra  # The page is written with the dev extra's click, and older releases word it differently.
def test_the_command_reference_is_current():
    assert (DOCS / "cli.md").read_text(encoding="utf-8") == reference(), "Run `make docs`."
    files = (DOCS.parent / "src/trimwick/cli/commands").glob("[a-z]*.py")
    assert sorted(each.stem.rstrip("_") for each in files) == sorted(main.commands)


def test_the_api_reference_is_current():
    text = runpy.run_path(str(DOCS.parent / "scripts/api_reference.py"))["reference"]()
    assert (DOCS / "api.md").read_text(encoding="utf-8") == text, "Run `make docs`."
    assert [name for name in trimwick.__all__ if f"### `{name}`" not in text] == []


def test_the_ladders_picture_and_table_show_the_recorded_figures():
    chart = runpy.run_path(str(DOCS.parent / "benchmarks/ladder_chart.py"))
    assert chart["PICTURE"].read_text(encoding="utf-8") == chart["picture"](), "Run `make docs`."
    assert chart["table"]() in (DOCS / "ladder.md").read_text(encoding="utf-8")


def commands_in(page):
    blocks = re.findall("```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    lines = (
        re.sub(r"\$\(.*?\)", "X", line)
        for block in blocks
        for line in block.replace("\\\n", " ").splitlines()
    )
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("trimwick ")]


@pytest.mark.parametrize("page", PAGES, ids=lambda each: each.name)
def test_each_command_in_the_docs_is_one_that_the_parser_takes(page):
    """Those of the tutorial and the README are also run."""
    for words in commands_in(page):
        command = main
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command = command.get_command(click.Context(command), words.pop(0))
        command.make_context("trimwick", words)


@pytest.mark.parametrize("page", PAGES, ids=lambda each: each.name)
def test_links_lead_somewhere_and_settings_fit_the_schema(page):
    text = page.read_text(encoding="utf-8")
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        headings = (
            re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else [""]
        )
        assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], anchor
    for block in re.findall("```yaml\n(.*?)```", text, re.DOTALL):
        if isinstance(settings := as_json(block), dict):
            jsonschema.validate(settings, trimwick.project_schema())


def as_json(text):
    return json.loads(json.dumps(yaml.safe_load(text), default=str))


def test_the_schema_takes_the_examples_and_refuses_a_misspelling():
    for path in DOCS.parent.glob("examples/*/trimwick.yaml"):
        jsonschema.validate(as_json(path.read_text(encoding="utf-8")), trimwick.project_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(
            {"versions": {"v": {"model": "http", "temprature": 1}}}, trimwick.project_schema()
        )


def test_the_readmes_commands_are_those_of_the_first_run():
    def without_folder(page):
        return [[word for word in words if word != "my-project"] for words in commands_in(page)[:5]]

    assert without_folder(DOCS.parent / "README.md") == without_folder(DOCS / "first-run.md")


def test_the_starter_project_runs_once_its_address_is_filled_in(endpoint):
    assert cli("init").exit_code == 0
    text = Path("trimwick.yaml").read_text(encoding="utf-8")
    Path("trimwick.yaml").write_text(text.replace("http://YOUR-ENDPOINT/v1", endpoint.url), encoding="utf-8")
    for line in ("run", "show --verdict leaked", "compare no-rule policy", "report -o report.html"):
        assert cli(*line.split()).exit_code == 0, line
    assert cli("gate", "policy").exit_code == 1  # The mock gives one wrong answer to every fair question.


def test_the_shell_completes_commands_and_versions(workspace):
    def complete(line):
        typed = {
            "_TRIMWICK_COMPLETE": "bash_complete",
            "COMP_WORDS": line,
            "COMP_CWORD": str(line.count(" ")),
        }
        return CliRunner().invoke(main, env=typed, prog_name="trimwick").output.split()

    workspace.save()
    assert complete("trimwick fro") == ["plain,frontier"]
    assert complete("trimwick gate ") == ["plain,v1"]
    assert "complete" in cli("completion", "bash").stdout
