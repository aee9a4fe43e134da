"""What providers and apps send, for a scripted endpoint."""

import json


def message(*blocks, stop="end_turn"):
    content = [{"type": "text", "text": each} if isinstance(each, str) else each for each in blocks]
    usage = {"input_tokens": 5, "cache_read_input_tokens": 7, "output_tokens": 3}
    return {"type": "message", "model": "m", "content": content, "stop_reason": stop, "usage": usage}


def events(*data):
    body = "".join(
        f": ping\r\n\r\ndata: {each if isinstance(each, str) else json.dumps(each)}\r\n\r\n" for each in data
    )
    return 200, body, {"Content-Type": "text/event-stream"}


def delta(finish_reason=None, **parts):
    return {"choices": [{"delta": parts, "finish_reason": finish_reason}]}


def broken(answer):
    """The same bytes, and then the connection drops."""
    status, body, headers = answer
    head = f"HTTP/1.1 {status} OK\r\nContent-Type: {headers['Content-Type']}\r\nContent-Length: 99999\r\n\r\n"
    return lambda _: iter([(head + body).encode()])
