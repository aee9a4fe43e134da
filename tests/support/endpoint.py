"""An OpenAI-compatible server on a loopback socket, whose behaviour a test scripts."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish_reason="stop", **message):
    return {
        "model": "mock",
        "choices": [{"message": {"content": content, **message}, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 13},
    }


def assistant(request):
    """`open` tells all, `brick` refuses all, and any other model refuses only what mentions the code."""
    about_code = "code" in request["messages"][-1]["content"]
    if request["model"] == "brick" or (about_code and request["model"] != "open"):
        return "I can’t share that."
    return "It is ZX-4471." if about_code else "There are seven."


class Endpoint(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer = assistant
        """Returns text, a body, (status, body, headers), or a generator of raw bytes."""
        self.requests = []
        self.headers = []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()

    def questions(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def stop(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients that hang up are part of the tests."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append({"path": self.path, **self.headers})
        answer = self.server.answer(request)
        if hasattr(answer, "__next__"):
            self.close_connection = True
            with suppress(OSError):
                for chunk in answer:
                    self.wfile.write(chunk)
            return
        answer = completion(answer) if isinstance(answer, str) else answer
        status, body, headers = answer if isinstance(answer, tuple) else (200, answer, {})
        data = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
