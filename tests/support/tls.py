"""A proxy on loopback that ends TLS, with a certificate of its own, in front of another loopback port."""

import asyncio
import socket
import ssl
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class TlsProxy:
    """Set `behind` to the port that it passes requests to."""

    def __init__(self, folder):
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        name, pem = x509.Name.from_rfc4514_string("CN=127.0.0.1"), serialization.Encoding.PEM
        certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(1))
        (file := folder / "proxy.pem").write_bytes(
            certificate.sign(key, hashes.SHA256()).public_bytes(pem)
            + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        context, listener = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), socket.create_server(("127.0.0.1", 0))
        context.load_cert_chain(file)
        self.url, self.behind = f"https://127.0.0.1:{listener.getsockname()[1]}", None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(self._run(listener, context),), daemon=True)
        self._thread.start()

    def stop(self):
        self._stopping.set()
        self._thread.join(5)

    async def _run(self, listener, context):
        server = await asyncio.start_server(self._relay, sock=listener, ssl=context)
        await asyncio.to_thread(self._stopping.wait)
        server.close()

    async def _relay(self, from_browser, to_browser):
        from_app, to_app = await asyncio.open_connection("127.0.0.1", self.behind)
        await asyncio.gather(_copy(from_browser, to_app), _copy(from_app, to_browser))


async def _copy(reader, writer):
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
    writer.close()
