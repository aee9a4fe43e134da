import json
import random
import re
import shlex

import pytest

from trimwick import TrimwickError
from trimwick.workflows.init_credentials import without_credentials
from trimwick.workflows.init_curl import read_curl

URL = "http://127.0.0.1:1/chat?a=1&b=2"
BODY = {"text": 'It\'s 100% "é"!\n$5 & <b>'}


def for_cmd(word):
    escaped = word.replace("\\", "\\\\").replace('"', '\\"')
    return '^"' + re.sub(r"[^a-zA-Z0-9\s_\-:=+~'/.,?;()*`]", r"^\g<0>", escaped) + '^"'


@pytest.mark.parametrize(
    "command",
    [
        f"curl '{URL}' \\\n  -H 'X-App: web' \\\r\n  --data-raw {shlex.quote(json.dumps(BODY))} \\\n  --compressed",
        rf"""curl '{URL}' -H 'x-app: web' --data-raw $'{{"text":"It\'s 100% \\"\u00e9\\"\u0021\\n$5 & <b>"}}'""",
        rf"""$ curl -sSXPOST --url "{URL}" --header="X-App:web" """
        rf"""--json "{{\"text\":\"It's 100% \\\"é\\\"!\\n\$5 & <b>\"}}" | jq .""",
        f"curl {for_cmd(URL)} ^\r\n  -H {for_cmd('X-App: web')} ^\r\n  --data-raw "
        + '^"^{^\\^"text^\\^":^\\^"It\'s 100^% ^\\^\\^\\^"é^\\^\\^\\^"^!^\\n^$5 ^& ^<b^>^\\^"^}^"',
        f"```sh\ncurl {URL} \\ -H 'X-App: web' -d {shlex.quote(json.dumps(BODY))} 2>/dev/null\n```",
    ],
)
def test_each_way_of_quoting_gives_the_same_request(command):
    sample = read_curl(command)
    assert (sample.url, sample.headers, json.loads(sample.body)) == (URL, {"x-app": "web"}, BODY)


def test_any_text_survives_a_shells_quoting():
    draw = random.Random(7)
    for _ in range(500):
        text = "x" + "".join(draw.choices("a '\"\\$`^%&|;#\n{}é", k=draw.randrange(12)))
        assert read_curl(shlex.join(["curl", URL, "--data-raw", text])).body == text


@pytest.mark.parametrize(
    ("rest", "problem"),
    [
        ("-d @body.json", "names a file, which is not read"),
        ("-b cookies.txt", "names a file, which is not read"),
        ('-H "X-Key: $(touch ran)"', "none is run"),
        ("-H X-Key:`hunter2`", "none is run"),
        ("-H 'X-Key: hunter2", "not closed"),
        ("-H X-Key: hunter2", "2 addresses"),
        ('-H "X-Key: $NOT_SET_ANYWHERE"', "NOT_SET_ANYWHERE, which is not set"),
        ("-X GET", "not a POST"),
        ("-Fkey=hunter2", "what -F does"),
    ],
)
def test_what_cannot_be_read_is_named_and_no_value_is_quoted(rest, problem):
    with pytest.raises(TrimwickError, match=problem) as error:
        read_curl(f"curl '{URL}' {rest}")
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    "rest",
    [
        "http://ann:hunter2@127.0.0.1:1/",
        "http://127.0.0.1:1/ -u ann:hunter2",
        "'http://127.0.0.1:1/?apiKey=hunter2&sig=hunter2b'",
        "http://127.0.0.1:1/hook/hunter2a9Xk3Lm8Qw7Z",
        "http://127.0.0.1:1/ -b 'a=hunter2' -H 'X-CSRFToken: hunter2c' -H 'Ocp-Apim-Subscription-Key: hunter2d'",
        """http://127.0.0.1:1/ -H 'Authorization: hunter2' -d '{"auth": {"accessToken": "hunter2e"}}'""",
        """http://127.0.0.1:1/ -d '{"auth": {"value": "hunter2"}}'""",
        """http://127.0.0.1:1/ -d '{"auth": {"login": {"x": "hunter2"}}, "max_tokens": 9}'""",
        """http://127.0.0.1:1/ -d '{"tokens": {"a": ["hunter2"]}}'""",
        """http://127.0.0.1:1/ -d '{"apiKeys": ["hunter2"]}'""",
        """http://127.0.0.1:1/ -d '{"userPin": 4821}'""",
        """http://127.0.0.1:1/ -d '{"user_hash": "9f86d081884c7d659a2feaa0c55ad015"}'""",
        "http://127.0.0.1:1/ -H 'X-Whatever: hunter2'",
    ],
)
def test_a_credential_is_moved_to_a_variable_wherever_it_is(rest):
    target = without_credentials(read_curl(f"curl {rest}"))
    assert target.values
    assert not re.search("hunter2|4821|9f86|YW5uOmh1bnRlcjI", repr(target))


def test_a_variable_inside_a_header_is_written_back_by_name(monkeypatch):
    monkeypatch.setenv("MY_SVC", "plainword")
    target = without_credentials(read_curl(f'curl {URL} -H "X-Svc: v1 $MY_SVC" -H "X-B: hunter2 $MY_SVC"'))
    assert target.headers["x-svc"] == "v1 ${MY_SVC}"
    assert not re.search("hunter2|plainword", repr(target))
    assert target.filled(target.headers["x-b"]) == "hunter2 plainword"


def test_ordinary_fields_of_a_body_are_no_credentials(monkeypatch):
    monkeypatch.setenv("ITS", "something")
    ids = '"message_id": "3f2b8c1e-7a4d-4e9b-b1c2-9d8e7f6a5b4c", "max_tokens": 50, "author": "Ann"'
    body = f'{{"message": "$ITS", "model": "$ITS", "thread_id": "$ITS", {ids}}}'.replace('"', '\\"')
    assert without_credentials(read_curl(f'curl {URL} -d "{body}"')).values == {}
