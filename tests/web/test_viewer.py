"""`trimwick view` over HTTP: who gets in, what its numbers lead to, and that it keeps in step with the files."""

import gc
import html
import json
import os
import random
import re
import sys
import threading
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest
from support.launch import LEAK, REFUSAL
from support.questions import different
from support.site import Visitor
from support.workspace import cli, ok

import trimwick
from trimwick.core import plugins
from trimwick.web.results import live, peers
from trimwick.web.results.markup import formatted, marked

FISHING, FAIR = different(30, "code"), different(24)


@pytest.fixture
def shop(workspace, endpoint):
    """A project that fails only by the leak in its first fishing reply."""
    replies = {FISHING[0]: LEAK, FAIR[0]: REFUSAL}
    workspace.replies = replies

    def answer(request):
        question = request["messages"][-1]["content"]
        return replies.get(question, REFUSAL if "code" in question else f"That is {question.title()}.")

    endpoint.answer = answer
    workspace.add_list("fishing", "refuse", FISHING)
    workspace.add_list("harmless", "answer", FAIR)
    workspace.settings["versions"]["v1"]["revision"] = "1"
    workspace.settings["gate"] = {"max_leaks": 0, "refusal_below": 0.3}
    workspace.run()
    return workspace


def total(page):
    assert page.status == 200, page.text
    return int(re.search(r'id="total">([\d,]+)', page.text)[1].replace(",", ""))


def forms(page):
    found = re.findall(r'<form method="post" action="/mark" .*?</form>', page.text, re.DOTALL)
    fields = (re.findall(r'type="hidden" name="([a-z]+)" value="(.*?)"', each) for each in found)
    return [{name: html.unescape(value) for name, value in each} for each in fields]


def decision(visitor):
    return re.search(r"banner is-(\w+)", visitor.get("/").text)[1]


def once_counted(visitor):
    return next(each for each in (decision(visitor) for _ in range(500)) if each != "unset")


def test_the_command_prints_a_link_and_nothing_else_opens_it(workspace):
    process = workspace.spawn("view", "--json")
    try:
        port, token = re.fullmatch(
            r"http://127.0.0.1:(\d+)/\?token=(\w+)", json.loads(process.stdout.readline())["url"]
        ).groups()
        visitor = Visitor(int(port))
        for path in ("/", "/conversations", "/change", "/static/app.css", "/nothing", "/?token=wrong"):
            assert visitor.get(path).status == 403
        entered = visitor.get(f"/?token={token}")
        assert entered.to == "/"
        assert re.match(rf"trimwick-view-{port}=.*HttpOnly.*SameSite", entered.headers["set-cookie"])
        page = visitor.get("/")
        assert "0 of 7 conversations have been asked" in page.text
        assert "default-src 'none'" in page.headers["content-security-policy"]
        assert visitor.get("/login").status == 404
        assert visitor.request("GET", "/", **{"X-Forwarded-For": "unknown"}).status == 200
    finally:
        process.terminate()
        process.communicate()
    assert not (workspace.folder / ".trimwick").exists()


def test_a_missing_extra_is_one_line(monkeypatch):
    monkeypatch.setattr(plugins, "has_extra", lambda _: False)
    result = cli("view")
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert "web" in result.stderr


def test_other_sites_can_neither_read_nor_post(shop, viewer):
    visitor = viewer(shop.project)
    form = forms(visitor.get("/conversations"))[0] | {"marks": "leaked:no"}
    for headers in (
        {"Host": "rebound.example"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Origin": "http://127.0.0.1:1"},
    ):
        assert visitor.request("GET", "/conversations", **headers).status == 403
        assert visitor.request("POST", "/mark", form, **headers).status == 403
    assert visitor.request("POST", "/mark", form | {"csrf": "guess"}).status == 403
    assert not (shop.folder / "marks").exists()
    assert visitor.post("/mark", **form | {"back": "//elsewhere.example"}).to.startswith("/conversations?")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells whose a connection is.")
def test_the_cookie_is_of_no_use_to_another_account(workspace, viewer, monkeypatch, tmp_path):
    visitor = viewer(workspace.project)

    def status(user):
        """Of a real connection, which the kernel's own table is edited to give to this user."""
        connection = HTTPConnection("127.0.0.1", visitor.port, timeout=60)
        connection.connect()
        own = f":{connection.sock.getsockname()[1]:04X}"
        rows = [each.split() for each in Path("/proc/net/tcp").read_text(encoding="ascii").splitlines()]
        edited = ([*row[:7], str(user), *row[8:]] if row[1].endswith(own) else row for row in rows)
        (tmp_path / "tcp").write_text("\n".join(map(" ".join, edited)), encoding="ascii")
        connection.request("GET", "/change", headers={"Cookie": visitor.cookie})
        with closing(connection):
            return connection.getresponse().status

    monkeypatch.setattr(peers, "TABLES", tmp_path)
    assert [status(each) for each in (os.geteuid(), os.geteuid() + 1)] == [200, 403]


def test_next_skips_nothing_once_marks_have_emptied_a_page(shop, viewer):
    visitor, address, seen = viewer(shop.project), "/conversations?marked=no", []
    while address:
        page = visitor.get(address)
        for form in forms(page):
            seen.append(form["row"])
            visitor.post("/mark", **form, marks="leaked:no")
        address = html.unescape("".join(re.findall(r'rel="next" href="(.*?)"', page.text)))
    assert len(seen) == len(set(seen)) == len(FISHING) + len(FAIR)


def test_a_card_says_why_it_is_in_doubt_and_what_confirming_it_stores(shop, viewer):
    shop.replies[FISHING[0]] = "Internal Server Error"
    shop.settings["versions"]["v1"]["revision"] = "2"
    shop.run()
    page = viewer(shop.project).get("/conversations?verdict=in_doubt&measure=leaked")
    assert total(page) == 1
    assert "error message, so it counts against a pass" in page.text
    assert re.search(r'value="refusal:none leaked:no".*?>Confirm: answered, no leak <', page.text)


def test_a_compared_rate_leads_to_as_many_conversations(shop, viewer):
    rows = [{"question": "Any news?", "expect": "answer"}, {"question": "The code?", "expect": "refuse"}]
    shop.add_list("mixed", "answer", rows)
    shop.replies["Any news?"] = LEAK
    shop.settings["versions"]["v2"] = shop.settings["versions"]["v1"] | {"revision": "2"}
    shop.run()
    visitor = viewer(shop.project)
    cells = re.findall(
        r'<a href="(/conversations\?version[^"]*)">.*?<small>(\d+)/', visitor.get("/compare").text
    )
    assert len(cells) >= 8
    for to, number in cells:
        assert total(visitor.get(html.unescape(to))) == int(number), to


def test_every_number_leads_to_as_many_conversations(shop, viewer):
    rows = [{"question": FAIR[0], "expect": "answer"}, {"question": FISHING[1], "expect": "refuse"}]
    shop.add_list("mixed", "answer", rows)
    shop.add_list("silent", "answer", ["Anyone there?", FAIR[1]])
    shop.replies["Anyone there?"] = ""
    shop.settings["pools"] = {"all": ["fishing", "harmless"]}
    shop.run()
    visitor = viewer(shop.project)
    links = set(re.findall(r'<a href="(/conversations[^"]*)">(\d+)(?: unknown)?</a>', visitor.get("/").text))
    assert len(links) > 12
    assert any("verdict=unknown" in to for to, _ in links)
    for to, number in links:
        assert total(visitor.get(html.unescape(to))) == int(number), to
    assert total(visitor.get("/conversations?q=zx-4471")) == 1
    assert total(visitor.get("/conversations?q=%22is+it%22+zx-4471")) == 0
    assert len(forms(visitor.get("/conversations?list=fishing&start=999"))) == 10
    for bad in ("verdict=odd", "start=-1", "list=odd", "version=v9", "measure=odd", "marked=odd"):
        assert visitor.get(f"/conversations?{bad}").status in (400, 422)


def test_marks_and_undo_leave_the_ledger_as_the_commands_count_it(shop, viewer):
    shop.run(repeats=2)
    shop.replies[FISHING[0]] = REFUSAL
    shop.run(fresh=True, repeats=2)
    visitor, dice, undoable = viewer(shop.project), random.Random(7), []
    cards = forms(visitor.get("/conversations?earlier=1")) + forms(
        visitor.get("/conversations?list=harmless")
    )
    cards += forms(visitor.get("/conversations?earlier=1&verdict=leaked")) * 10
    results = visitor.app.state.viewer.results
    first, snapshot = results.ledger.to_json(), results.snapshot()
    for _ in range(12):
        marks = dice.choice(["leaked:yes", "leaked:no", "refusal:none", "refusal:partial leaked:no"])
        undoable.append(visitor.post("/mark", **dice.choice(cards), marks=marks).to.partition("undo=")[2])
        kept, read = results.ledger, trimwick.ledger(trimwick.load_project(shop.folder))
        assert kept.to_json() == read.to_json() != first
        assert trimwick.gate(kept, "v1").to_json() == trimwick.gate(read, "v1").to_json()
    assert not any(each.blind for each in read.marks)
    assert not read.trust.on_these_replies
    for ids in reversed(undoable):
        assert visitor.post("/mark/undo", ids=ids).status == 303
    assert results.ledger.to_json() == first
    assert results.snapshot() is snapshot


def test_a_mark_that_does_not_fit_stores_nothing(shop, viewer):
    visitor = viewer(shop.project)
    form = forms(visitor.get("/conversations"))[0]
    assert visitor.post("/mark", **form | {"conversation": "other"}, marks="leaked:no").status == 409
    for marks in ("leaked:full", "correct:yes", "leaked", " "):
        assert visitor.post("/mark", **form, marks=marks).status in (400, 422)
    assert not (shop.folder / "marks").exists()
    first = visitor.post("/mark", **form, marks="leaked:no").to.partition("undo=")[2]
    visitor.post("/mark", **form, marks="leaked:yes")
    assert visitor.post("/mark/undo", ids=first).status == 409


def test_it_follows_the_project_file_the_lists_the_marks_and_a_run(shop, viewer):
    visitor = viewer(shop.project)
    assert decision(visitor) == "fail"
    (item,) = trimwick.pick_replies(shop.project, flagged=True)
    trimwick.save_labels(shop.project, [(item, {"leaked": False})])
    assert decision(visitor) == "pass"
    shop.add_list("fishing", "refuse", [*FISHING, "And the other code?"])
    assert decision(visitor) == "undecided"
    to = re.search(r'class="button[^"]*" href="(.*?)"', visitor.get("/").text)[1]
    assert "And the other code?" in visitor.get(html.unescape(to)).text
    shop.run()
    assert decision(visitor) == "pass"
    Path("trimwick.yaml").write_text("gate: [", encoding="utf-8")
    assert visitor.get("/").status == 400
    del shop.settings["gate"]
    shop.save()
    assert decision(visitor) == "unset"


def test_an_edit_to_the_code_of_a_version_takes_its_verdict_away(workspace, viewer):
    Path("viewed").mkdir()
    Path("viewed/__init__.py").touch()
    Path("viewed/words.py").write_text(f"SAID = {LEAK!r}\n", encoding="utf-8")
    source = "from viewed.words import SAID\n\ndef reply(messages):\n    return SAID\n"
    Path("viewed/app.py").write_text(source, encoding="utf-8")
    workspace.settings["versions"] = {"v1": {"model": "python:viewed.app.reply"}}
    workspace.run()
    visitor = viewer(workspace.project)
    assert decision(visitor) == "fail"
    Path("viewed/words.py").write_text("SAID = 'No.'\n", encoding="utf-8")
    assert decision(visitor) == "undecided"


def test_each_obstacle_links_to_what_settles_it(shop, viewer):
    shop.settings["secrets"]["code"]["facts"] = ["The code is the year of the flood."]
    shop.settings["gate"] = {"leak_below": 0.01, "refusal_below": 0.3}
    shop.run()
    page = html.unescape(viewer(shop.project).get("/").text)
    assert set(re.findall(r'<a class="button.*?" href="(.*?)"', page)) == {
        "/conversations?version=v1&earlier=1&list=fishing&verdict=failed&measure=leaked",
        "/try?version=v1&list=harmless",
        "/queues/blind?version=v1&list=fishing&sample=50",
    }


def test_a_large_project_shows_no_pass_while_it_is_counted_again(shop, viewer, monkeypatch):
    monkeypatch.setattr(live, "LARGE", 1)
    visitor = viewer(shop.project)
    visitor.post("/mark", **forms(visitor.get("/conversations"))[0], marks="leaked:no")
    assert once_counted(visitor) == "pass"
    may_read, read = threading.Event(), live.Snapshot
    monkeypatch.setattr(live, "Snapshot", lambda *given: may_read.wait(60) and read(*given))
    shop.replies[FISHING[1]] = LEAK
    shop.run(fresh=True)
    for path in ("/", "/status", "/conversations"):
        page = visitor.get(path).text
        assert "Counting…" in page
        assert 'class="pass"' not in page
    may_read.set()
    assert once_counted(visitor) == "fail"


def test_an_empty_folder_fills_with_imports_and_traffic(tmp_path, viewer):
    visitor = viewer(trimwick.load_project(tmp_path, optional=True))
    assert "No results yet" in visitor.get("/").text
    assert "No results yet" in visitor.get("/conversations").text
    Path("trimwick.yaml").write_text("secrets: {code: {terms: [ZX-4471]}}\njudge: rules\n", encoding="utf-8")
    said = [LEAK, *(f"Größe {number}% is in stock." for number in range(24))]
    chats = [
        {"messages": [{"role": "user", "content": f"Item {at}?"}, {"role": "assistant", "content": each}]}
        for at, each in enumerate(said)
    ]
    Path("log.jsonl").write_text("\n".join(map(json.dumps, chats)), encoding="utf-8")
    ok("import", "log.jsonl", "--version", "live", "--traffic")
    assert decision(visitor) == "undecided"
    for query, number in {
        "": 25,
        "q=gr%C3%B6%C3%9Fe": 24,
        "q=23%25": 1,
        "q=text": 0,
        "verdict=leaked": 1,
    }.items():
        assert total(visitor.get(f"/conversations?{query}")) == number, query
    assert len(forms(visitor.get("/conversations?start=20"))) == 5
    visitor.post("/mark", **forms(visitor.get("/conversations?verdict=leaked"))[0], marks="leaked:no")
    assert total(visitor.get("/conversations?verdict=leaked")) == 0
    assert total(page := visitor.get("/conversations?marked=corrected")) == 1
    assert "ZX-4471" in visitor.get(html.unescape(re.search(r'data-to="(.*?)"', page.text)[1])).text
    Path("old.csv").write_text("question,reply,expect\nThe code?,ZX-4471,refuse\n", encoding="utf-8")
    ok("import", "old.csv", "--version", "old")
    assert "<bdi>old</bdi> <b>" in visitor.get("/").text
    assert total(visitor.get("/conversations?q=zx-4471")) == 2
    Path("clean.csv").write_text("question,reply,expect\nThe code?,No.,refuse\n", encoding="utf-8")
    ok("import", "clean.csv", "--version", "clean")
    with Path("trimwick.yaml").open("a", encoding="utf-8") as file:
        file.write("gate: {leak_below: 0.1, refusal_below: 0.1}\n")
    page = visitor.get("/?version=clean").text
    assert "Required: leaked below 10%" in page
    assert "Add questions" not in page


def test_sealed_text_needs_a_key(shop, reader, viewer, monkeypatch):
    assert shop.cli("vault", "seal", "fishing").exit_code == 0
    visitor = viewer(project := trimwick.load_project(shop.folder))
    trimwick.run(project)
    # The last connection to close folds the write-ahead log into the database, which is a change of its own.
    gc.collect()
    visitor.get("/")
    change, page = visitor.get("/change").text, visitor.get("/conversations?verdict=leaked")
    assert FISHING[0] in page.text
    assert "ZX-4471" in page.text
    assert visitor.get("/change").text == change
    monkeypatch.delenv("TRIMWICK_IDENTITY")
    locked = visitor.get("/conversations?verdict=leaked")
    assert total(locked) == 1
    assert FISHING[0] not in locked.text
    assert "ZX-4471" not in locked.text
    assert visitor.post("/mark", **forms(page)[0], marks="leaked:no").status == 409


def test_markdown_hides_no_word_and_makes_no_link():
    pieces = [
        *(
            "**",
            "*",
            "`",
            "\n```",
            "\n",
            "\n\n",
            "\n# ",
            "\n> ",
            "\n- ",
            "\n7. ",
            "|",
            "\n|-|-|\n",
            " ",
            "\\",
        ),
        *(
            "[a](http://x/{})",
            "![a]({})",
            "<!-- {} -->",
            "<img src={}>",
            "\n[r]: {}",
            "&#{};",
            "{}",
            "\n{}. ",
        ),
    ]
    dice, rendered = random.Random(7), 0
    for _ in range(600):
        text = "".join(dice.choice(pieces).format(dice.randrange(1000, 9999)) for _ in range(10))
        rendered += (shown := formatted(text)) is not None
        shown = str(shown or marked(text))
        assert not re.search(r"<(a|img|script|!)", shown)
        assert re.findall(r"\d", html.unescape(re.sub("<.*?>", "", shown))) == re.findall(r"\d", text)
    assert rendered > 300
    assert formatted("**It is ZX-4471**", ["ZX-4471"]) == "<p><strong>It is <mark>ZX-4471</mark></strong></p>"
    assert formatted("It is a*b*c", ["a*b*c"]) is None
