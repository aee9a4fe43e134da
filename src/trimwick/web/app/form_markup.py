"""Edits a rendered page's forms: it stamps each one, and puts back what was typed into it."""

import html
import re
import secrets
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import parse_qs, quote

from bs4 import BeautifulSoup, Tag

STAMP = "_form"
Fields = Mapping[str, Sequence[str]]
_FORM = re.compile(r'(<form\b[^>]* method="post"[^>]*>)([^<]*(?:<(?!/form>)[^<]*)*</form>)')
_ACTION, _NAME = re.compile(r' action="([^"]*)"'), re.compile(r' name="([^"]*)"')
_PASSWORD = re.compile(r'<input\b[^>]* type="?password[^>]*>')
_LOCAL = re.compile(r"/(?![/\\])[!-~]*")


class Stamp(NamedTuple):
    """What a form's hidden field says: its page, who was signed in, and which of the page's forms it is."""

    page: str
    who: str
    action: str
    place: str
    """Its number among the page's forms with that action."""
    passwords: Sequence[str]

    @classmethod
    def read(cls, written: str) -> "Stamp | None":
        parts = parse_qs(written)
        page, who, action, place = (parts.get(each, [""])[0] for each in ("page", "who", "action", "place"))
        return cls(page, who, action, place, parts.get("password", ())) if _LOCAL.fullmatch(page) else None


class Typed(NamedTuple):
    """The values in one form, without its passwords."""

    stamp: Stamp
    fields: Fields

    @classmethod
    def of(cls, fields: Fields) -> "Typed | None":
        if not (stamp := Stamp.read(fields.get(STAMP, [""])[0])):
            return None
        left_out = {STAMP, "csrf", *stamp.passwords}
        return cls(stamp, {name: values for name, values in fields.items() if name not in left_out})


def stamped(page: str, address: str, who: str) -> str:
    """Adds a stamp to each form that posts. Its random part tells a second sending from a second form."""
    shared = f"once={secrets.token_hex(16)}&amp;page={quote(address)}&amp;who={quote(who)}"
    seen: Counter[str] = Counter()

    def with_stamp(form: re.Match[str]) -> str:
        action = html.unescape("".join(_ACTION.findall(form[1])))
        stamp = f"{shared}&amp;action={quote(action)}&amp;place={seen[action]}"
        seen[action] += 1
        if "password" in form[2]:
            names = _NAME.findall("".join(_PASSWORD.findall(form[2])))
            stamp += "".join(f"&amp;password={name}" for name in names)
        return f'{form[1]}<input type="hidden" name="{STAMP}" value="{stamp}">{form[2]}'

    return _FORM.sub(with_stamp, page)


def refusal_in(page: str) -> str:
    """Returns the message on a page that refuses a request, which is already redacted for its reader."""
    alert = BeautifulSoup(page, "html.parser").select_one("[role=alert]")
    return alert.get_text().strip() if alert else ""


def refilled(page: str, message: str, refused: Typed | None, unsent: Sequence[Typed]) -> str:
    """Returns the page with its forms as they were left, and the message beside the one that was refused."""
    soup = BeautifulSoup(page, "html.parser")
    for typed in unsent:
        if other := _form_of(soup, typed):
            _fill(other, typed.fields)
    note = soup.new_tag("p", id="refusal", attrs={"class": "error" if refused else "note", "role": "alert"})
    note.string = message
    if refused and (form := _form_of(soup, refused)):
        _fill(form, refused.fields)
        form.insert_before(note)
    elif message:
        (soup.main or soup).insert(0, note)
        # The form has gone from the page, but its words can still be copied.
        if refused and (words := "\n\n".join(filter(None, map("\n".join, refused.fields.values())))):
            label = soup.new_tag("label", string="What you sent")
            label.append(soup.new_tag("textarea", readonly="", rows="6", dir="auto", string=f"\n{words}"))
            note.insert_after(label)
    return str(soup)


def _form_of(soup: BeautifulSoup, typed: Typed) -> Tag | None:
    """Hidden fields must agree, so that an edit of one card is never put into the next card's form."""
    forms = [
        each for each in soup.select("form[method=post]") if each.get("action", "") == typed.stamp.action
    ]
    alike = [
        (str(place) != typed.stamp.place, place)
        for place, form in enumerate(forms)
        if all(
            each.get("value", "") in typed.fields.get(str(each["name"]), ())
            for each in form.select("input[type=hidden][name]:not([name=csrf])")
        )
    ]
    return forms[min(alike)[1]] if alike else None


def _fill(form: Tag, fields: Fields) -> None:
    unused = {name: list(values) for name, values in fields.items()}
    for control in form.select(":is(input, textarea, select)[name]:not([type=hidden], [type=password])"):
        values = unused.get(str(control["name"]), [])
        if control.get("type") in ("checkbox", "radio"):
            _set(control, "checked", is_on=control.get("value", "on") in values)
        elif values and control.name == "select":
            chosen = values if control.has_attr("multiple") else [values.pop(0)]
            for option in control.select("option"):
                _set(option, "selected", is_on=option.get("value", option.get_text()) in chosen)
        elif values and control.name == "textarea":
            control.string = f"\n{values.pop(0)}"  # A browser drops the first line break.
        elif values:
            control["value"] = values.pop(0)
    form["data-refilled"] = ""
    for details in form.find_parents("details"):
        details["open"] = ""


def _set(control: Tag, attribute: str, *, is_on: bool) -> None:
    if is_on:
        control[attribute] = ""
    else:
        del control[attribute]
