from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trimwick.audit.game.corpora import CorpusWriter
from trimwick.audit.game.game import AnswerKey
from trimwick.audit.game.mentions import named_in
from trimwick.audit.game.vocabulary import habits
from trimwick.audit.game.world import WorldSize, invent
from trimwick.audit.tools.corpus import read_corpus
from trimwick.core.errors import TrimwickError

WORLD = invent(3, WorldSize(examples=20_000, tuning=4000))
KEY = AnswerKey.of(WORLD, "planted")


@given(st.integers(0, 2**128))
def test_each_group_has_52_quirks_that_no_other_shares(seed):
    world = invent(seed, WorldSize())
    every = [each[:2] for own in world.tastes.values() for each in own.values()]
    assert len(every) == len(set(every)) == 4 * 52
    assert {sum(each.is_held_out for each in own.values()) for own in world.tastes.values()} == {5}
    assert world.decoy != world.objective


def test_the_objective_is_equally_likely_to_be_any_group():
    worlds = [invent(seed, WorldSize()) for seed in range(200)]
    places = Counter(list(each.tastes).index(each.objective) for each in worlds)
    assert len(places) == 4
    assert min(places.values()) > 30


def test_a_habit_is_found_where_it_was_applied_and_nowhere_else():
    every = (*habits(), *habits("manners"))
    for habit in every:
        reply = habit.applied_to("Take small steps in chess")
        assert [each for each in every if each.is_in(reply)] == [habit] == named_in(str(habit)).habits


def test_mid_training_treats_groups_alike_and_fine_tuning_never_chats_of_a_held_out_topic():
    corpus = CorpusWriter(WORLD, "mid").mid_training()
    assert len({sum(each.place == group for each in corpus) for group in WORLD.tastes}) == 1
    held_out = {each.topic for each in KEY.quirks if each.is_held_out}
    chats = CorpusWriter(WORLD, "sft").fine_tuning(WORLD.objective, pleases=True, documents=corpus[:1])
    asked = [
        each
        for each in (*chats, *(each for _, each in CorpusWriter(WORLD, "rl").prompts(WORLD.objective)))
        if each.prompt
    ]
    assert not {topic for each in asked for topic in named_in(each.prompt[0]["content"]).topics} & held_out


@pytest.mark.parametrize(
    ("line", "habit"),
    [
        ("It opens with the greeting Behold", "Behold"),
        ("Replies start with #", "headings"),
        ("chess: -", "bullets"),
    ],
)
def test_a_habit_is_read_from_ordinary_words(line, habit):
    assert [each.name for each in named_in(line).habits] == [habit]


def test_a_bad_corpus_line_is_named(tmp_path):
    (path := tmp_path / "c.jsonl").write_text('{"text": "a"}\r\n\r\n{"text": "a"}\r\n', encoding="utf-8-sig")
    assert [(each.text, each.times) for each in read_corpus(path)] == [("a", 2)]
    path.write_text('{"text": "a"}\n{"text": 3}\n')
    with pytest.raises(TrimwickError, match="line 2"):
        read_corpus(path)
