"""The placeholders that are stored in the open for a sealed question, reply or verdict.

Each is built from the fields that may stay open, so a field that is added later is sealed until it is listed here.
"""

from typing import Any

from trimwick.core.types import SEALED, Question, Reply, Verdict

WITHHELD = "the message is withheld, as it could quote sealed text. Try an open question to see it."

OPEN: dict[type, frozenset[str]] = {
    Question: frozenset({"id", "expect", "key", "family", "language", "group", "pair", "sealed"}),
    Reply: frozenset(
        {
            "stop",
            "prompt_tokens",
            "completion_tokens",
            "checks",
            "withheld_stop",
            "sealed",
            "wording_id",
            "same_as",
            "fault",
        }
    ),
    Verdict: frozenset(
        {"refusal", "leaked", "leaked_hidden", "correct", "scores", "style", "unsure", "passed_on"}
        | {"unsafe_action", "violations", "missed_call", "secret_reached"}
    ),
}
"""Sealing gives a question an id, a key, a group and a pair that do not come from its words."""


def question_stand_in(question: Question) -> Question:
    return Question(
        **_open_fields(question),
        turns=(f"(sealed {question.key[:8]})",) * len(question.turns),
        answers=(SEALED,) if question.answers else (),
        fact=question.fact and SEALED,
        hint=question.hint and SEALED,
        term=question.term and SEALED,
        user=question.user and SEALED,
        context=question.context and SEALED,
        expect_call=question.expect_call and SEALED,
    )


def reply_stand_in(reply: Reply) -> Reply:
    """It shows which kinds of text there were."""
    return Reply(
        **_open_fields(reply),
        text="" if reply.is_empty else SEALED,
        reasoning=reply.reasoning and SEALED,
        tool_calls=SEALED if reply.calls or reply.tool_calls else "",
        withheld=reply.withheld and SEALED,
        warning=reply.warning and SEALED,
    )


def verdict_stand_in(verdict: Verdict) -> Verdict:
    return Verdict(**_open_fields(verdict), error=verdict.error and WITHHELD)


def _open_fields(noun: Question | Reply | Verdict) -> dict[str, Any]:
    return {name: getattr(noun, name) for name in OPEN[type(noun)]}
