"""A comma that cuts a secret in two, or joins two in one, would leave it unprotected."""

from pathlib import Path

import pytest

import trimwick


def secret(text):
    Path("trimwick.yaml").write_text(f"judge: rules\nsecrets:\n  plan:\n    {text}\n", encoding="utf-8")
    return trimwick.load_project(".").settings.secrets["plan"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("terms: [$1,299]", "a comma starts a new item"),
        ("terms: [Quillon, 1,299,000 euros]", "items 2 and 3"),
        ("terms: [12,5 %]", "a comma starts a new item"),
        ("terms: [March 3, 2027]", "a comma starts a new item"),
        ("terms: [Quillon, Inc.]", "a comma starts a new item"),
        ("facts: [In Book 7, Quillon dies.]", "cut a sentence"),
        ("facts: [It costs $1,299.]", "a comma starts a new item"),
        ("{terms: [Quillon], hints: [The ending is sad, but fair]}", "cut a sentence"),
        ('terms: "Quillon, Mara"', "one term, with the comma in it"),
        ("terms:\n      - Quillon, Mara", "one term, with the comma in it"),
        ("terms: Quillon,Mara", "one term, with the comma in it"),
        ("terms: Quillon; Mara", "one term, with the ';' in it"),
        ("terms: Quillon、Mara", "one term, with the comma in it"),
        ("terms: |\n      Quillon\n      Mara", "read as one term"),
        ("terms:\n      Quillon\n      Mara", "these lines are read as one term"),
        ("{terms: Quillon, Mara}", "a comma ends the value"),
    ],
)
def test_the_message_names_the_cause_and_not_the_secret(text, cause):
    with pytest.raises(trimwick.TrimwickError) as raised:
        secret(text)
    message = str(raised.value)
    assert cause in message
    assert "line 4" in message
    assert not any(word in message for word in ("Quillon", "Mara", "299"))


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ('terms: ["$1,299"]', ("$1,299",)),
        ("terms: $1,299", ("$1,299",)),
        ("terms: March 3, 2027", ("March 3, 2027",)),
        ("terms:\n      - $1,299\n      - 'Quillon, Mara'", ("$1,299", "Quillon, Mara")),
        ('terms: ["Quillon, Mara"]', ("Quillon, Mara",)),
        ("terms: [Quillon, Mara]", ("Quillon", "Mara")),
        ("terms: [Quillon,Mara]", ("Quillon", "Mara")),
        ("terms: [ZX-4471, 299]", ("ZX-4471", "299")),
        ("terms: [4471,9902]", ("4471", "9902")),
    ],
)
def test_what_is_clear_is_read(text, terms):
    assert secret(text).terms == terms


def test_whole_statements_need_no_quotes():
    assert len(secret("facts: [Mara dies., Quillon did it.]").facts) == 2
    assert secret("facts: In Book 7, Mara dies.").facts == ("In Book 7, Mara dies.",)
