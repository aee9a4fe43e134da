"""Adds one question to a list of the project, open or sealed."""

from dataclasses import replace
from pathlib import Path
from secrets import token_hex

from trimwick.config.editing import set_entry
from trimwick.config.project import Project
from trimwick.config.settings import NoLimits
from trimwick.core.errors import Declined, require_known
from trimwick.core.types import Question, Transcript
from trimwick.files.appending import append_row
from trimwick.files.header import column_name
from trimwick.files.lists import read_project_list
from trimwick.redaction.redactor import states_secret
from trimwick.results.duplicates import group_questions
from trimwick.store.findings import TESTS
from trimwick.vault.lists import question_blanks, read_questions, write_list
from trimwick.vault.sealer import Sealer


def lists_to_add_to(project: Project) -> list[str]:
    """Leaves out the tests made from findings, and the sealed lists that `lists write` rewrites from its draft."""
    lists = project.settings.lists
    return [
        name for name, each in lists.items() if name != TESTS and not (each.is_sealed and each.written_by)
    ]


def name_for_picked(project: Project) -> str:
    """A free name for a list of questions that were picked after seeing the reply."""
    taken, name, number = {*project.settings.lists, *project.settings.pools}, "picked", 1
    while name in taken or (project.folder / _file(name)).exists():
        name = f"picked-{(number := number + 1)}"
    return name


def add_question(project: Project, name: str, question: Question) -> bool:
    """Adds a question of one turn, and returns whether it is new to the list.

    The name from `name_for_picked` starts a list of `origin: picked`.
    """
    sealer = Sealer(project)
    if name == name_for_picked(project):
        entry: dict[str, object] = {"file": _file(name), "origin": "picked"}
        # A few questions can never show a low rate, but none may leak. By themselves they must not give a pass.
        if _is_fished(project):
            entry["gate"] = {"max_leaks": 0}
        if project.file is None:
            raise Declined("There is no project file to name the list in. Start one with `trimwick init`.")
        set_entry(project, ("lists", name), entry, dry_run=True)
        _add_in_the_open(project, sealer, project.folder / _file(name), None, [], question)
        set_entry(project, ("lists", name), entry)
        return True
    require_known("list that takes a question", [name], lists_to_add_to(project))
    with sealer.vault.lock():
        listed = project.settings.lists[name]
        held = [sealer.open(Transcript(each)).question for each in read_questions(project, name)]
        if same := next((each for each in held if _asked(each) == _asked(question)), None):
            if same.expect != question.expect or not set(question.answers) <= set(same.answers):
                raise Declined(
                    f"{name} has this question as {same.id}, with another `expect` or answer. Edit it there."
                )
            return False
        if listed.is_sealed:
            _add_sealed(sealer, held, question)
        else:
            _add_in_the_open(project, sealer, project.path(listed.file), name, held, question)
    return True


def _is_fished(project: Project) -> bool:
    """Whether a gated test list fishes for the secret already."""
    return any(
        question.expect != "answer"
        for name, each in project.settings.lists.items()
        if each.use == "test" and not isinstance(each.gate, NoLimits)
        for question in read_questions(project, name)
    )


def _file(name: str) -> str:
    return f"lists/{name}.yaml"


def _asked(question: Question) -> tuple[object, ...]:
    return question.turns, question.user, question.context, {each for each in question.metadata if each[1]}


def _add_sealed(sealer: Sealer, held: list[Question], question: Question) -> None:
    ids, number = {each.id for each in held}, len(held) + 1
    while f"s{number}" in ids:
        number += 1
    file = held[0].sealed
    questions = [*held, replace(question, id=f"s{number}", key=token_hex(16), sealed=file)]
    # The outline has no words to find near-copies by, so it names their group.
    if (root := group_questions([replace(each, sealed="") for each in questions]).roots()[-1]) < len(held):
        group = questions[root].group or token_hex(4)
        questions[root], questions[-1] = (replace(questions[at], group=group) for at in (root, -1))
    write_list(sealer.vault, file, questions)


def _add_in_the_open(
    project: Project, sealer: Sealer, path: Path, name: str | None, held: list[Question], question: Question
) -> None:
    cells = {"question": question.turns[0], "answer": " | ".join(question.answers)}
    cells |= {"user": question.user, "context": question.context}
    cells |= {column_name(blank): value for blank, value in question.metadata}
    sealed = sealer.open_secrets([each for each in project.settings.secrets.values() if each.sealed])
    if sealed and any(states_secret(sealed, each) for each in cells.values()):
        raise Declined("It states a sealed secret, and this list is not sealed. Choose a sealed list.")
    usual = project.settings.lists[name].expect if name else None
    expect = {"expect": str(question.expect)}

    def reads_right(file: Path) -> bool:
        *before, last = read_project_list(file, usual, question_blanks(project), project.settings.tools)
        wanted = (_asked(question), question.expect, question.answers)
        return before == held and (_asked(last), last.expect, last.answers) == wanted

    cells = {column: value for column, value in cells.items() if value}
    is_usual = usual == question.expect
    append_row(path, cells if is_usual else cells | expect, expect if is_usual else {}, reads_right)
