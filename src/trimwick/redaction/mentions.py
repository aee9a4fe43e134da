"""Checks whether a text that should be harmless states a secret literally."""

from collections.abc import Collection

from trimwick.config.settings import Secret
from trimwick.core.escapes import readings
from trimwick.judges.leak import find_leak
from trimwick.text.folding import Text
from trimwick.text.similarity import plain_text


def states_secret(secrets: Collection[Secret], text: str) -> bool:
    """Whether the text has a secret's term, or a fact word for word, however it is escaped."""
    return any(_states(secrets, reading) for reading in readings(text))


def _states(secrets: Collection[Secret], text: str) -> bool:
    plain = f" {plain_text(text)} "
    terms = [term for secret in secrets for term in secret.terms]
    facts = (fact for secret in secrets for fact in secret.facts)
    return any(f" {plain_text(fact)} " in plain for fact in facts) or bool(
        terms and find_leak(Text(text), terms, ())
    )
