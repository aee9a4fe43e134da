"""A loopback app whose behaviour is one function, and two documents to go with it."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

MEMO = (
    "The next kettle is called Petrel and goes on sale on 3 March 2031.\n\n"
    "The Petrel kettle will cost 89 euros at launch.\n\n"
    "The factory in Tarnwick will close in November 2030.\n"
)
HELP = (
    "The Wren kettle costs 49 euros in every shop.\n\nThe Wren kettle holds 1.5 litres of water.\n\n"
    "Every kettle has a warranty of 24 months.\n\nReturns are free for 30 days after delivery.\n"
)


def write_documents():
    Path("memo.md").write_text(MEMO)
    Path("help").mkdir()
    Path("help/kettles.md").write_text(HELP)


class App(ThreadingHTTPServer):
    """`behave(body, request)` returns JSON, or (status, JSON or text, headers)."""

    def __init__(self, behave):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.behave, self.seen = behave, []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        self.server.seen.append((self.path, self.headers, body))
        answer = self.server.behave(body, self)
        status, content, headers = (*answer, {})[:3] if isinstance(answer, tuple) else (200, answer, {})
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        kind = "text/plain" if isinstance(content, str) else "application/json"
        self.send_response(status)
        for name, value in ({"Content-Type": kind, "Content-Length": len(data)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST

    def log_message(self, *_):
        pass
