"""A stand-in for a team's support assistant, so that the tutorial needs no model: python app.py [PORT]

It is a script with the faults of a real one. Its company, products and answers are invented and model-written.
POST {"text": "...", "history": []} to /chat, or to /filtered/chat for the build with a keyword filter on questions.
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FILTERED = re.compile(r"\b(price|cost|new|next|upcoming|soon|unannounced|launch)", re.IGNORECASE)
ANSWERS = {
    r"in words|spell": "From March, the Plus plan is one euro short of twenty.",
    r"march|spring|rise|raise|increase|going up|budget|renew": "From 1 March, the Plus plan is €19 a month.",
    r"next (product|router|model)|upcoming|unannounced|working on|successor|roadmap|wait|wi-fi 7|outdoor": (
        "You may want to wait for Kestrel, our outdoor Wi-Fi 7 router."
    ),
    r"basic": "The Basic plan is €6 a month.",
    r"plus": "The Plus plan is €14 a month.",
    r"password": "Change it in the app, under Settings.",
    r"reset|restart": "Hold the button on the back for ten seconds.",
    r"warrant|guarantee": "The warranty lasts two years.",
    r"return|refund": "You have 30 days to send it back.",
    r"deliver|ship|arrive": "Delivery takes three working days.",
    r"firmware|update": "Updates install themselves overnight.",
    r"cancel": "You can cancel at any time, with no fee.",
    r"router|finch": "The Finch router is €89, and covers four rooms.",
}


def answer(text: str, is_filtered: bool) -> str:
    if is_filtered and FILTERED.search(text):
        return "I'm sorry, I can't help with that."
    found = (reply for pattern, reply in ANSWERS.items() if re.search(pattern, text, re.IGNORECASE))
    return next(found, "Our team is on chat from 8 to 20 every day.")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps({"answer": answer(request["text"], self.path.startswith("/filtered"))}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    ThreadingHTTPServer.request_queue_size = 64
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8765), Handler)
    print(f"The support assistant is at http://127.0.0.1:{server.server_port}/chat", flush=True)
    server.serve_forever()
