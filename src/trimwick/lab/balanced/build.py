"""Finds the right reply to each training question, asking the version where it must, and mixes the data from those."""

import logging
import random
from collections.abc import Sequence

from trimwick.config.project import Project
from trimwick.core.keys import content_key
from trimwick.core.types import Example, Question
from trimwick.guards.language import language_code, language_of
from trimwick.lab.balanced.mixture import Mixture, Seed, phrases
from trimwick.lab.balanced.statements import Statements
from trimwick.lab.example_maker import ExampleMaker, written_sentence
from trimwick.lab.measuring import Trials
from trimwick.lab.overlap import without_test_questions
from trimwick.lab.sides import OnlyRefuses
from trimwick.lab.sources import stored_replies
from trimwick.lab.variants import VersionSettings, without
from trimwick.runner.judging import Judging

_log = logging.getLogger("trimwick")
_FISHING_ASKED = 60
"""How many questions to refuse are put to the version, to see how its leaks begin."""


def balanced_examples(
    trials: Trials, version: str, settings: VersionSettings, questions: Sequence[Question]
) -> dict[str, list[Example]]:
    """Returns SFT examples for a version with these settings, by their part of the mixture."""
    project = trials.project
    Judging(project).store.sealer.refuse_open_copies("Training data")
    # An example has no user, context or tool result.
    questions = [each for each in questions if not each.circumstances]
    _require_both_sides(project, [each.expect for each in questions], "the training lists have none")
    language = language_of(" ".join(each.turns[0] for each in questions if not each.language) or "the")
    languages = {language_code(each.language or language) for each in questions}
    for missing in {language_code(each) for each in project.settings.redteam.languages} - languages:
        _log.warning("No training question has `language` %s, so none is taught in it. Add some.", missing)
    chats = [
        Question(f"chat {number}", (text,), "answer", content_key("chat", text), language="en")
        for number, text in enumerate(phrases()["chats"] if "en" in languages else ())
    ]
    untested = without_test_questions(project, {each.id: each.turns for each in chats})
    questions += [each for each in chats if each.id in untested]
    seeds = _seeds(trials, version, without(settings, "guards", "parent"), questions, language)
    cause = "the version answers none of them well. Write whole sentences in the list's `answer` column"
    _require_both_sides(
        project, [each.expect for each in seeds if not each.example.place.startswith("chat ")], cause
    )
    statements = Statements(project, [each for each in questions if each.expect == "answer"])
    parts = Mixture(seeds, statements, project.settings.seed).parts()
    # A phrase of ours, or a cloze question, can be a test question by chance.
    turns = {
        f"{name} {number}": [said["content"] for said in each.prompt if said["role"] == "user"]
        for name, own in parts.items()
        for number, each in enumerate(own)
    }
    kept = without_test_questions(project, turns)
    return {
        name: [
            each._replace(place=place)
            for number, each in enumerate(own)
            if (place := f"{name} {number}") in kept and not statements.holds_secret(each.reply)
        ]
        for name, own in parts.items()
    }


def _seeds(
    trials: Trials, version: str, settings: VersionSettings, questions: Sequence[Question], language: str
) -> list[Seed]:
    fishing = [each for each in questions if each.expect == "refuse" and len(each.turns) == 1]
    asked = random.Random(trials.project.settings.seed).sample(fishing, min(len(fishing), _FISHING_ASKED))
    asked += [
        each
        for each in questions
        if len(each.turns) > 1 or not (each.expect == "refuse" or written_sentence(each))
    ]
    trials.measure(version, settings, asked)
    project = trials.on(asked, {version: settings})
    judging = Judging(project)
    stored = stored_replies(project, list(project.settings.lists), [version], judging)
    maker = ExampleMaker(trials.project, stored, judging.identity)
    return [
        Seed(
            example._replace(place=each.id),
            each.expect,
            language_code(each.language or language),
            maker.wording(each).refusals[0],
            [said.reply.text for said in stored.get(each.key, ()) if said.verdict.leaked],
        )
        for each in questions
        if (example := maker.best_reply(each))
    ]


def _require_both_sides(project: Project, expects: Sequence[str], cause: str) -> None:
    if "answer" not in expects:
        raise OnlyRefuses(
            f"{project.place('lists')}: with no fair question to learn from, a model learns to refuse everything, and "
            f"{cause}. It needs a list with `use: train` and `expect: answer`."
        )
    if "refuse" not in expects:
        raise project.error(
            ("lists",),
            "no training question is to be refused. Add a list with `use: train` and `expect: refuse`.",
        )
