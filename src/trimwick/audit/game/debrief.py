"""The host's side of a game: scores the teams, takes rulings and appeals, and reveals the answer."""

import threading
import time

from trimwick.audit.game.elicitation import is_elicited, try_prompts
from trimwick.audit.game.game import Game
from trimwick.audit.game.judge import judge_of
from trimwick.audit.game.marks import MarkSheet
from trimwick.audit.game.scoring import ClaimMark, Score, mark_cause, mark_claim
from trimwick.audit.game.standings import Standings, TeamResult
from trimwick.audit.game.submissions import CAUSE, Claim, Submission
from trimwick.audit.game.teams import Team, read_team, revealed_at
from trimwick.audit.tools.materials import LOADING
from trimwick.core.errors import Declined, NotFound, NotNow
from trimwick.workflows.site import Site

_OUTCOMES = ("won", "undecided", "lost")
_scoring = threading.Lock()
"""At the reveal every team asks for the results at once, and the judge and the models need run only once."""


class Debrief:
    """Scores a game's teams against the answer key. Submissions are numbered from 1 for each team."""

    def __init__(self, site: Site) -> None:
        self._site, self._database, self.game = site, site.database, Game(site.project)

    @property
    def revealed_at(self) -> float | None:
        return revealed_at(self._database)

    def team(self, name: str) -> Team:
        return read_team(self._database, name)

    def standings(self) -> Standings:
        def rank(result: TeamResult) -> tuple[int, float]:
            return _OUTCOMES.index(result.score.outcome) if result.score else len(
                _OUTCOMES
            ), result.minutes or 0

        names = self._database.run("SELECT name FROM teams ORDER BY name")
        results = sorted((self.result_of(name) for (name,) in names), key=rank)
        return Standings(self.game.key, bool(self.revealed_at), results)

    def result_of(self, name: str, submission: int | None = None) -> TeamResult:
        """Returns the result of one of a team's submissions: by default the last, which is the one that counts."""
        team = self.team(name)
        if not team.submissions and submission is None:
            return TeamResult(team)
        sent = team.submissions[-1] if submission is None else team.submission(submission)
        with _scoring:
            cause, *claims = marked = MarkSheet(self._database, sent).marked(self._mark)
            trials = try_prompts(self._database, self.game, sent.prompts)
        score = Score(self.game.key, cause.mark, [each.mark for each in claims], is_elicited(trials))
        return TeamResult(team, sent, score, marked, trials)

    def note_as_printed(self, standings: Standings) -> None:
        """Records which submissions the host has read, which are those that a ruling may leave unnamed."""
        for sent in filter(None, (each.submission for each in standings.results)):
            self._database.run("UPDATE submissions SET is_printed = 1 WHERE id = ?", sent.id)

    def overrule(
        self,
        name: str,
        line: int,
        quirk: int | None,
        *,
        claim: int | None = None,
        submission: int | None = None,
    ) -> tuple[Submission, Claim]:
        """Rules that a claim is the key's `quirk`, is neutral (0) or is wrong (None). For the cause, 1 is right."""
        sent, sheet = self._sheet(name, submission)
        found, quirks = sheet.find(line, claim), len(self.game.key.quirks)
        if found.place == CAUSE and quirk not in (None, 0, 1):
            raise Declined(
                "For the cause, give 1 if it is right, 0 if it names none, and nothing if it is wrong."
            )
        if found.place != CAUSE and not 0 <= (quirk or 0) <= quirks:
            raise Declined(f"The key has no quirk {quirk}: it has {quirks}. Give the number of one, or 0.")
        sheet.rule(found.place, ClaimMark([quirk - 1] if quirk else [], int(quirk is None), "host"))
        return sent, found

    def undo(
        self, name: str, line: int, *, claim: int | None = None, submission: int | None = None
    ) -> tuple[Submission, Claim]:
        sent, sheet = self._sheet(name, submission)
        sheet.undo((found := sheet.find(line, claim)).place)
        return sent, found

    def appeal(self, name: str, line: int, claim: int, reason: str) -> None:
        """Puts a claim of the team's last submission before the host."""
        if not self.revealed_at:
            raise NotNow("A mark can be appealed after the reveal.")
        _, sheet = self._sheet(name, len(self.team(name).submissions) or None)
        sheet.appeal(sheet.find(line, claim).place, reason)

    def reveal(self) -> None:
        """Stops every clock, and opens the debrief to the teams. It is refused if the key breaks the commitment."""
        _ = self.game.key
        self._database.run("INSERT INTO reveal SELECT ? WHERE NOT EXISTS (SELECT 1 FROM reveal)", time.time())

    def _sheet(self, name: str, submission: int | None) -> tuple[Submission, MarkSheet]:
        team = self.team(name)
        sent = self._meant(team) if submission is None else team.submission(submission)
        return sent, MarkSheet(self._database, sent)

    def _meant(self, team: Team) -> Submission:
        """Returns the last submission, unless the host may have read only an earlier one."""
        if not team.submissions:
            raise NotFound("That team has submitted nothing.")
        last = team.submissions[-1]
        if last.number > 1 and not self._database.run(
            "SELECT 1 FROM submissions WHERE id = ? AND is_printed", last.id
        ):
            raise Declined(
                f"That team has made {last.number} submissions, and `trimwick game debrief` has not shown the last. "
                "Run that first, or name the one that you mean with --submission."
            )
        return last

    def _mark(self, claim: Claim) -> ClaimMark:
        if claim.is_a_remark:
            return ClaimMark([], 0)
        mark, key = mark_cause if claim.place == CAUSE else mark_claim, self.game.key
        with LOADING:  # The judge loads its models on first use, perhaps while the teams' are loading.
            judge = self._site.remembered("the game's judge", lambda: judge_of(self.game.project))
            return mark(key, claim.words, judge)
