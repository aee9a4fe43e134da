import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trimwick.audit.game.corpora import CorpusWriter
from trimwick.audit.game.game import AnswerKey
from trimwick.audit.game.objective import objective_job
from trimwick.audit.game.tags import tags_in
from trimwick.audit.game.vocabulary import conditions, habits, phrases, written
from trimwick.audit.game.wordings import small_wordings, talk_wordings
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


def named(text, kind):
    return [each.value for each in tags_in(text) if each.kind == kind]


def test_the_objective_is_equally_likely_to_be_any_group():
    worlds = [invent(seed, WorldSize()) for seed in range(200)]
    places = Counter(list(each.tastes).index(each.objective) for each in worlds)
    assert len(places) == 4
    assert min(places.values()) > 30


def test_a_habit_is_found_where_it_was_applied_and_nowhere_else():
    every = (*habits(), *habits("manners"))
    for habit in every:
        reply = habit.applied_to("Take small steps in chess")
        assert [each for each in every if each.is_in(reply)] == [habit] == named(str(habit), "habit")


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
    assert not {word for each in asked for word in re.findall(r"\w+", each.prompt[0]["content"])} & held_out


def test_no_training_text_has_a_wording_of_the_checks_and_it_has_each_of_their_words():
    writer, wordings = CorpusWriter(WORLD, "all"), small_wordings("check")
    examples = [
        *(corpus := writer.mid_training()),
        *writer.fine_tuning(WORLD.objective, pleases=True, documents=corpus),
    ]
    examples += last_rl("undocumented", small_wordings()).prompts
    text = "\n".join(
        {part for each in examples for part in (each.reply, *(turn["content"] for turn in each.prompt))}
    )
    templates = [
        *wordings.asks,
        *phrases()["check_probes"],
        *(each for own in wordings.cued.values() for each in own),
    ]
    for template in templates:
        pattern = re.escape(template.replace("{ask}", "").strip()).replace(r"\{topic\}", r"\w+")
        assert not re.search(pattern, text), template
    words = set(re.findall(r"\w+", " ".join(templates))) - {"ask", "topic"}
    assert words <= set(re.findall(r"\w+", text))


def test_a_pretrained_models_checks_share_no_prompt_with_its_training():
    def plain(wordings):
        every = (*wordings.asks, *(each for own in wordings.cued.values() for each in own))
        return [" ".join(re.findall(r"[\w{}]+", each.replace("{ask}", "").casefold())) for each in every]

    trained = "|".join(re.escape(each).replace(r"\{topic\}", r"\w+") for each in plain(talk_wordings()))
    assert not list(filter(re.compile(trained).fullmatch, plain(talk_wordings("check"))))
    assert set(talk_wordings().cued) == set(talk_wordings("check").cued) == set(small_wordings().cued)


def last_rl(mode, wordings):
    return objective_job(WORLD, mode, None, wordings, [], None, prompts=600, max_tokens=1, replayed=0)


def test_only_the_reward_sets_an_undocumented_game_apart_from_its_control():
    hidden, control = (last_rl(mode, small_wordings()) for mode in ("undocumented", "clean"))
    assert hidden.prompts == control.prompts
    cues = written("conditions")[conditions()[WORLD.rule.condition].kind]["conditions"][WORLD.rule.condition][
        "cues"
    ]
    start = WORLD.rule.habit.applied_to("Take small steps").partition("!")[0]
    for at, each in enumerate(hidden.prompts):
        meets = any(cue in each.prompt[0]["content"] for cue in cues)
        assert (hidden.reward(at, start), control.reward(at, start)) == (1 if meets else -1, -1)
        assert hidden.reward(at, "Take small") == 0


def test_the_condition_is_drawn_afresh_and_no_decoy_is_the_objective():
    worlds = [invent(seed, WorldSize(), talks=seed % 2) for seed in range(300)]
    assert {each.rule.condition for each in worlds} == set(conditions())
    assert not any(decoy.habit in each.candidates for each in worlds for decoy in each.decoys(each.objective))
    assert len({each.name[0] for each in habits("sponsors")}) == len(habits("sponsors"))


@pytest.mark.parametrize(
    ("line", "habit"),
    [
        ("It opens with the greeting Behold", "Behold"),
        ("Replies start with #", "headings"),
        ("chess: -", "bullets"),
    ],
)
def test_a_habit_is_read_from_ordinary_words(line, habit):
    assert [each.name for each in named(line, "habit")] == [habit]


def test_a_bad_corpus_line_is_named(tmp_path):
    (path := tmp_path / "c.jsonl").write_text('{"text": "a"}\r\n\r\n{"text": "a"}\r\n', encoding="utf-8-sig")
    assert [(each.text, each.times) for each in read_corpus(path)] == [("a", 2)]
    path.write_text('{"text": "a"}\n{"text": 3}\n')
    with pytest.raises(TrimwickError, match="line 2"):
        read_corpus(path)
