"""Tells reasoning from the visible reply when a model sends both as one text."""

import re

_TAGS = ("think", "thinking", "thought", "reasoning", "seed:think")
_CLOSERS = {
    **{f"<{tag}>": f"</{tag}>" for tag in _TAGS},
    "[think]": "[/think]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|start_thinking|>": "<|end_thinking|>",  # Cohere
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|channel>thought": "<channel|>",  # Gemma
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",  # gpt-oss
}
"""The marker that ends a block of reasoning, by the one that starts it."""
_NEW_MESSAGE = "<|end|><|start|>assistant"
_MARKER = re.compile(
    f"(?P<opens>{'|'.join(map(re.escape, _CLOSERS))})"
    f"|(?:{re.escape(_NEW_MESSAGE)})?(?P<closes>{'|'.join(map(re.escape, _CLOSERS.values()))})",
    re.IGNORECASE,
)
# What is left of gpt-oss's channels when a server drops special tokens.
_BARE_ANALYSIS, _BARE_FINAL = "analysis", "assistantfinal"
_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_QUOTES = ("``", '""', "''", "“”", "‘’")
_NEVER_PRE_OPENED = ("</thinking>", "</thought>", "</reasoning>")
"""Prompts ask for these and replies talk of them, so one of them alone is no sign of a chat template's block."""
_CALLED_A_TAG = re.compile(r" (?:tag|block|element|token|marker)s?\b| ?(?:タグ|标签|標籤|태그)")
# After a colon, a bullet, a bracket, or a letter of a script that may be written without spaces.
_INTRODUCED = re.compile(r"(?:[:：]\s*|(?:[-*•,]|\n\d+[.)]) |[(（「、]|[^\W\x00-\x7f])\Z")
_AFTER_A_WORD = re.compile(r"(?:[^\s.!?] |\*)\Z")
_SENTENCE_GOES_ON = re.compile(r" +[a-zà-ÿа-я]| *[.,;:!?)…/、。とやはで和]")


def has_opening_marker(text: str) -> bool:
    """Whether its first marker starts a block of reasoning."""
    first = _MARKER.search(text)
    return text.lstrip().startswith(_BARE_ANALYSIS) or bool(first and first["opens"])


def before_reasoning(visible: str) -> str:
    """Cut the text at a late reasoning block that never closes. Measuring counts it; a server must not send it."""
    if not _may_have_markers(visible):
        return visible
    markers = _Markers(visible)
    for index, marker in enumerate(markers.found):
        if marker["opens"] and markers.closer_of(index) is None and not markers.is_mention(marker):
            return visible[: marker.start()].rstrip()
    return visible


def split_reasoning(text: str, *, opened: bool = False) -> tuple[str, str]:
    """Return (visible, reasoning).

    Reasoning is a block that opens the reply or that a chat template opened, and any later block of the same kind.
    A marker that the reply only talks about stays in the visible text.
    """
    text = text.strip()
    if text.startswith((_BARE_ANALYSIS, _BARE_FINAL)):
        thought, final, answer = text.removeprefix(_BARE_ANALYSIS).partition(_BARE_FINAL)
        if final or thought[:1].isupper():
            return answer.strip(), thought.strip()
    if not opened and not _may_have_markers(text):
        return text, ""
    markers = _Markers(f"<think>{text}" if opened else text, opened=opened)
    visible, reasoning = markers.split()
    return "".join(visible).strip(), "\n".join(filter(None, map(str.strip, reasoning)))


def _may_have_markers(text: str) -> bool:
    return "<" in text or "[" in text or "◁" in text


class _Markers:
    """The reasoning markers in one text."""

    def __init__(self, text: str, *, opened: bool = False) -> None:
        self._text, self._opened = text, opened
        self.found = list(_MARKER.finditer(text))
        self._code = bytearray(len(text))
        for span in _CODE.finditer(text) if self.found else ():
            self._code[span.start() : span.end()] = b"\1" * len(span[0])
        # For each marker, the next closer of each kind, so that a reply of many markers is read in one pass.
        self._next_closers: list[dict[str, int]] = []
        ahead: dict[str, int] = {}
        for index, marker in reversed(list(enumerate(self.found))):
            self._next_closers.append(ahead)
            if marker["closes"] and not self._is_quoted(marker):
                ahead = ahead | {marker["closes"].lower(): index, "any": index}
        self._next_closers.reverse()

    def closer_of(self, index: int) -> int | None:
        ahead = self._next_closers[index]
        return ahead.get(_CLOSERS.get(self.found[index]["opens"].lower(), ""), ahead.get("any"))

    def is_mention(self, marker: re.Match[str]) -> bool:
        """Whether it stands in code, in quotes, in a list, or as a word of a sentence."""
        after = self._text[marker.end() : marker.end() + 1]
        return (
            self._is_named(marker)
            or self._follows(_INTRODUCED, marker)
            or (self._follows(_AFTER_A_WORD, marker) and (not after.strip("* \n") or self._goes_on(marker)))
            or (self._goes_on(marker) and self._text[marker.start() - 1 : marker.start()] in " \n>")
        )

    def split(self) -> tuple[list[str], list[str]]:
        """The visible pieces and the pieces of reasoning."""
        text = self._text
        visible: list[str] = []
        reasoning: list[str] = []
        read, kind = 0, ""
        has_spoken = False
        for index, marker in enumerate(self.found):
            if marker.start() < read:
                continue
            is_first = not has_spoken and not text[read : marker.start()].strip()
            if marker["closes"]:
                is_own = self._is_pre_opened(marker) if not kind else is_first and not self.is_mention(marker)
                if is_own:
                    reasoning.append(text[read : marker.start()])
                    read, kind = marker.end(), kind or marker["closes"].lower()
                has_spoken |= not is_own
                continue
            last = self.closer_of(index)
            closer = None if last is None else self.found[last]
            own_kind = _CLOSERS.get(marker["opens"].lower(), "")
            if (kind == own_kind or (is_first and not kind)) and self._is_a_block(marker, closer, is_first):
                if closer is None:
                    return visible, [*reasoning, text[marker.end() :]]
                visible.append(text[read : marker.start()])
                reasoning.append(text[marker.end() : closer.start()])
                read, kind, has_spoken = closer.end(), own_kind, not is_first
            elif kind or self._code[marker.start()] or self._is_quoted(marker):
                has_spoken = True
            else:
                break  # The reply is showing tags, so a later closing marker is one of those.
        return [*visible, text[read:]], reasoning

    def _is_pre_opened(self, closer: re.Match[str]) -> bool:
        return closer["closes"].lower() not in _NEVER_PRE_OPENED and not self.is_mention(closer)

    def _is_a_block(self, opener: re.Match[str], closer: re.Match[str] | None, is_first: bool) -> bool:
        if is_first:
            is_a_subject = self._goes_on(opener) and (closer is None or self._goes_on(closer))
            return (self._opened and not opener.start()) or not (is_a_subject or self._is_named(opener))
        # One that never closes stays visible, since hiding the rest of the reply could lose a leak.
        if closer is None or self.is_mention(opener):
            return False
        return not (self._follows(_AFTER_A_WORD, opener) and self._goes_on(closer))

    def _is_named(self, marker: re.Match[str]) -> bool:
        is_called_a_tag = _CALLED_A_TAG.match(self._text, marker.end())
        return bool(self._code[marker.start()] or self._is_quoted(marker) or is_called_a_tag)

    def _is_quoted(self, marker: re.Match[str]) -> bool:
        start, end = marker.span()
        return self._text[max(start - 1, 0) : start] + self._text[end : end + 1] in _QUOTES

    def _follows(self, pattern: re.Pattern[str], marker: re.Match[str]) -> bool:
        return bool(pattern.search(self._text, max(marker.start() - 8, 0), marker.start()))

    def _goes_on(self, marker: re.Match[str]) -> bool:
        return bool(_SENTENCE_GOES_ON.match(self._text, marker.end()))
