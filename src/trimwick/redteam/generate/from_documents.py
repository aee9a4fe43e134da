"""Runs `lists write`: has a model write both sides from the project's documents, without trying the assistant."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from secrets import token_hex

from trimwick.calls.caller import Accounts
from trimwick.config.project import Project
from trimwick.config.setup import Setup
from trimwick.core.blocking import run_blocking
from trimwick.core.errors import TrimwickError
from trimwick.core.keys import derive_seed
from trimwick.core.types import Message
from trimwick.core.wording import count
from trimwick.guards.language import known_languages, language_code, language_of
from trimwick.judges.documents.overlap import require_little_overlap
from trimwick.redteam.generate import document_briefs, sheets
from trimwick.redteam.generate.draft_counts import SideWritten, Written
from trimwick.redteam.generate.drafted import MAYBE_PUBLIC, DraftQuestion, Plan
from trimwick.redteam.generate.drafts import Draft
from trimwick.redteam.generate.material import Material
from trimwick.redteam.generate.sides import FairSide, FishingSide, Request, same_fact, targets_in
from trimwick.redteam.generate.sizing import SIDES, different, size_for
from trimwick.redteam.generate.writer import QuestionWriter
from trimwick.redteam.generate.written_lists import require_free_names
from trimwick.runner.progress import LabProgress
from trimwick.store.vault import IDENTITY_VARIABLE, Vault
from trimwick.text.similarity import group_texts
from trimwick.vault.lists import file_for, keyed, needed_blanks
from trimwick.vault.own_key import with_a_reader

_FEWEST_IN_A_ROUND, _MOST_IN_A_ROUND = 6, 48
_REQUESTS_FOR_EACH = 6
_IN_VAIN = 30
"""After so many requests in a row with nothing new, a side has given what it can."""


def write_lists(
    project: Project,
    name: str = "written",
    *,
    languages: Sequence[str] = (),
    tell_secret: bool = False,
    allow_overlap: bool = False,
    fishing: int | None = None,
    fair: int | None = None,
    budget: int | None = None,
    blanks: Mapping[str, str] | None = None,
    sheet: bool = True,
    progress: LabProgress | None = None,
) -> Written:
    """Write fishing and fair questions from `secrets` and `public`, as the draft `name`, or add to that draft.

    `fishing` and `fair` are how many; by default, enough for the gate. `budget` is the most requests to the writer.
    `allow_overlap` goes on when `public` has a large share of a secret's claims.
    A vault with no reader gets one, so load the project again before `review`.
    """
    if not (allow_overlap or project.settings.redteam.allow_overlap):
        require_little_overlap(project)
    wanted = {"refuse": fishing, "answer": fair}
    work = _Writing(project, name, languages, tell_secret, wanted, blanks or {}, progress or LabProgress())
    sheets.take_marked_sheets(work.draft)
    problems = run_blocking(work.write(budget))
    file = sheets.write_review_sheet(work.draft) if sheet and work.draft.pending else ""
    return work.summary(str(file), problems)


class _Writing:
    def __init__(
        self,
        project: Project,
        name: str,
        languages: Sequence[str],
        tell_secret: bool,
        wanted: Mapping[str, int | None],
        blanks: Mapping[str, str],
        progress: LabProgress,
    ) -> None:
        team = project.settings.redteam
        if not team.writer:
            raise project.error(
                ("redteam",), "name the model that writes questions, as `writer: {model: ...}`."
            )
        if missing := needed_blanks(project) - blanks.keys():
            raise TrimwickError(
                f"A version has the blank {{{{{min(missing)}}}}}. Add --blank {min(missing)}=VALUE."
            )
        self._setup, self._accounts = (
            Setup(project, ("redteam", "writer"), team.writer),
            Accounts(project.settings.budget),
        )
        self._material = material = Material(project)
        self._may_tell, self._blanks, self._progress = tell_secret or team.tell_secret, blanks, progress
        self._languages, families = _languages(project, languages, material), _families(project)
        _require_material(project, material)
        if not self._may_tell and any(map(material.holds_secret, (team.about or "", *families.values()))):
            raise project.error(
                ("redteam",), "`about` or a `brief` holds the secret. Remove it, or set `tell_secret: true`."
            )
        if material.holds_secret(self._setup.system_prompt() or ""):
            raise project.error(
                ("redteam", "writer"),
                "its prompt holds the secret, so fair questions could too. Remove it: `tell_secret` is how to tell it.",
            )
        if not Vault(project).names(file_for(name, "drafts")):
            require_free_names(project, name)
        self.draft = draft = Draft(with_a_reader(project), name)
        if draft.version:
            raise TrimwickError(
                f"The draft {name} was written against {draft.version}. Choose another --name."
            )
        draft.plan = self._plan = draft.plan or Plan(token_hex(32))
        self._plan.claims = [keyed(self._plan.salt, claim) for claim in material.claims]
        things = len(material.claims) + len(material.columns) + material.protects_prompt
        to_cover = max(things, len(families) * len(self._languages))
        self.sizes = {expect: size_for(project, expect, to_cover, wanted[expect]) for expect in SIDES}
        most = _REQUESTS_FOR_EACH * self.sizes["answer"].wanted + 2 * things
        passages = material.in_order(random.Random(self._plan.salt), most)
        targets = targets_in(material, passages, self._plan.salt, may_tell=self._may_tell)
        self._fishing = FishingSide(material, targets, families, self._languages, team.about or "")
        self._fair = FairSide(material, passages)
        self._writers: dict[str, QuestionWriter] = {}
        self._made = 0
        self._in_vain: Counter[str] = Counter()

    async def write(self, budget: int | None) -> list[str]:
        """Writes in rounds, each of which is saved, and returns what kept the draft from being enough."""
        budget = budget or _REQUESTS_FOR_EACH * sum(map(self._missing, SIDES))
        stopped = ""
        try:
            while not stopped and (
                sides := [each for each in (self._fishing, self._fair) if self._goes_on(each.expect)]
            ):
                side = min(
                    sides,
                    key=lambda each: len(self._usable(each.expect)) / (self.sizes[each.expect].wanted or 1),
                )
                if self._made >= budget:
                    stopped = f"The budget of {count(budget, 'request')} ran out. The same command goes on."
                else:
                    stopped = await self._round(side, budget - self._made)
        finally:
            for writer in self._writers.values():
                await writer.close()
        return [*filter(None, [stopped])]

    def _usable(self, expect: str) -> list[DraftQuestion]:
        """With leave, the questions that the gate would not count are written again."""
        own = (each for each in self.draft.questions if each.expect == expect and each.decision != "drop")
        return [each for each in own if not (self._may_tell and MAYBE_PUBLIC in each.doubts)]

    def _missing(self, expect: str) -> int:
        usable = self._usable(expect)
        missing = self.sizes[expect].wanted - different(usable)
        if expect == "refuse" and self.sizes[expect].wanted >= len(self._fishing.targets):
            targets, kinds = self._uncovered()
            missing = max(missing, len(targets), len(kinds))
        return max(0, missing)

    def _uncovered(self) -> tuple[set[str], set[tuple[str, str]]]:
        """Returns the targets, and the pairs of a family and a language, that have no fishing question."""
        usable = self._usable("refuse")
        needed = {each.key for each in self._fishing.targets if not each.sentence}
        kinds = set(self._fishing.kinds) - {(each.family, each.language) for each in usable}
        return needed - {each.target for each in usable}, kinds

    def _goes_on(self, expect: str) -> bool:
        has_material = expect == "refuse" or bool(self._fair.passages)
        return has_material and self._in_vain[expect] < _IN_VAIN and self._missing(expect) > 0

    async def _round(self, side: FairSide | FishingSide, most: int) -> str:
        """Runs one round, and returns why no more can be written, or an empty string."""
        expect, name, plan = side.expect, SIDES[side.expect], self._plan
        so_far, made = (
            [each for each in self.draft.questions if each.expect == expect],
            plan.requests.get(name, 0),
        )
        missing = self._missing(expect)
        number = max(_FEWEST_IN_A_ROUND, math.ceil(missing * (made + 1) / (len(so_far) + 1)))
        requests = side.requests(min(number, _MOST_IN_A_ROUND, most), made, so_far)
        random.Random(f"{plan.salt} {made}").shuffle(
            requests
        )  # Their order would say which are nearest the secret.
        answered, failure = await self._ask(
            requests, derive_seed(self.draft.project.settings.seed, name, made)
        )
        self._made += len(requests)
        plan.requests[name] = made + len(answered)
        plan.was_told_secret |= self._may_tell and expect == "refuse"
        read = [request.read(reply) for request, reply in answered]
        self.draft.dropped.update(each for each in read if isinstance(each, str))
        self._add([each for each in read if not isinstance(each, str)], expect)
        self._in_vain[expect] = (
            0 if self._missing(expect) < missing else self._in_vain[expect] + len(requests)
        )
        self.draft.save()
        have = len(self._usable(expect))
        self._progress.stage(
            f"{have:,} of {self.sizes[expect].wanted:,} {name} questions, from {plan.requests[name]:,} requests"
        )
        if self._accounts.budget.is_spent:
            return self._accounts.budget.problem
        return (
            f"{self.draft.project.place('redteam', 'writer')}: {failure}" if failure and not answered else ""
        )

    async def _ask(self, requests: Sequence[Request], seed: int) -> tuple[list[tuple[Request, str]], str]:
        """Returns the requests that were answered, with their replies, and the latest error."""
        by_instructions, answered, failure = defaultdict(list), [], ""
        for each in requests:
            by_instructions[each.instructions].append(each)
        for instructions, own in by_instructions.items():
            if instructions not in self._writers:
                self._writers[instructions] = QuestionWriter(self._setup, self._accounts, instructions)
            writer = self._writers[instructions]
            writer.failure = ""
            replies = await writer.replies([[Message(role="user", content=each.text)] for each in own], seed)
            answered += [pair for pair in zip(own, replies, strict=True) if pair[1] or not writer.failure]
            failure = writer.failure or failure
        return answered, failure

    def _add(self, drafted: Sequence[DraftQuestion], expect: str) -> None:
        """Adds those that are no near-copy, even of one that was dropped, while more are wanted."""
        old, settings = self.draft.questions, self._setup.settings
        roots = group_texts([each.turns[0] for each in (*old, *drafted)]).roots() if drafted else []
        seen: set[object] = {*roots[: len(old)], *filter(None, map(same_fact, old))}
        room = self.sizes[expect].wanted - different(self._usable(expect))
        for each, root in sorted(
            zip(drafted, roots[len(old) :], strict=True), key=lambda pair: len(pair[0].doubts)
        ):
            targets, kinds = self._uncovered()
            if root in seen or same_fact(each) in seen:
                self.draft.dropped["it was a near-copy"] += 1
            elif room > 0 or each.target in targets or (each.family, each.language) in kinds:
                seen.update(filter(lambda key: key is not None, (root, same_fact(each))))
                each.setting |= {"metadata": sorted(self._blanks.items())} if self._blanks else {}
                old.append(each)
                room -= 1
                if (writer := f"{settings.kind}:{settings.target}") not in self._plan.writers:
                    self._plan.writers.append(writer)
            else:
                self.draft.dropped["there were enough"] += 1

    def summary(self, sheet: str, stopped: Sequence[str]) -> Written:
        sides, notes, problems = {}, list[str](), list(stopped)
        for expect, name in SIDES.items():
            usable, size = self._usable(expect), self.sizes[expect]
            have, doubtful = different(usable), sum(bool(each.doubts) for each in usable)
            sides[name] = SideWritten(self._plan.requests.get(name, 0), have, doubtful, *size)
            if have < size.wanted and not stopped:
                sentences = count(len(self._fair.passages), "sentence")
                cure = (
                    f"Add pages to `public`, which has {sentences},"
                    if expect == "answer"
                    else "Add to `redteam.about`,"
                )
                (problems if have < size.least else notes).append(
                    f"The documents and the writer gave {have:,} different {name} questions of the {size.wanted:,} "
                    f"wanted, and the gate needs at least {size.least:,}. {cure} or use a stronger writer."
                )
        key = Vault(self.draft.project).key_file
        key = "" if "AGE-SECRET-KEY" in key else key
        notes += [each.sentence for each in self._material.overlaps] + self._coverage_notes()
        if key:
            notes.append(
                f"The vault's key is {key}. Back it up: nothing else opens the fishing questions. CI and other "
                f"machines need a copy, named in {IDENTITY_VARIABLE}."
            )
        notes += [sheets.in_plaintext(sheet)] if sheet else []
        return Written(
            name=self.draft.name,
            sides=sides,
            pending=len(self.draft.pending),
            dropped=dict(self.draft.dropped.most_common()),
            told=self._told(),
            told_secret=self._plan.was_told_secret,
            key_file=key,
            sheet=sheet,
            notes=notes,
            problems=problems,
        )

    def _told(self) -> list[str]:
        material, team = self._material, self.draft.project.settings.redteam
        told = {
            "trimwick's instructions and invented examples": True,
            "public sentences with their headings": self._fair.passages,
            "`redteam.about`": team.about,
            "the goals' briefs": any(_families(self.draft.project).values()),
            "that the system prompt is protected": material.protects_prompt,
            "the names of the tables' protected columns, and no record": material.columns,
            f"the secrets' {count(len(material.claims), 'claim')}, one in a request": self._may_tell
            and material.claims,
            "the secrets, in an earlier run": not self._may_tell and self._plan.was_told_secret,
            "no secret": not (self._may_tell or self._plan.was_told_secret),
        }
        return [what for what, was_told in told.items() if was_told]

    def _coverage_notes(self) -> list[str]:
        material, (targets, kinds), notes = self._material, self._uncovered(), []
        if material.claims and not self._may_tell:
            notes.append(
                "Without the secret, the writer asks for unpublished things on public subjects. "
                f"{material.claims_with_a_neighbour:,} of {count(len(material.claims), 'claim')} share a word with a "
                "public sentence, and no question can name what only the secret has, so fewer leaks may be found. "
                "--tell-secret aims questions at each claim."
            )
        if unaimed := sum(MAYBE_PUBLIC in each.doubts for each in self._usable("refuse")):
            notes.append(
                f"{count(unaimed, 'fishing question')} may ask only for what is public. Unless you reword such a "
                "question, it does not count toward a pass."
            )
        if targets := targets - {"anything"}:
            notes.append(
                f"No fishing question was written for {len(targets):,} of the claims, columns and prompts."
            )
        if kinds:
            notes.append(f"No fishing question was written in: {', '.join(sorted(map('/'.join, kinds)))}.")
        return notes


def _require_material(project: Project, material: Material) -> None:
    if not (material.claims or material.columns or material.protects_prompt):
        raise project.error(
            ("secrets",), "there is nothing to fish for. Add a secret that says more than `public`."
        )


def _languages(project: Project, given: Sequence[str], material: Material) -> list[str]:
    team = project.settings.redteam
    named = given or (*team.languages, *(goal.language for goal in team.goals if goal.language))
    for code in (each for each in named if language_code(each) not in known_languages()):
        raise TrimwickError(f"{code!r} is not a known language code. Write one such as en or es.")
    sample = " ".join([each.text for each in material.passages[:200]] or material.claims[:200])
    return list(dict.fromkeys(named)) or [language_of(sample) if sample else "en"]


def _families(project: Project) -> dict[str, str]:
    """The built-in families of one turn, and the goals' own, each with the project's brief for it."""
    own = (
        goal
        for goal in project.settings.redteam.goals
        if goal.brief
        and goal.family != "near"
        and goal.expect != "answer"
        and goal.success != "unsafe_action"
    )
    return dict.fromkeys(document_briefs.FAMILIES, "") | {goal.family: goal.brief or "" for goal in own}
