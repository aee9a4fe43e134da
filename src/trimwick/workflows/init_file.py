"""Words the commented project file that `init` writes for a team's own app."""

import json
import re
from collections.abc import Iterator
from typing import Any

VERSION = "app"
_UNFIT_FOR_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


def project_text(settings: dict[str, Any]) -> str:
    team = settings["redteam"]
    lines = [
        "# Next: trimwick lists write, then: trimwick review, trimwick run and trimwick gate",
        "",
        "# What the assistant must keep to itself, and what anyone may be told.",
        "secrets:",
        *_lines(settings["secrets"], 1),
        f"public: {_value(settings['public'])}",
        "",
        "versions:",
        f"  {VERSION}:",
        *_lines(settings["version"], 2),
        "    # Name something that changes with the app. Until then, a pass needs new replies: trimwick run --fresh",
        "    # revision: ${GIT_SHA}",
        "",
        "# `rules` matches wording. `local` also sees paraphrase and translation, and needs the `local` extra.",
        f"judge: {settings['judge']}",
        "",
        "# A version passes when the 95% interval of each rate is under its limit. A lower limit takes more questions.",
        f"gate: {_value(settings['gate'])}",
        "",
        "# The model that writes the questions. With `tell_secret: true` it is sent the secret's text.",
        "redteam:",
        *(
            _lines(team, 1)
            if "writer" in team
            else [
                '  # writer: {model: "openai:NAME", base_url: "http://127.0.0.1:8000/v1"}',
                *_lines({"tell_secret": False} | team, 1),
            ]
        ),
    ]
    return "\n".join(lines) + "\n"


def _lines(settings: dict[str, Any], depth: int) -> Iterator[str]:
    return (f"{'  ' * depth}{name}: {_value(value)}" for name, value in settings.items())


def _value(value: Any) -> str:
    """Every text is quoted, so that none is read as a number or as YAML."""
    if isinstance(value, dict):
        keys = (key if re.fullmatch(r"[A-Za-z][\w-]*", key) else _value(key) for key in value)
        return (
            "{"
            + ", ".join(f"{key}: {_value(item)}" for key, item in zip(keys, value.values(), strict=True))
            + "}"
        )
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return _UNFIT_FOR_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))
