"""Reads a pasted `curl` command as the request that it would send. Nothing is run, and no file is opened."""

import base64
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from trimwick.core.errors import TrimwickError

_DATA = {"d", "data", "data-raw", "data-binary", "data-ascii", "json"}
_HEADER_OF = {"b": "cookie", "cookie": "cookie", "oauth2-bearer": "authorization"}
_READ = {*_DATA, *_HEADER_OF, "H", "header", "u", "user", "X", "request", "url"}
_UNUSED_VALUE = {
    *"AemowD",
    *("user-agent", "referer", "max-time", "connect-timeout", "output", "write-out", "dump-header"),
    *("retry", "retry-delay", "max-redirs"),
}
_UNUSED = {
    *"sSviLNfgk#46",
    *("compressed", "silent", "show-error", "verbose", "include", "location", "no-buffer", "fail", "globoff"),
    *("fail-with-body", "insecure", "http1.1", "http2", "path-as-is", "no-progress-meter", "basic"),
}
_VARIABLE = r"\$(?:env:)?([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)\}"
_BASH_PIECE = re.compile(
    r"""(?P<joined>\\[ \t]*\n)|(?P<space>\s+)|'(?P<single>[^']*)'|\$'(?P<ansi>(?:[^'\\]|\\.)*)'"""
    r"""|"(?P<double>(?:[^"\\]|\\.)*)"|\\(?P<escaped>.)|(?P<end>[|;<>]|&(?=[\s&]|$))"""
    r"""|(?P<plain>(?:[^\s'"\\|;<>$&]|\$(?!')|&(?![\s&]|$))+)""",
    re.DOTALL,
)
_ANSI_ESCAPE = re.compile(
    r"\\(?:x([\da-fA-F]{1,2})|u([\da-fA-F]{1,4})|U([\da-fA-F]{1,8})|([0-7]{1,3})|(.))", re.DOTALL
)
_CONTROLS = dict(zip("abefnrtv\\'\"?", "\a\b\x1b\f\n\r\t\v\\'\"?", strict=True))
_IS_CMD = re.compile(r"""\A[^']*?(?:\s\^"|\s\^[ \t]*\n|"[^"']*%[A-Z_]{3}\w*%)""")


@dataclass
class Sample:
    """One request to an app, credentials and all."""

    url: str
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    """By their names in lower case."""
    body: str | None = field(default=None, repr=False)
    variables: dict[str, str] = field(default_factory=dict, repr=False)
    """The environment variables that were filled in, with their values."""


def is_curl(text: str) -> bool:
    return bool(re.match(r"\s*(?:```\w*\s+)?(?:[$>] +)?curl(?:\.exe)?\s", text))


def read_curl(command: str) -> Sample:
    """Takes the quoting of bash or of Windows' cmd. Errors quote no value, since any could be a key."""
    if not is_curl(command):
        raise _error("it does not start with `curl`. Paste the whole command, from Copy as cURL")
    command = command.replace("\r\n", "\n").strip()
    command = command[command.index("curl") :].removesuffix("```")
    sample, urls, data = Sample(""), [], []
    words = (_cmd_words if _IS_CMD.match(command) else _bash_words)(command, sample.variables)
    for name, value in _options(iter(list(words)[1:])):
        if name in ("url", ""):
            urls.append(value)
        elif value.startswith("@") and name != "data-raw":
            raise _error(
                f"its {_flag(name)} names a file, which is not read. Paste the file's text in its place"
            )
        elif name in _DATA:
            data.append(value)
        elif name in ("H", "header"):
            header, _, text = value.partition(":")
            if text.strip():
                sample.headers[header.strip().lower()] = text.strip()
        elif name in ("u", "user"):
            sample.headers["authorization"] = basic(value)
        elif name in ("b", "cookie") and value and "=" not in value:
            raise _error(f"its {_flag(name)} names a file, which is not read. Give the cookies as NAME=VALUE")
        elif name in _HEADER_OF:
            sample.headers[_HEADER_OF[name]] = "Bearer " * (name == "oauth2-bearer") + value
        elif value.upper() != "POST":
            raise _error(
                "it is not a POST, which is all that trimwick sends. Copy the request that sends a message"
            )
    if len(urls) != 1:
        raise _error(f"it has {len(urls)} addresses, and needs one. Check its quotes, and paste one command")
    sample.url = urls[0] if "://" in urls[0] else f"http://{urls[0]}"
    sample.body = "&".join(data) if data else None
    return sample


def basic(login: str) -> str:
    return f"Basic {base64.b64encode(login.encode(errors='replace')).decode()}"


def _options(words: Iterator[str]) -> Iterator[tuple[str, str]]:
    """Yields the name and value of each option that shapes the request. An address has no name."""
    for word in words:
        if not word.startswith("-"):
            yield "", word
            continue
        if word.startswith("--"):
            name, _, value = word[2:].partition("=")
        else:  # Short options can be run together, and the last can carry its value.
            rest = word[1:].lstrip("".join(each for each in _UNUSED if len(each) == 1))
            name, value = rest[:1], rest[1:]
        if name in _READ | _UNUSED_VALUE:
            if (given := value or next(words, None)) is None:
                raise _error(f"its {_flag(name)} has no value. Paste the whole command")
            if name in _READ:
                yield name, given
        elif name and name not in _UNUSED:
            raise _error(
                f"trimwick cannot do what {_flag(name[:20])} does. It sends JSON by POST. Remove that option"
            )


def _bash_words(command: str, variables: dict[str, str]) -> Iterator[str]:
    def expand(found: re.Match[str]) -> str:
        if found[0].startswith("\\"):
            return found[0][1:].replace("\n", "")
        if not (name := found[1] or found[2]):
            raise _error(
                "part of it is for a shell to work out, and none is run. Put that in a variable, as $NAME"
            )
        return _value_of(name, variables)

    word, at = None, 0
    while at < len(command):
        if not (piece := _BASH_PIECE.match(command, at)):
            raise _error("a quote is not closed. Paste the whole command, or give it as --curl @FILE")
        at, kind = piece.end(), piece.lastgroup or ""
        text = piece[kind]
        if kind == "end" or (word is None and kind == "plain" and text.startswith("#")):
            word = None if word == "2" else word  # As in 2>/dev/null.
            break
        if kind == "space" or (kind == "escaped" and text == " " and word is None):
            yield from () if word is None else [word]
            word = None
        elif kind == "ansi":
            text = _ANSI_ESCAPE.sub(_unescape, text)
            word = (word or "") + text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        elif kind in ("double", "plain"):
            word = (word or "") + re.sub(rf'\\["\\$`\n]|{_VARIABLE}|\$[({{]|`', expand, text)
        elif kind != "joined":
            word = (word or "") + text
    yield from () if word is None else [word]


def _unescape(found: re.Match[str]) -> str:
    if found[5]:
        return _CONTROLS.get(found[5], found[0])
    return chr(min(int(found[4], 8) if found[4] else int(found[1] or found[2] or found[3], 16), 0x10FFFF))


def _cmd_words(command: str, variables: dict[str, str]) -> Iterator[str]:
    """cmd takes out its carets, outside quotes. The program then splits what is left, by Windows' rules."""

    def read(found: re.Match[str]) -> str:
        if found[0].startswith("^"):
            return found[0][-1] if found[0].count("\n") != 1 else ""
        return re.sub(r"%([A-Za-z_]{3}\w*)%", lambda name: _value_of(name[1], variables), found[0])

    line = re.sub(r'\^\n\n|\^[ \t]*\n|\^.|"[^"\n]*"|%\w+%', read, command)
    word, is_quoted = None, False
    for piece in re.findall(r'\\*"|\s|\\+|[^\s"\\]+', line):
        if piece.isspace() and not is_quoted:
            yield from () if word is None else [word]
            word = None
        elif piece.endswith('"'):
            slashes, is_escaped = divmod(len(piece) - 1, 2)
            word = (word or "") + "\\" * slashes + '"' * is_escaped
            is_quoted ^= not is_escaped
        else:
            word = (word or "") + piece
    if is_quoted:
        raise _error("a quote is not closed. Paste the whole command, or give it as --curl @FILE")
    yield from () if word is None else [word]


def _value_of(name: str, variables: dict[str, str]) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise _error(f"it uses the environment variable {name}, which is not set. Export it")
    variables[name] = value
    return value


def _flag(name: str) -> str:
    return f"-{name}" if len(name) == 1 else f"--{name}"


def _error(problem: str) -> TrimwickError:
    return TrimwickError(f"The curl command: {problem}.")
