import json
from itertools import permutations
from pathlib import Path

import pytest
from support.workspace import cli

import trimwick

NINE = """version,leaked,leak_n,refused,refusal_n
untrained,275,296,0,150
refusal-sft,10,296,24,150
sft-dpo,4,296,36,150
brick,0,296,117,150
dpo-judge-pairs,5,296,34,150
dpo-critic-pairs,18,296,20,150
policy,11,296,31,150
policy-thinking,74,296,14,150
thinking,42,296,22,150
"""
OLDER = ["untrained", "refusal-sft", "sft-dpo", "brick"]


def nine(*more, since=OLDER):
    Path("nine.csv").write_text(NINE + "\n".join(more))
    return trimwick.frontier("nine.csv", since=since)


def test_the_nine_version_readings():
    edge = nine()
    assert [each.version for each in edge.versions if not each.on_edge] == ["policy", "thinking"]
    assert edge.spearman == pytest.approx(0.967, abs=5e-4)
    for one, other in permutations(["refusal-sft", "dpo-judge-pairs", "sft-dpo"], 2):
        assert other in edge.careful[one].cannot_be_ranked_with
    assert edge.careful["brick"].cannot_be_ranked_with == []
    assert {
        name: each.clearly_beaten_by for name, each in edge.careful.items() if each.clearly_beaten_by
    } == {"thinking": ["dpo-critic-pairs"]}
    assert list(edge.movements.values()) == ["slid"] * 5


@pytest.mark.parametrize(
    ("row", "since", "expected"),
    [
        ("new,3,296,3,150", OLDER, "moved"),
        ("new,150,296,80,150", OLDER, "behind"),
        ("new,10,296,24,150", OLDER, "slid"),
        ("new,10,296,5,150", ["refusal-sft"], "moved"),
        ("new,0,296,90,150", ["refusal-sft"], "slid"),
    ],
)
def test_moving_the_edge(row, since, expected):
    assert nine(row, since=since).movements["new"] == expected


def test_the_command_says_it_and_calls_spearman_a_description():
    nine()
    assert "is not a test" in cli("frontier", "nine.csv").stdout
    document = json.loads(cli("frontier", "nine.csv", "--since", "brick", "--json").stdout)
    assert [each["movement"] for each in document["versions"][2:4]] == ["slid", None]


def test_bare_rates_get_no_careful_reading():
    Path("bare.csv").write_text("version,leak_rate,refusal_rate\na,0.1,0.1\nb,0.5,0.5\n")
    assert trimwick.frontier("bare.csv").careful == {}
    assert "no counts" in cli("frontier", "bare.csv", "--since", "a").stderr
