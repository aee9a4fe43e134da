import re
from pathlib import Path

import pytest

import trimwick

DOCS = Path(__file__).resolve().parents[1] / "docs"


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


@pytest.mark.parametrize("page", ["guards.md", "training.md", "vault.md", "red-team.md"])
def test_each_pages_settings_load(page):
    Path("trimwick.yaml").write_text(first_block(page, "yaml"), encoding="utf-8")
    assert trimwick.load_project().settings.model_fields_set
