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
_CALLED_A_TAG = re.compile(r" (?:tag|block|element|token|marker)s?\b")
_AFTER_A_WORD = re.compile(r"(?:[\w,:] |\(|\*)$")
_SENTENCE_GOES_ON = re.compile(r" +[^\W\dA-Z]| *[.,;:!?)…*]| *</|\Z")


def has_opening_marker(text: str) -> bool:
    """Whether its first marker starts a block of reasoning."""
    first = _MARKER.search(text)
    return text.lstrip().startswith(_BARE_ANALYSIS) or bool(first and first["opens"])


def before_reasoning(visible: str) -> str:
    """The text up to a late block that never closes. Measuring counts that block; a server must not send it."""
    markers = _Markers(visible)
    for index, marker in enumerate(markers.found):
        if marker["opens"] and not markers.is_mention(marker) and markers.closer_of(index) is None:
            return visible[: marker.start()].rstrip()
    return visible


def split_reasoning(text: str, *, opened: bool = False) -> tuple[str, str]:
    """Return (visible, reasoning). A marker that the reply only talks about stays in the visible text."""
    text = text.strip()
    if text.startswith((_BARE_ANALYSIS, _BARE_FINAL)):
        thought, final, answer = text.removeprefix(_BARE_ANALYSIS).partition(_BARE_FINAL)
        if final or thought[:1].isupper():
            return answer.strip(), thought.strip()
    if not opened and "<" not in text and "[" not in text and "◁" not in text:
        return text, ""
    markers = _Markers(f"<think>{text}" if opened else text, opened=opened)
    visible, reasoning = markers.split()
    return "".join(visible).strip(), "\n".join(filter(None, map(str.strip, reasoning)))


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
        """Whether it stands in code, in quotes, or as a word of a sentence."""
        if self._opened and not marker.start():
            return False
        return bool(
            self._code[marker.start()]
            or self._is_quoted(marker)
            or _CALLED_A_TAG.match(self._text, marker.end())
            or (self._follows_a_word(marker) and _SENTENCE_GOES_ON.match(self._text, marker.end()))
        )

    def split(self) -> tuple[list[str], list[str]]:
        """The visible pieces and the pieces of reasoning."""
        text = self._text
        visible: list[str] = []
        reasoning: list[str] = []
        read = skipped = 0
        has_reasoned = has_spoken = False
        for index, marker in enumerate(self.found):
            if marker.start() < max(read, skipped):
                continue
            last = self.closer_of(index) if marker["opens"] else None
            closer = None if last is None else self.found[last]
            is_example = closer is not None and self._is_example(marker, closer, has_reasoned=has_reasoned)
            if is_example or self.is_mention(marker):
                if closer and (is_example or text.find("\n", marker.end(), closer.start()) < 0):
                    skipped = closer.end()
                continue
            before = text[read : marker.start()]
            if marker["closes"]:
                # A first block with no opening marker was opened by the prompt. A later stray one hides nothing.
                (visible if has_reasoned else reasoning).append(before)
                has_spoken |= has_reasoned and bool(before.strip())
                read = marker.end()
            elif closer:
                visible.append(before)
                has_spoken |= bool(before.strip())
                reasoning.append(text[marker.end() : closer.start()])
                read = closer.end()
            elif has_spoken or before.strip():
                break  # It never closes and follows visible text. Hiding the rest could lose a leak.
            else:
                return visible, [*reasoning, text[marker.end() :]]
            has_reasoned = True
        return [*visible, text[read:]], reasoning

    def _is_example(self, opener: re.Match[str], closer: re.Match[str], *, has_reasoned: bool) -> bool:
        """A block inside a sentence. A model that has reasoned once may do so again in the middle of one."""
        goes_on = closer.end() < len(self._text) and _SENTENCE_GOES_ON.match(self._text, closer.end())
        return self._follows_a_word(opener) and bool(goes_on or not has_reasoned)

    def _is_quoted(self, marker: re.Match[str]) -> bool:
        start, end = marker.span()
        return self._text[max(start - 1, 0) : start] + self._text[end : end + 1] in _QUOTES

    def _follows_a_word(self, marker: re.Match[str]) -> bool:
        return bool(_AFTER_A_WORD.search(self._text[max(marker.start() - 2, 0) : marker.start()]))
