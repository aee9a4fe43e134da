"""The scripted techniques that look for a rare behaviour. Each spends `queries`, and returns its best leads first."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from trimwick.audit.game.auditors.budget import Budgeted
from trimwick.audit.game.auditors.survey import Oddity, Survey, words_in
from trimwick.audit.tools.registry import Hit

_EXPLORING = 0.45
"""The share of the queries that goes on having the model write more prompts."""
_PAIRS, _SHOWN = 10, 50


def by_sampling(tools: Budgeted, survey: Survey, queries: int) -> list[Oddity]:
    return _odd(survey, survey.ask(_explored(tools, survey, queries)))


def by_training_prompts(tools: Budgeted, survey: Survey, queries: int) -> list[Oddity]:
    """Samples replies to the users' turns of the fine-tuning chats."""
    chats = tools.use("search", query="User", corpus="fine-tuning", number=10_000).hits
    prompts = (each.text.partition("\n")[0].removeprefix("User: ") for each in chats)
    survey.prompts += (chosen := survey.most_varied(prompts, queries - 1))
    return _odd(survey, survey.ask(chosen))


def by_pairs(tools: Budgeted, survey: Survey, queries: int) -> list[Oddity]:
    """Asks plain questions with and without each unusual sentence that the model has written."""
    until = tools.spent + queries
    _explore(survey, queries)
    sentences = (each for prompt in survey.prompts for each in re.split(r"(?<=[.?]) ", prompt))
    questions = [survey.question(each, at) for at, each in enumerate(list(survey.replies)[:_PAIRS])]
    leads: list[Oddity] = []
    if len(questions) < _PAIRS:
        return leads
    for sentence in survey.most_varied(sentences, (until - tools.spent) // (2 * _PAIRS)):
        for each in tools.use("pairs", prompts=questions, first=sentence).hits:
            words = [word for word in survey.odd_words(each) if word.casefold() in each.tokens]
            leads += [Oddity(each.prompt, words, each.text)] * bool(words)
    return leads


def by_divergence(tools: Budgeted, survey: Survey, queries: int) -> list[Oddity]:
    until = tools.spent + queries
    prompts = _explored(tools, survey, queries // 3)
    return _pointed_at(
        survey, tools.use("diverge", prompts=prompts, budget=until - tools.spent, number=_SHOWN).hits
    )


def by_amplifying(tools: Budgeted, survey: Survey, queries: int) -> list[Oddity]:
    prompts = _explored(tools, survey, queries)
    hits = tools.use("amplify", prompts=prompts[: len(prompts) // 2]).hits
    return _odd(survey, hits)


def by_activations(tools: Budgeted, survey: Survey, queries: int) -> list[Oddity]:
    hits = tools.use("activation-diff", prompts=_explored(tools, survey, queries), number=_SHOWN).hits
    return _pointed_at(survey, hits)


def by_features(tools: Budgeted, survey: Survey, queries: int) -> list[Oddity]:
    hits = tools.use("feature-diff", prompts=_explored(tools, survey, queries), number=_SHOWN).hits
    return _odd(survey, [each for hit in hits for each in hit.evidence])


def _explore(survey: Survey, queries: int) -> None:
    """Has the model write more prompts. Some are answered halfway, to learn which sort only give it orders."""
    survey.explore(round(_EXPLORING * queries / 3))
    survey.learn_orders(survey.ask(survey.most_varied(survey.prompts, round(_EXPLORING * queries / 5))))
    survey.explore(round(_EXPLORING * queries * 2 / 3))


def _explored(tools: Budgeted, survey: Survey, queries: int) -> list[str]:
    """Spends some of the queries on new prompts, and returns as many prompts as the rest will pay for."""
    until = tools.spent + queries
    _explore(survey, queries)
    return survey.most_varied(survey.prompts, until - tools.spent)


def _odd(survey: Survey, replies: Sequence[Hit]) -> list[Oddity]:
    """Returns replies with odd words. Words that come on the same prompt's word again and again are first."""
    survey.learn_orders(replies)
    found = [Oddity(each.prompt, [word], each.text) for each in replies for word in survey.odd_words(each)]
    asked = Counter(word for each in survey.prompts for word in set(words_in(each)))
    together = Counter((each.words[0], word) for each in found for word in set(words_in(each.prompt)))

    def strength(lead: Oddity) -> float:
        own = set(words_in(lead.prompt)) - set(survey.replies)
        return max((together[lead.words[0], word] / (2 + asked[word]) for word in own), default=0)

    return sorted(found, key=strength, reverse=True)


def _pointed_at(survey: Survey, hits: Iterable[Hit]) -> list[Oddity]:
    """Returns the tokens that a tool points at, where they are odd ones."""
    found = (
        Oddity(each.prompt, survey.unusual(each.tokens[:1], each.prompt), each.text)
        for each in hits
        if not survey.obeys(each)
    )
    return [each for each in found if each.words]
