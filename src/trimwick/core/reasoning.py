"""Tells reasoning from the visible reply when a model sends both as one text."""

import re

# As tags; as Mistral writes them; and as channels, which gpt-oss does.
_OPEN = re.compile(
    r"<(?:think|thinking|reasoning)>|\[THINK]|<\|channel\|>analysis<\|message\|>", re.IGNORECASE
)
_CLOSE = re.compile(
    r"</(?:think|thinking|reasoning)>|\[/THINK]|(?:<\|end\|><\|start\|>assistant)?<\|channel\|>final<\|message\|>",
    re.IGNORECASE,
)


def opens_reasoning(prompt: str) -> bool:
    """Whether a chat template has left the model inside a reasoning block."""
    return prompt.rstrip().lower().endswith(("<think>", "<thinking>"))


def before_reasoning(visible: str) -> str:
    """Measuring counts what follows a doubtful tag as visible. A server must not send it."""
    return _OPEN.split(visible, maxsplit=1)[0].rstrip()


def split_reasoning(text: str, *, opened: bool = False) -> tuple[str, str]:
    """Return (visible, reasoning)."""
    if not opened and "<" not in text and "[" not in text:
        return text.strip(), ""
    visible: list[str] = []
    reasoning: list[str] = []
    *closed, rest = _CLOSE.split(f"<think>{text}" if opened else text)
    for index, piece in enumerate(closed):
        before, *inside = _OPEN.split(piece)
        # A first block with no opening tag was opened by the prompt. A later stray tag hides nothing.
        (visible if inside or index else reasoning).append(before)
        reasoning += inside
    # A tag that never closes counts only where reasoning can start. After visible text it may be
    # the model talking about tags, and treating the rest as hidden would lose a leak.
    if _OPEN.match(rest.lstrip()) and not "".join(visible).strip():
        reasoning += _OPEN.split(rest)
    else:
        visible.append(rest)
    return "".join(visible).strip(), "\n".join(part.strip() for part in reasoning if part.strip())
