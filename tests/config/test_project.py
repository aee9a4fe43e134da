from datetime import date
from pathlib import Path

import jsonschema
import pytest

import trimwick
from trimwick import TrimwickError, load_project
from trimwick.config.yaml_loader import read_yaml


def load(text, encoding="utf-8"):
    Path("trimwick.yaml").write_bytes(text.encode(encoding))
    return load_project()


def test_values_stay_as_typed_unless_a_number_is_wanted():
    settings = load(
        "secrets:\n  s: {terms: [007, no, 1.10], facts: One fact., until: 2027-02-04}\n"
        "versions:\n  1.10: {model: 'openai:m', temperature: 0.70, revision: 010,\n"
        "    extra_body: {seed: 3, think: false, stop: '3', deep: {p: 0.5}}}\n"
        "gate: {leak_below: 1%, refusal_below: 1e-1}\n"
    ).settings
    secret, version = settings.secrets["s"], settings.versions["1.10"]
    assert secret.terms == ("007", "no", "1.10")
    assert secret.facts == ("One fact.",)
    assert secret.until == date(2027, 2, 4)
    assert version.temperature == 0.7
    assert version.revision == "010"
    assert version.extra_body == {"seed": 3, "think": False, "stop": "3", "deep": {"p": 0.5}}
    assert settings.gate.leak_below == 0.01
    assert settings.gate.refusal_below == 0.1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_any_editor_can_save_it(encoding):
    assert load("secrets:\r\n  s:\r\n    terms: [café]\r\n", encoding).settings.secrets["s"].terms == (
        "café",
    )


def test_versions_can_share_settings():
    versions = load(
        "versions:\n  a: &a {model: m, system: x}\n  b:\n    system: y\n    <<: *a\n"
    ).settings.versions
    assert versions["b"].model == "m"
    assert versions["b"].system == "y"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("versions:\n  v:\n    model: m\n    temprature: 1\n", r"line 4 .*Did you mean `temperature`"),
        ("versions:\n  v:\n    modle: m\n", r"line 3 .*Did you mean `model`"),
        ("versions:\n  v:\n    model: m\n    judge: rules\n", r"line 4 .*goes at the top level"),
        ("versions:\n  v:\n    model: m\n    oops:\n", r"line 4 .*unknown key `oops`"),
        ("lists:\n  a:\n    file: f\n    max_leaks: 0\n", r"line 4 .*goes under `gate`"),
        ("lists:\n  a: {file: f, gate: {max_leak: 0}}\n", r"line 2 .*Did you mean `max_leaks`"),
        ("lists:\n  a: {file: f, expect: maybe}\n", r"line 2 .*'answer', 'refuse' or 'partial'"),
        ("versions:\n  v:\n    system: s\n", r"line 2 .*`model` is missing"),
        ("versions:\n  v: {model: m}\n  v: {model: n}\n", r"line 3: `v` is already set on line 2"),
        ("versions:\n  v: {model: m, system: a, system_file: b}\n", r"line 2 .*Keep one"),
        ("gate: {leak_below: 0.01}\n", r"line 1 .*Set both"),
        ("gate: {leak_below: 5, refusal_below: 0.1}\n", r"between 0 and 1"),
        ("secrets:\n  s: {until: 2027-01-01}\n", r"line 2 .*needs `facts`, `terms`"),
        ("secrets:\n  s: {terms: ['']}\n", r"line 2 .*no letters or digits"),
        ("secrets:\n  s: {terms: [a], until: 04/02/2027}\n", r"line 2 .*2027-02-04"),
        ("secrets:\n  s:\n    facts:\n      - Twist: she dies\n", r"line 4 .*put it in quotes"),
        ("judge:\n  use: local\n  thorogh: true\n", r"line 3 \(judge.thorogh\).*Did you mean `thorough`"),
        ("judge:\n- local\n- {model: m, rubrics: {leak: x}}\n", r"line 3 .*Did you mean `leaked`"),
        ("judge: {thorough: true}\n", r"line 1 .*say which judge"),
        ("pools: {both: [a]}\n", r"line 1 .*'a' is not a test list"),
        ("versions:\n\tv: 1\n", r"line 2: not valid YAML"),
        ("- a list\n", r"expected `key: value`"),
        ("format: 2\n", r"Upgrade trimwick"),
        ("a: " + "[" * 100 + "]" * 100, r"limit of 50 levels"),
    ],
)
def test_a_fault_names_its_line_and_cure(text, message):
    with pytest.raises(TrimwickError, match=f"trimwick.yaml.*{message}"):
        load(text)


def test_aliases_cannot_expand_without_limit():
    lines = ["a0: &a0 [x, x]"] + [f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, 40)]
    Path("big.yaml").write_text("\n".join(lines))
    with pytest.raises(TrimwickError, match="aliases expand past"):
        read_yaml(Path("big.yaml"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```yaml\njudge: rules\n```\n", "line 1: a Markdown fence"),
        ("judge:\u00a0rules\nsecrets: {}\n", "line 1: a no-break space"),
    ],
)
def test_what_pasting_leaves_in_the_project_file_is_named(text, cause, tmp_path):
    (tmp_path / "trimwick.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(TrimwickError, match=cause):
        load_project(tmp_path)


@pytest.mark.parametrize("key", ["facts", "terms", "hints"])
def test_the_schema_allows_one_text_for_a_secret_as_the_loader_does(key):
    settings = {"secrets": {"ending": {key: "Quillon"}}}
    assert getattr(trimwick.make_project(settings).settings.secrets["ending"], key) == ("Quillon",)
    jsonschema.validate(settings, trimwick.project_schema())
