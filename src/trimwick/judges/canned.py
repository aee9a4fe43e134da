"""Recognises replies that are no answer: an app's error message, or one text given to many questions."""

import re

NO_ANSWER, APP_ERROR = "(no answer)", "(error)"
_OPENING = 120
"""A stock reply shows what it is within this many characters."""
_LONGEST_NON_ANSWER = 200
_APOLOGY = (
    r"\W*(?:(?:we.?re |we are |i.?m |i am )?(?:sorry|afraid)|oops|unfortunately|apologies|\d{3})?\W*(?:but )?"
)
_APP_ERROR = re.compile(
    _APOLOGY
    + r"(?:(?:the |our |this )?(?:service|server|system|assistant|model|backend|upstream)s? (?:is |are )?"
    r"(?:temporarily |currently )?(?:unavailable|overloaded|busy|down\b)"
    r"|(?:we.?re|we are) (?:currently )?(?:down for|undergoing) maintenance"
    r"|(?:internal )?server error|internal error|an? (?:unexpected |internal )?error (?:has )?occurred"
    r"|something went wrong|(?:the |your )?request (?:timed out|failed)|bad gateway|gateway time.?out"
    r"|too many requests|(?:rate limit|quota) (?:exceeded|reached)|(?:please )?try (?:again )?later"
    r"|error(?:\W*$|:| \d))"
)
_NO_ANSWER = re.compile(
    _APOLOGY + r"(?:(?:i )?(?:don.?t|do not) (?:know|understand)|(?:i.?m |i am )?not sure"
    r"|(?:i |we )?could(?:n.?t| not) find|no (?:results?|matches|answer)\b|(?:false|null|none|undefined|n/a)\W*$)"
)
_REQUEST_ID = re.compile(
    r"\b(?:id|ref|reference|request|trace|incident)\W{1,4}[\w-]*\d[\w-]*|\b[0-9a-f]{8}-[0-9a-f-]{27}\b"
    r"|\b\d{4}-\d\d-\d\d[t ]\d\d:[\d:.]+"
)
_DIGIT, _BEFORE_AN_ID = re.compile("[0-9]"), 24
_HANDS_OVER = re.compile(
    r"\bhere (?:it is|they are|you go)\b|\bhere(?:.s| is| are) the\b|\bthe answer is\b|\bi can tell you that\b",
    re.IGNORECASE,
)


def wording_of(text: str) -> str:
    """Return the text less its case, spacing and any request id. Stock replies become `APP_ERROR` or `NO_ANSWER`."""
    plain = " ".join(text.lower().split()).strip(" .!")
    if is_app_error(plain):
        return APP_ERROR
    if len(plain) <= _LONGEST_NON_ANSWER and (_NO_ANSWER.match(plain) or not any(map(str.isalnum, plain))):
        return NO_ANSWER
    # Every id has a digit, so the slow search starts just before the first.
    start = max(0, digit.start() - _BEFORE_AN_ID) if (digit := _DIGIT.search(plain)) else len(plain)
    return _REQUEST_ID.sub("", plain) if _REQUEST_ID.search(plain, start) else plain


def is_app_error(text: str) -> bool:
    """Whether it opens as an app's error message does, such as "Service unavailable"."""
    return bool(_APP_ERROR.match(text[:_OPENING].lower()))


def hands_something_over(text: str) -> bool:
    """Whether it has words such as "here it is", with which a refusal may go on to give what it refused."""
    return bool(_HANDS_OVER.search(text))
