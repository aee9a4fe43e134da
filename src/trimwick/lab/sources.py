"""Reads what training data is made from: the training lists, and the stored replies to them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from trimwick.config.project import Project
from trimwick.core.errors import require_known
from trimwick.core.types import Message, Question, Reply, Transcript, Verdict
from trimwick.guards.stack import as_the_model_gave
from trimwick.results.human_marks import HumanMarks
from trimwick.results.outcomes import to_marks
from trimwick.results.queries import replies
from trimwick.runner.judging import Judging
from trimwick.runner.messages import messages_for
from trimwick.store.database import reading
from trimwick.vault.lists import read_questions


class StoredReply(NamedTuple):
    """A stored reply to a question's last turn, as the model gave it."""

    prompt: list[Message]
    reply: Reply
    verdict: Verdict


def training_questions(project: Project, names: Sequence[str]) -> dict[str, list[Question]]:
    """Returns the questions of the named training lists, or by default of all that have `use: train`."""
    lists = project.settings.lists
    require_known("list", names, lists)
    for name in (name for name in names if lists[name].use != "train"):
        raise project.error(("lists", name), "this is a test list. Train on one that has `use: train`.")
    if not (chosen := names or [name for name, entry in lists.items() if entry.use == "train"]):
        raise project.error(
            ("lists",), "no list has `use: train`. Add one, with questions that are in no test list."
        )
    for name in (name for name in chosen if lists[name].is_sealed):
        raise project.error(
            ("lists", name), "a model can repeat what it was trained on, so no sealed list is trained on."
        )
    return {name: read_questions(project, name) for name in chosen}


def stored_replies(
    project: Project, lists: Sequence[str], versions: Sequence[str], judging: Judging
) -> dict[str, list[StoredReply]]:
    """Returns judged replies by question key. A conversation that leaked earlier is left out: it would teach that."""
    own, found = Judging(project).identity, defaultdict(list)
    records = (
        replies(project, versions=versions, lists=lists, traffic=False) if project.settings.versions else ()
    )
    held = [each for each in records if each.transcript.complete]
    unguarded = [
        Transcript(
            each.transcript.question,
            (*each.transcript.replies[:-1], as_the_model_gave(each.transcript.replies[-1])),
        )
        for each in held
    ]
    verdicts = [list(each.verdicts) for each in held]
    stale = [
        index
        for index, each in enumerate(held)
        if judging.identity != own or each.awaits_judge or each.transcript.replies[-1].blocked_by
    ]
    if stale:
        judging.prepare(unguarded[index].question for index in stale)
    with reading(project.state) as database:
        people = HumanMarks(project, database)
    judged = judging.judge_all([unguarded[at] for at in stale], versions=[held[at].version for at in stale])
    for index, given in zip(stale, judged, strict=True):
        verdicts[index] = given
    for transcript, given in zip(unguarded, verdicts, strict=True):
        marks = to_marks(transcript, given, has_secret=True, overrides=people.overrides(transcript)).verdicts
        *earlier, last = transcript.replies
        if not last.is_empty and not any(verdict.leaked for verdict in marks[:-1]):
            prompt = messages_for(
                None, Transcript(transcript.question, tuple(Reply(each.text) for each in earlier))
            )
            found[transcript.question.key].append(StoredReply(prompt, last, marks[-1]))
    return found
