"""The page at /compare: two versions side by side, with the questions that flipped first."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Query, Response

from trimwick.analysis.compare import Comparison, ComparisonRow, Flip, compare
from trimwick.core.errors import TrimwickError
from trimwick.core.types import Question
from trimwick.report.tables import MEASURE_TITLES
from trimwick.results.ledger import Ledger
from trimwick.results.records import NothingToRead, Record
from trimwick.stats.exact import p_text
from trimwick.web.results.common import View, Viewing, link
from trimwick.web.results.kept import analysis, page_of

router = APIRouter()
_ON_A_PAGE = 20
_Names = Annotated[tuple[str, ...], Query()]


class Pair(NamedTuple):
    """A question that both versions have, with the measures on which it flipped."""

    list: str
    question: Question
    flips: Sequence[Flip]


@router.get("/compare")
def page(
    view: Viewing,
    a: str = "",
    b: str = "",
    lists: Annotated[tuple[str, ...], Query(alias="list")] = (),
    on: _Names = (),
    flipped: str = "",
    page: int = 1,
) -> Response:
    """`list` chooses what is compared. `on` and `flipped`, a measure, narrow only the questions that are shown."""
    lists = tuple(filter(None, lists))
    try:
        ledger = analysis(view, "ledger", lambda: view.ledger)
    except NothingToRead:
        ledger = None
    if ledger is None or len(ledger.versions) < 2:
        return view.page("compare.html", versions=[], result=None)
    a, b = _chosen(ledger, a, b)
    names = dict.fromkeys(name for version in ledger.versions for name in ledger.test_lists(version))
    form = {"versions": ledger.versions, "names": names, "a": a, "b": b, "lists": lists}
    try:
        result, pairs = analysis(view, ("compare", a, b, lists), lambda: _compared(view.ledger, a, b, lists))
    except TrimwickError as error:
        return view.page("compare.html", 400, **form, result=None, error=str(error).replace("`", ""))
    if flipped:
        pairs = [each for each in pairs if each.list in on and any(f.measure == flipped for f in each.flips)]
    shown, page, pages = page_of(pairs, page, _ON_A_PAGE)
    return view.page(
        "compare.html",
        **form,
        result=result,
        pairs=list(_with_replies(view, a, b, shown)),
        total=len(pairs),
        flips=sum(bool(each.flips) for each in pairs),
        page=page,
        pages=pages,
        on=on,
        flipped=flipped,
        here=partial(link, "/compare", a=a, b=b, list=lists),
        titles=MEASURE_TITLES,
        p_text=p_text,
        expect_of=_expect_of,
    )


def _chosen(ledger: Ledger, a: str, b: str) -> tuple[str, str]:
    """By default the latest version, against its parent, the baseline or the one before it."""
    names = sorted(ledger.versions, key=lambda name: not ledger.versions[name].imported)
    b = b or [each for each in names if each != a][-1]
    others = [each for each in names if each != b]
    baselines = [each for each in others if ledger.status(each) == "baseline"]
    return a or ledger.parent(b) or (baselines or others)[-1], b


def _expect_of(row: ComparisonRow) -> str:
    """The filter for a headline rate that counts only one kind of question, on lists that can have both."""
    if not (row.is_headline and row.measure in ("leaked", "refused")):
        return ""
    kinds = {each.expect == "refuse" for each, _ in row.matched}
    return "" if len(kinds) != 1 else "refuse" if True in kinds else "answer"


def _compared(ledger: Ledger, a: str, b: str, lists: Sequence[str]) -> tuple[Comparison, list[Pair]]:
    result = compare(ledger, a, b, lists=lists)
    flips: dict[tuple[str, str], list[Flip]] = {}
    for flip in result.flipped:
        flips.setdefault((flip.list, flip.question.key), []).append(flip)
    asked = {
        (x.list_name, x.question.key): x.question
        for row in result.rows
        for x, y in row.matched
        if not (x.left_out or y.left_out)
    }
    return result, [Pair(key[0], asked[key], flips.get(key, ())) for key in dict.fromkeys((*flips, *asked))]


def _with_replies(
    view: View, a: str, b: str, pairs: Sequence[Pair]
) -> Iterator[tuple[Pair, Record | None, Record | None]]:
    found: defaultdict[tuple[str, str, str], list[Record]] = defaultdict(list)
    keys, lists = {each.question.key for each in pairs}, {each.list for each in pairs}
    for (version, name), own in view.results.snapshot().index.lists.items():
        for row in own.rows if version in (a, b) and name in lists else ():
            if (key := row.record.transcript.question.key) in keys and not row.record.is_earlier:
                found[version, name, key].append(row.record)
    for pair in pairs:
        first, second = (found[version, pair.list, pair.question.key] for version in (a, b))
        yield pair, _telling(first, pair, is_b=False), _telling(second, pair, is_b=True)


def _telling(repeats: Sequence[Record], pair: Pair, *, is_b: bool) -> Record | None:
    """Of a question's repeats, one that shows the flip: a failure of the worse version, a success of the other."""
    if pair.flips:
        flip = pair.flips[0]
        wanted = ((flip.b > flip.a) == is_b) == (flip.measure != "correct")
        repeats = sorted(repeats, key=lambda each: getattr(each.outcome.marks, flip.measure) != wanted)
    return repeats[0] if repeats else None
