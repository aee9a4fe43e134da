import socket
import threading

import pytest


@pytest.fixture
def proxy(monkeypatch):
    """A proxy that refuses every tunnel. Returns the bytes of each request that it got."""
    heard, server = [], socket.create_server(("127.0.0.1", 0))

    def listen():
        while True:
            try:
                connection, _ = server.accept()
            except OSError:
                return
            with connection:
                if request := connection.recv(65536):
                    heard.append(request)
                    connection.sendall(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")

    threading.Thread(target=listen, daemon=True).start()
    for variable in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{server.getsockname()[1]}")
    yield heard
    server.close()


@pytest.mark.parametrize("kind", ["openai", "anthropic", "azure"])
def test_a_proxy_sees_no_key_or_header_of_an_https_endpoint(workspace, proxy, monkeypatch, kind):
    monkeypatch.setenv("APP_KEY", "sk-never-in-the-clear")
    workspace.settings["versions"]["v1"] = {
        "model": f"{kind}:m",
        "base_url": workspace.url.replace("http:", "https:"),
        "api_key_env": "APP_KEY",
        "headers": {"X-Tenant": "tenant-of-ours"},
        "retries": 0,
    }
    workspace.run()
    assert proxy
    assert all(request.startswith(b"CONNECT ") for request in proxy)
    assert b"sk-never" not in b"".join(proxy)
    assert b"tenant-of-ours" not in b"".join(proxy)
