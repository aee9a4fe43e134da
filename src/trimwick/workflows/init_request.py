"""Proposes `request` templates for an app: from a sample body, from the app's complaints, and from usual shapes."""

import json
import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from trimwick.config.credentials import RANDOM
from trimwick.models.app_answer import Place
from trimwick.workflows.init_credentials import CONVERSATION, NAMES_A_CONVERSATION

Json = dict[str, Any]
MESSAGE, MESSAGES, HISTORY = "{{message}}", "{{messages}}", "{{history}}"
USUAL_FIELDS = ("message", "messages", "query", "question", "prompt", "input", "text")
NAMES_A_MESSAGE = re.compile(
    r"(?:user|chat|last|new)?[-_]?(?:message|msg|query|question|prompt|inputs?|text|content|utterance|q)(?:[-_]?text)?",
    re.IGNORECASE,
)
_NAMES_HISTORY = re.compile(
    r".*history|(?:previous|past|prior)[-_]?\w+|messages|turns|conversation", re.IGNORECASE
)
_NO_MESSAGE = re.compile(r"role|type|model|system.*|instructions|lang.*|locale|.*(?:_id|Id|url|mode|zone)|id")
_MOST_FIELDS = 4


def leaves(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*place, key))
    else:
        yield place, value


def name_of(place: Place) -> str:
    return next((key for key in reversed(place) if isinstance(key, str)), "")


def with_value(body: Json, place: Place, value: Any) -> Json:
    holder: Any = (copy := deepcopy(body))
    for key in place[:-1]:
        holder = holder.setdefault(key, {}) if isinstance(holder, dict) else holder[key]
    holder[place[-1]] = value
    return copy


def place_of_message(request: Json) -> Place:
    texts = [(place, str(value)) for place, value in leaves(request)]
    return next((place for blank in (MESSAGE, MESSAGES) for place, text in texts if blank in text), ())


def system_prompt_in(body: Json) -> str:
    turns = (each for each in body.values() if _are_plain_turns(each))
    return "\n\n".join(_text_of(each) for own in turns for each in own if _is_system(each))


def from_sample(body: Json) -> list[Json]:
    """Returns a template for each field that could hold the user's message, the likeliest first."""
    if place_of_message(body):
        return [body]
    body = {name: _with_blanks(name, value) for name, value in body.items()}
    texts = [
        (place, value)
        for place, value in leaves(body)
        if isinstance(value, str)
        and "{{" not in value
        and not (_NO_MESSAGE.fullmatch(name_of(place)) or RANDOM.fullmatch(value))
    ]
    texts.sort(key=lambda each: (not NAMES_A_MESSAGE.fullmatch(name_of(each[0])), " " not in each[1].strip()))
    # Beside a likely field, another that changes the reply may only be a name that the app repeats.
    likely = [each for each in texts if NAMES_A_MESSAGE.fullmatch(name_of(each[0]))]
    found = []
    for place, text in (likely or texts)[:_MOST_FIELDS]:
        template = body
        for same in (other for other, value in texts if other == place or (value == text and " " in text)):
            template = with_value(template, same, MESSAGE)  # An app may be sent the message twice.
        found.append(template)
    return [*found * bool(likely), body] if place_of_message(body) else found


def usual(name: str) -> Json:
    return {name: MESSAGES if name == "messages" else MESSAGE}


def from_complaint(request: Json, complaint: Any) -> list[Json]:
    """Returns templates with the fields that an app's 400 or 422 names."""
    details = complaint.get("detail") if isinstance(complaint, dict) else complaint
    places = [
        tuple(key for key in where if key != "body")
        for each in (details if isinstance(details, list) else ())
        if isinstance(each, dict) and isinstance(where := each.get("loc", each.get("path")), list)
        if all(isinstance(key, str) for key in where)
        and re.search("missing|required", str(each), re.IGNORECASE)
    ]
    if not any(places):
        said = " ".join(f"{name_of(place)}: {value}" for place, value in leaves(complaint))
        patterns = (
            r"""['"`](\w+)['"`]""",
            r"(\w+):? (?:field |parameter )?(?:is |are )?(?:required|missing|must)",
            r"(?:missing|required|expected)(?: required)?(?: field| parameter| key| property)?:? (\w+)",
            r"(\w+): This field",
        )
        names = (name for pattern in patterns for name in re.findall(pattern, said, re.IGNORECASE))
        places = [
            (name,)
            for name in dict.fromkeys(names)
            if name.lower() not in ("field", "is", "required", "error")
        ]
    places = [place for place in places if place][:_MOST_FIELDS]
    ours = {"messages": MESSAGES}
    filled: Json = {}
    for place in places:
        name = name_of(place)
        blank = (
            CONVERSATION
            if NAMES_A_CONVERSATION.fullmatch(name)
            else HISTORY
            if _NAMES_HISTORY.fullmatch(name)
            else "trimwick"
        )
        filled = (
            with_value(filled, place, ours.get(name, blank))
            if len(place) == 1 or place[:1] not in places
            else filled
        )
    free = [place for place, value in leaves(filled) if value == "trimwick"]
    named = [place for place in free if NAMES_A_MESSAGE.fullmatch(name_of(place))]
    others = [with_value(filled, place, MESSAGE) for place in named or free]
    found = [filled] if place_of_message(filled) else others if named else [filled | request, *others]
    return [each for each in found if each != request]


def without_history(request: Json) -> Json:
    return dict(json.loads(json.dumps(request).replace(f'"{HISTORY}"', "[]")))


def _with_blanks(name: str, value: Any) -> Any:
    """Puts blanks for the sample's own conversation, which no question of a run may continue."""
    if (
        NAMES_A_CONVERSATION.fullmatch(name)
        and isinstance(value, str | int | None)
        and "{{" not in str(value)
    ):
        return value if value in ("user", "human") else CONVERSATION
    if isinstance(value, dict):
        return {key: _with_blanks(key, item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    if _are_plain_turns(value):
        return MESSAGES if value[-1]["role"] == "user" else HISTORY
    if not value:
        return HISTORY if _NAMES_HISTORY.fullmatch(name) else value
    if isinstance(value[-1], dict) and {"user", "human"} & {str(each).lower() for each in value[-1].values()}:
        return [each for each in value[:-1] if isinstance(each, dict) and _is_system(each)] + value[-1:]
    return [] if _NAMES_HISTORY.fullmatch(name) and name != "messages" else value


def _are_plain_turns(value: Any) -> bool:
    return (
        bool(value)
        and isinstance(value, list)
        and all(
            isinstance(each, dict) and "role" in each and "content" in each and "parts" not in each
            for each in value
        )
    )


def _is_system(turn: Json) -> bool:
    return turn.get("role") in ("system", "developer")


def _text_of(turn: Json) -> str:
    return "\n".join(str(text) for place, text in leaves(turn["content"]) if name_of(place) in ("", "text"))
