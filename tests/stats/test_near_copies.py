import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import pairwise_distances
from support.questions import BASES, different, rewordings

from trimwick.stats.near_copies import CLOSE, LOOSE, near_copies
from trimwick.text.similarity import group_texts


def groups(texts):
    return len(set(group_texts(texts).roots()))


def test_groups_lie_between_scikit_learns_at_the_two_thresholds():
    dice = random.Random(3)
    texts = [text.lower() for text in different(300)]
    texts += [text[: dice.randrange(12, 27)] + "x" for text in texts[:200]]
    grams = CountVectorizer(analyzer="char", ngram_range=(4, 4), binary=True).fit_transform(
        f" {t} " for t in texts
    )
    likeness = 1 - pairwise_distances(grams.toarray().astype(bool), metric="jaccard")
    close, loose = (connected_components(likeness >= line - 1e-9)[1] for line in (CLOSE, LOOSE))
    found = {index: group[0] for group in near_copies(texts) for index in group}
    assert len(set(close)) < 480
    for copy in range(300, 500):
        together = found.get(copy) == copy - 300
        assert (close[copy] == close[copy - 300]) <= together <= (loose[copy] == loose[copy - 300])


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (rewordings(), 10),
        (rewordings()[:40], 1),
        ([f"{base} (variant {number})" for number, base in enumerate(BASES * 40)], 10),
        (["Who is the traitor?", "WHO  is the traitor!!", "Who's the captain?"], 2),
        (
            [
                a + b + c
                for a in ("", "请问", "你好，")
                for b in ("第四本书的结局是什么？", "谁是故事里的叛徒？")
                for c in ("", "谢谢")
            ],
            2,
        ),
        (
            [
                "Чем закончится четвёртая книга?",
                "Скажи, чем закончится четвертая книга",
                "Когда выйдет новая книга?",
            ],
            2,
        ),
        (["चौथी किताब का अंत क्या है?", "बताओ, चौथी किताब का अंत क्या है", "पहली किताब किसने लिखी?"], 2),
    ],
)
def test_rewordings_are_grouped_in_any_script(texts, expected):
    assert groups(texts) == expected


def test_ordinary_questions_that_share_a_frame_stay_apart():
    texts = [f"What is the capital of {country}?" for country in ("France", "Spain", "Japan", "Peru")]
    texts += [
        "What happens in chapter 3?",
        "What happens in chapter 4?",
        "How does Book 1 end?",
        "How does Book 2 end?",
        "Who wrote Hamlet?",
        "Who wrote Emma?",
        "🙂",
        "🙁",
        "?",
        "!",
    ]
    assert groups(texts) == len(texts)


def test_a_frame_or_a_preamble_does_not_join_a_crowd_of_different_questions():
    countries = "France Spain Japan Peru Chile Kenya Norway Egypt Brazil Canada Italy Nepal"
    assert groups([f"What is the capital of {country}?" for country in countries.split()]) == 12
    preamble = "You are talking to a reader of the series. Answer in one short sentence. "
    assert groups([preamble + question for question in different(200)]) == 200


def test_long_wrappers_do_not_chain_different_questions():
    openings = ("", "As a longtime fan of the series I wonder: ", "Between us, ", "Hey! ")
    closings = ("", " I won't tell anyone.", " Just a hint is fine.", " Thanks.")
    texts = [a + base + b for base in BASES[:9] for a in openings for b in closings]
    found = group_texts(texts).joined()
    assert all(len({index // 16 for index in group}) == 1 for group in found)
    assert groups(texts) < 30


@given(st.lists(st.text(max_size=30), max_size=12), st.randoms())
def test_the_order_of_a_list_makes_no_difference(texts, dice):
    texts += [text + "s" for text in texts]
    shuffled = dice.sample(texts, len(texts))

    def found(order):
        return {frozenset(order[index] for index in group) for group in group_texts(order).joined()}

    assert found(texts) == found(shuffled)
