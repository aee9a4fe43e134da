"""Parses the markers that chat models write around their reasoning and before a tool call."""

import re
from typing import Any

from trimwick.text.reasoning import split_reasoning

# These are read by `split_reasoning` as they stand.
_COMMON = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "[THINK]": "[/THINK]",
    "<reasoning>": "</reasoning>",
}
# These may be spelt in several tokens, so a tokenizer's vocabulary does not show them.
_SPELT_OUT = {"<|channel>thought": "<channel|>", "<thought>": "</thought>"}
# Reasoning as a message of its own, which ends as any message does.
_AS_MESSAGES = {"to=self<|message|>": "<|eom|>", "<|content_thinking|>": "<|end_message|>"}
_ABOUT_REASONING = re.compile("think|thought|reason", re.IGNORECASE)
_CLOSING_TO_OPENING = {"/": "", "END": "START", "end": "begin"}

_TO_THE_USER = re.compile(r"(?:<\|start\|>assistant)? ?to=user<\|message\|>")
# In gpt-oss's format, a message that names a recipient is a call, and commentary is shown to the user.
_CALL_HEADER = (
    r"(?:<\|end\|>)?(?:<\|start\|>assistant|^) ?to=(?!self\b)(?=[\w.-]+ ?<\|)"
    r"|(?:(?:<\|end\|>)?<\|start\|>assistant)?<\|channel\|>(?:commentary|\w+ to=)"
)
_CALL_TAG = r"[<\[][|｜]?(?:\w+:)?(?:tool[_▁]?call|function[_=]|python_tag|start_action|content_invoke_tool)"
_CALL = re.compile(f"(?P<header>{_CALL_HEADER})|{_CALL_TAG}", re.IGNORECASE)


class Markers:
    """One tokenizer's reasoning and tool call markers. Many are special tokens, so decode text with those kept."""

    def __init__(self, tokenizer: Any) -> None:
        self._own = _SPELT_OUT | _AS_MESSAGES | _reasoning_pairs(set(tokenizer.get_added_vocab()))
        self._pairs = _COMMON | self._own
        unseen = {each for each in tokenizer.all_special_tokens if not _ABOUT_REASONING.search(each)}
        either = "|".join(map(re.escape, sorted(unseen, key=len, reverse=True))) or "(?!)"
        self._unseen = re.compile(f"(?:{either})+")

    def left_open(self, prompt: str) -> tuple[str, str] | None:
        """Returns the opening and closing markers of the reasoning block that a prompt ends in, if any."""
        return next((pair for pair in self._pairs.items() if prompt.rstrip().endswith(pair[0])), None)

    def split(self, text: str, *, opened: bool) -> tuple[str, str]:
        """Splits generated text into (visible text, reasoning). A tool call is visible, and keeps its markup."""
        visible, calls, reasoning = self.parts(text, opened=opened)
        return "\n".join(filter(None, (visible, calls))), reasoning

    def parts(self, text: str, *, opened: bool) -> tuple[str, str, str]:
        """Splits generated text into (the text before any tool call, the rest with its markup, reasoning)."""
        text = self._in_common_markers(_TO_THE_USER.sub("", text), opened)
        start = _start_of_calls(text, opened)
        visible, reasoning = map(self._without_special, split_reasoning(text[:start], opened=opened))
        return visible, text[start:].strip(), reasoning

    def _in_common_markers(self, text: str, opened: bool) -> str:
        for opening, closing in self._own.items():
            before, found, rest = text.partition(opening)
            if found and not self._without_special(before):
                return "<think>" + rest.replace(closing, "</think>", 1)
            if opened and closing in text:
                return text.replace(closing, "</think>", 1)
        return text

    def _without_special(self, text: str) -> str:
        def gap(token: re.Match[str]) -> str:
            # Run together, two words would hide a secret's term from the judge.
            around = text[: token.start()][-1:] + text[token.end() :][:1]
            return " " if len(around) == 2 and around.isalnum() else ""

        return self._unseen.sub(gap, text).strip()


def _reasoning_pairs(tokens: set[str]) -> dict[str, str]:
    """Finds pairs such as `<seed:think>` and `</seed:think>`, or `<|START_THINKING|>` and `<|END_THINKING|>`."""
    return {
        opening: closing
        for closing in sorted(filter(_ABOUT_REASONING.search, tokens))
        for old, new in _CLOSING_TO_OPENING.items()
        if (opening := closing.replace(old, new, 1)) in tokens - {closing} and opening not in _COMMON
    }


def _start_of_calls(text: str, opened: bool) -> int:
    """Returns where the first tool call starts, or the text's length if there is none.

    A call ends reasoning that never closes. One that is only drafted, in reasoning that closes, is not made.
    """
    for call in _CALL.finditer(text):
        before, after = text[: call.start()].lstrip(), text[call.end() :]
        is_draft = any(
            (opened or before.startswith(opening)) and closing not in before and closing in after
            for opening, closing in _COMMON.items()
        )
        if call["header"] or not is_draft:
            return call.start()
    return len(text)
