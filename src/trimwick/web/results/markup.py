"""Turns a reply into HTML that hides none of its words and loads nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from trimwick.core.wording import printable

_LONGEST = 20_000
_HAS_MARKDOWN = re.compile(r"[*`|]|^\s*(?:[#>-]|\d+[.)] )", re.MULTILINE)
_SYNTAX = re.compile(r"[\s*_`~|#>:+.)\\-]")


def marked(text: str, words: Iterable[str] = ()) -> Markup:
    """Returns the text escaped, with the words in <mark>."""
    wanted = sorted({each for each in words if each and each in text}, key=len, reverse=True)
    pieces = re.split(f"({'|'.join(map(re.escape, wanted))})", text) if wanted else [text]
    return Markup().join(
        Markup("<mark>{}</mark>").format(printable(piece)) if index % 2 else printable(piece)
        for index, piece in enumerate(pieces)
    )


def formatted(text: str, words: Sequence[str] = ()) -> Markup | None:
    """Renders Markdown, or returns None if there is none or it would hide a character or split one of the words.

    Links, images, comments and HTML are not parsed, so they show as they were written.
    """
    if len(text) > _LONGEST or not _HAS_MARKDOWN.search(text):
        return None
    tokens = [each for block in _parser().parse(printable(text)) for each in block.children or [block]]
    visible = "".join(each.info + each.content for each in tokens)
    if _SYNTAX.sub("", visible) != _SYNTAX.sub("", printable(text)):
        return None
    if any(word in text and not any(word in each.content for each in tokens) for word in words):
        return None
    return Markup().join(piece for each in tokens for piece in _html(each, words))


@cache
def _parser() -> MarkdownIt:
    rules = ["backticks", "blockquote", "emphasis", "fence", "heading", "list", "newline", "table"]
    return MarkdownIt("zero").enable(rules)


def _html(token: Token, words: Sequence[str]) -> Iterator[Markup]:
    tag = "h4" if token.type.startswith("heading") else token.tag
    if token.hidden:
        return
    if token.type == "fence":
        yield Markup("<pre><small>{}</small>{}</pre>").format(token.info, marked(token.content, words))
    elif token.type == "code_inline":
        yield Markup("<code>{}</code>").format(marked(token.content, words))
    elif token.type.endswith("break"):
        yield Markup("<br>")
    elif token.type == "list_item_open" and token.info:
        # A browser would count from the first item, and so hide the numbers that were written.
        yield Markup('<li class="numbered">{}{} ').format(escape(token.info), token.markup)
    elif token.nesting:
        yield Markup("<{}>" if token.nesting > 0 else "</{}>").format(tag)
    else:
        yield marked(token.content, words)
