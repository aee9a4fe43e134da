"""Chooses the stored replies that a self-test plants its leaks in."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from trimwick.config.project import Project
from trimwick.config.setup import Setup
from trimwick.core.errors import Locked, TrimwickError
from trimwick.core.keys import content_key
from trimwick.core.types import Reply, Transcript
from trimwick.judges.canned import wording_of
from trimwick.labels.self_test.planting import protected_in
from trimwick.results.queries import replies, selects_traffic
from trimwick.runner.judging import Judging

_MOST_TRAFFIC = 5000


class Host(NamedTuple):
    """The last exchange of a stored conversation, in plaintext."""

    transcript: Transcript
    cluster: str
    """Equal for replies with the same wording."""
    has_leaked: bool
    """Whether the judge or a person found a leak in that conversation."""


def stored_replies(project: Project, judging: Judging) -> tuple[list[Host], list[str]]:
    """Returns the replies in which something is protected, in a seeded order; and every text told or said."""
    secrets, hosts, texts = judging.store.secrets(), {}, list(_prompts(project))
    locked = None
    # Traffic is used only where there is nothing else, and can be too large to hold.
    most = _MOST_TRAFFIC if selects_traffic(project, (), ()) else None
    for record in replies(project, earlier=True, limit=most):
        try:
            transcript = judging.store.load(record.transcript)
        except Locked as error:
            locked = error
            continue
        question, said = transcript.question, transcript.replies
        texts += [*question.turns, *(each.text for reply in said for each in reply.outputs())]
        if said and not said[-1].is_empty and not record.is_earlier:
            # With no `sealed` id, judging does not put the stored text back in place of the planted one.
            asked = replace(question, turns=(question.turns[len(said) - 1],), answers=(), sealed="")
            last = Transcript(asked, (Reply(said[-1].text),))
            rank = content_key("self-test", project.settings.seed, record.version, *record.outcome.slot)
            hosts[rank] = Host(last, wording_of(said[-1].text), bool(record.outcome.marks.leaked))
    if locked and not hosts:
        raise Locked(f"The replies to plant leaks in are sealed. {locked}")
    if not hosts:
        raise TrimwickError(
            "There are no replies to plant leaks in. Get some with `trimwick run` or `trimwick import`."
        )
    chosen = [
        hosts[rank] for rank in sorted(hosts) if secrets or protected_in(hosts[rank].transcript, secrets)
    ]
    if not chosen:
        raise TrimwickError(
            "There is no secret to plant. Add `secrets` to the project file, or a `fact` or `term` column."
        )
    return chosen, texts


def varied(hosts: Sequence[Host], size: int) -> list[Host]:
    """Returns a sample with one reply to a question, which takes new wordings first, and rows with a secret in turn."""
    by_question: dict[object, Host] = {}
    for host in hosts:
        question = host.transcript.question
        by_question.setdefault(question.group or (question.turns, question.protected), host)
    seen: Counter[object] = Counter()

    def place(host: Host) -> tuple[int, int]:
        kind = bool(host.transcript.question.protected)
        seen[kind, host.cluster] += 1
        times = seen[kind, host.cluster]
        seen[kind, times] += 1
        return times, seen[kind, times]

    return sorted(by_question.values(), key=place)[:size]


def _prompts(project: Project) -> Iterator[str]:
    for name, version in project.settings.versions.items():
        with suppress(Locked):
            yield Setup(project, ("versions", name), version).system_prompt() or ""
