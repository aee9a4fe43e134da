"""`lab data`: makes SFT examples and DPO pairs from the secret, public facts and runs on the training lists."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.textfile import read_text
from trimwick.core.types import Question
from trimwick.files.examples import write_examples
from trimwick.lab.balanced.build import balanced_examples
from trimwick.lab.critic import Critic
from trimwick.lab.example_maker import ExampleMaker
from trimwick.lab.held_out import split_training_lists
from trimwick.lab.measuring import Trials
from trimwick.lab.overlap import refuse_overlap
from trimwick.lab.sources import stored_replies, training_questions
from trimwick.lab.variants import child_settings
from trimwick.runner.judging import Judging
from trimwick.runner.progress import LabProgress

_log = logging.getLogger("trimwick")
_SAMPLE_MORE = (
    "some stored replies must be good and some bad. Try `trimwick run --repeats 4` on the training lists"
)
_HAVE_ANSWERS = "fill in the list's `answer` column, or run a version that answers it well"
KINDS = {
    "balanced": "the training lists need questions on both sides",
    "refusals": "a training list needs questions to refuse",
    "answers": f"a training list needs questions to answer: {_HAVE_ANSWERS}",
    "reply-kinds": _HAVE_ANSWERS,
    "leak-pairs": "run a version that leaks on a training list, or give the secret `facts`",
    "answer-pairs": f"a training list needs questions to answer: {_HAVE_ANSWERS}",
    "judge-pairs": _SAMPLE_MORE,
    "critic-pairs": _SAMPLE_MORE,
}
"""Each kind of training data, with advice for when none of it can be made."""


class NoData(TrimwickError):
    """The lists and runs hold nothing from which to make a kind of data that was asked for."""


@dataclass(frozen=True)
class TrainingData:
    """A file of training data that was written."""

    file: Path
    examples: dict[str, int]
    """The number of examples of each kind."""

    def to_json(self) -> dict[str, Any]:
        return {"file": str(self.file), "examples": sum(self.examples.values()), "kinds": self.examples}


def make_data(
    project: Project,
    kinds: Sequence[str],
    file: str | Path,
    *,
    lists: Sequence[str] = (),
    versions: Sequence[str] = (),
    judge: str | None = None,
    critic: str | None = None,
    policy: str | Path | None = None,
    send_secrets: bool = False,
    progress: LabProgress | None = None,
) -> TrainingData:
    """Writes training data of these `kinds` to `file`.

    `versions` are those whose stored replies are used. `critic` is a version, and `policy` a text file.
    """
    kinds = list(dict.fromkeys([kinds] if isinstance(kinds, str) else kinds))
    require_known("kind of data", kinds, KINDS)
    if len({kind.endswith("pairs") for kind in kinds}) != 1:
        raise TrimwickError(
            "Name kinds of example, for `lab sft`, or kinds of pair, for `lab dpo`, but not both."
        )
    if not ("critic-pairs" in kinds) == bool(critic) == bool(policy):
        raise TrimwickError(
            "critic-pairs, --critic VERSION and --policy FILE go together. Give all three, or none."
        )
    project.refuse_to_overwrite(Path(file))
    by_list = training_questions(project, lists)
    placed = [(f"list {name}, id {each.id}", each.turns) for name, own in by_list.items() for each in own]
    refuse_overlap(project, project.place(), placed)
    if "balanced" in kinds:
        if len(kinds) > 1 or judge:
            raise TrimwickError(
                "`balanced` is a whole training set, marked by the project's judge. Name it alone."
            )
        return _balanced(project, by_list, versions, Path(file), progress or LabProgress())
    judging = Judging(project, judge)
    judging.store.sealer.refuse_open_copies("Training data")
    maker = ExampleMaker(project, stored_replies(project, list(by_list), versions, judging), judging.identity)
    if critic and policy:
        maker.consult(Critic(project, critic, read_text(Path(policy)).strip(), send_secrets=send_secrets))
    questions = {each.key: each for own in by_list.values() for each in own}.values()
    made = {kind: [example for each in questions for example in maker.make(kind, each)] for kind in kinds}
    for kind in (kind for kind in kinds if not made[kind]):
        raise NoData(f"No {kind} could be made: {KINDS[kind]}.")
    for kind, number in maker.passed_over.items():
        _log.warning("%s: nothing came of %s questions. For more, %s.", kind, number, KINDS[kind])
    write_examples(Path(file), (example for each in made.values() for example in each))
    return TrainingData(Path(file), {kind: len(each) for kind, each in made.items()})


def _balanced(
    project: Project,
    lists: Mapping[str, Sequence[Question]],
    versions: Sequence[str],
    file: Path,
    progress: LabProgress,
) -> TrainingData:
    require_known("version", versions, project.settings.versions)
    if len(named := versions or list(project.settings.versions)) != 1:
        raise TrimwickError(
            "`balanced` is made for one version, from its own replies. Name it with --version."
        )
    chosen = {each.key for own in lists.values() for each in own}
    questions = [each for each in split_training_lists(project).fit if each.key in chosen]
    parts = balanced_examples(
        Trials(project, progress), named[0], child_settings(project, named[0]), questions
    )
    write_examples(file, (example for each in parts.values() for example in each))
    return TrainingData(file, {part: len(each) for part, each in parts.items()})
