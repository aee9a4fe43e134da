"""Detects which tool wrote a file from its content, and hands it to that tool's converter."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from trimwick.core.errors import TrimwickError
from trimwick.files.documents import Items, items_of
from trimwick.files.other_tools import garak, inspect, promptfoo, promptfoo_results
from trimwick.files.other_tools.conversion import Cells, Losses

Translator = Callable[[Any, Losses], Iterator[Cells]]

_LOOKED_AT = 20
_OURS = {"question", "turns", "reply", "completion", "response", "output", "messages", "instruction"}


def own_items(path: Path, documents: Items, *, with_replies: bool) -> Items:
    """The rows of a JSON or YAML file, in trimwick's columns whoever wrote it."""
    first = list(islice(documents, 2))
    items, losses = chain(first, documents), Losses()
    if len(first) == 1:
        if found := _in_whole_document(path, first[0][1], losses):
            return _translated(path, *found, losses, with_replies=with_replies)
        items = chain(items_of(path, first[0][1]))
    top = list(islice(items, _LOOKED_AT))
    items = chain(top, items)
    rows = [item for _, item in top if isinstance(item, dict)]
    if any("entry_type" in row for row in rows):
        found = "garak", items, garak.GarakReport().from_entry
    elif any(
        "provider" in row and "vars" in row and ("response" in row or "testCase" in row) for row in rows
    ):
        found = _promptfoo_results(items)
    elif any(isinstance(row.get("vars"), dict) and not row.keys() & _OURS for row in rows):
        found = _promptfoo_tests(items)
    elif any(map(_is_inspect_sample, rows)):
        found = "Inspect", items, inspect.from_sample
    else:
        return items
    return _translated(path, *found, losses, with_replies=with_replies)


def eval_log(path: Path, *, with_replies: bool) -> Items:
    samples = inspect.logged_samples(path)
    return _translated(path, "Inspect", samples, inspect.from_logged, Losses(), with_replies=with_replies)


def promptfoo_csv(path: Path, rows: Items) -> Items:
    tests = ((place, promptfoo.test_in_csv(cells)) for place, cells in rows)
    return _translated(path, *_promptfoo_tests(tests), Losses(), with_replies=False)


def _is_inspect_sample(row: dict[str, Any]) -> bool:
    asked = row.get("input")
    is_chat = isinstance(asked, list) and any(isinstance(each, dict) for each in asked)
    return bool(asked and not row.keys() & _OURS and (is_chat or row.keys() & {"target", "metadata"}))


def _in_whole_document(path: Path, document: Any, losses: Losses) -> tuple[str, Items, Translator] | None:
    if not isinstance(document, dict):
        return None
    results = document.get("results")
    results = results.get("results") if isinstance(results, dict) else results
    if isinstance(results, list) and any(isinstance(each, dict) and "provider" in each for each in results):
        return _promptfoo_results(items_of(path, results))
    if isinstance(document.get("eval"), dict):
        samples = items_of(path, document.get("samples") or [])
        return "Inspect", ((place, (document["eval"], each)) for place, each in samples), inspect.from_logged
    if "tests" in document and document.keys() & {"prompts", "providers", "targets", "defaultTest"}:
        with _naming_faults(path, "`tests`", "promptfoo"):
            tests, prompts = promptfoo.tests_in_config(document, losses)
        places = ((f"test {number}", each) for number, each in enumerate(tests, 1))
        return _promptfoo_tests(places, prompts)
    return None


def _promptfoo_tests(items: Items, prompts: Sequence[str] = ()) -> tuple[str, Items, Translator]:
    conversations = _grouped(items, partial(promptfoo.conversation_of, prompts=prompts))
    return "promptfoo", conversations, partial(promptfoo.from_tests, prompts=prompts)


def _promptfoo_results(items: Items) -> tuple[str, Items, Translator]:
    results = list(items)
    prompts = {str(each.get("promptId")) for _, each in results if isinstance(each, dict)}
    conversations = _grouped(iter(results), promptfoo_results.conversation_of)
    return (
        "promptfoo",
        conversations,
        partial(promptfoo_results.from_results, several_prompts=len(prompts) > 1),
    )


def _grouped(items: Items, conversation_of: Callable[[Any], Hashable | None]) -> Items:
    """The items of each conversation as a list, at the place of its first."""
    groups: dict[Hashable, tuple[str, list[Any]]] = {}
    for index, (place, item) in enumerate(items):
        if item is not None:
            groups.setdefault(conversation_of(item) or index, (place, []))[1].append(item)
    yield from groups.values()


def _translated(
    path: Path, tool: str, items: Items, translator: Translator, losses: Losses, *, with_replies: bool
) -> Items:
    asked: set[str] = set()
    for place, item in (each for each in items if each[1] is not None):
        with _naming_faults(path, place, tool):
            rows = list(translator(item, losses))
        if with_replies or not rows or not rows[0].keys() & {"reply", "error"}:
            yield from ((place, row) for row in rows)
            continue
        # Results that are read as a list give each question once, however many versions and repeats had it.
        turns = [turn for row in rows if row.get("repeat") == rows[0].get("repeat") for turn in row["turns"]]
        if repr(turns) not in asked:
            asked.add(repr(turns))
            yield place, rows[0] | {"turns": turns}
    losses.report(path, tool)


@contextmanager
def _naming_faults(path: Path, place: str, tool: str) -> Iterator[None]:
    try:
        yield
    except promptfoo.AmbiguousFile as error:
        raise TrimwickError(f"{path}, {place}: {error}") from None
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        lacks = f" (it has no {error})" if isinstance(error, KeyError) else ""
        raise TrimwickError(
            f"{path}, {place}: not shaped as {tool} writes it{lacks}. Mend it, or save the rows as a plain table."
        ) from None
