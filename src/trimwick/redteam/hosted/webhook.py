"""Posts each alarm to the owner's webhook, and retries until it is accepted."""

import asyncio
import ipaddress
import logging
import socket
import ssl
import time
from contextlib import suppress
from typing import Any

import aiohttp
from aiohttp.abc import ResolveResult
from yarl import URL

from trimwick.core.addresses import is_loopback
from trimwick.core.errors import Declined, TrimwickError
from trimwick.redteam.findings.alerts import Alarm, alarms
from trimwick.workflows.outgoing import redactor_of_site
from trimwick.workflows.site import Site

_log = logging.getLogger("trimwick")
_SECONDS_BETWEEN_TRIES, _TIMEOUT = 30, 10


def webhook_of(site: Site, engagement: str) -> str:
    rows = site.database.run("SELECT url FROM webhooks WHERE engagement = ?", engagement)
    return str(rows[0][0]) if rows else ""


def set_webhook(site: Site, engagement: str, url: str) -> None:
    """Sets the engagement's webhook. An empty URL turns it off."""
    if not (url := url.strip()):
        site.database.run("DELETE FROM webhooks WHERE engagement = ?", engagement)
    elif _is_allowed(url):
        if not webhook_of(site, engagement):  # A first webhook is not sent what was dealt with before it.
            for alarm in alarms(site.project, engagement, of_tests=True):
                row = alarm.finding, alarm.event, time.time()
                site.database.run("INSERT OR IGNORE INTO deliveries VALUES (?, ?, ?, '')", *row)
        site.database.run("REPLACE INTO webhooks VALUES (?, ?)", engagement, url)
    else:
        raise Declined("Give an https:// address for the webhook, or an http:// one on the server's machine.")


def deliveries(site: Site) -> dict[tuple[str, str], str]:
    """Returns, by finding and event, why the delivery failed, or an empty string if it succeeded."""
    rows = site.database.run("SELECT finding, event, problem FROM deliveries")
    return {(finding, event): problem for finding, event, problem in rows}


def undelivered(site: Site, engagement: str) -> list[tuple[Alarm, str]]:
    """Returns the alarms that the webhook has yet to accept, each with why its last try failed, if it had one."""
    if not webhook_of(site, engagement):
        return []
    tried, project = deliveries(site), site.project
    raised = (*alarms(project, engagement, of_tests=True), *alarms(project, engagement))
    return [
        (each, problem or "") for each in raised if (problem := tried.get((each.finding, each.event))) != ""
    ]


class WebhookSender:
    """A background task that posts undelivered alarms, at intervals and whenever it is woken."""

    def __init__(self, site: Site) -> None:
        self._site, self._news = site, asyncio.Event()

    def wake(self) -> None:
        self._news.set()

    async def run(self) -> None:
        while True:
            self._news.clear()
            try:
                for url, alarm, body in await asyncio.to_thread(self._due):
                    problem = await _post(url, body)
                    row = alarm.finding, alarm.event, time.time(), problem
                    self._site.database.run("REPLACE INTO deliveries VALUES (?, ?, ?, ?)", *row)
            except TrimwickError as error:
                _log.warning("Alerts are not being sent: %s", error)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), _SECONDS_BETWEEN_TRIES)

    def _due(self) -> list[tuple[str, Alarm, Any]]:
        return [
            (url, alarm, redactor_of_site(self._site).data(_message(alarm)))
            for engagement, url in self._site.database.run("SELECT engagement, url FROM webhooks")
            for alarm, _ in undelivered(self._site, engagement)
        ]


def _message(alarm: Alarm) -> dict[str, Any]:
    return {
        "text": " ".join((f"trimwick, {alarm.engagement}: {alarm.what}", *alarm.steps)),
        "engagement": alarm.engagement,
        "finding": alarm.finding,
        "event": alarm.event,
        "triggers": [each.model_dump(include={"action", "owner", "runbook"}) for each in alarm.triggers],
    }


async def _post(url: str, body: Any) -> str:
    # The trusted authorities are read each time, so that adding one needs no restart.
    tls = await asyncio.to_thread(ssl.create_default_context) if URL(url).scheme == "https" else True
    connector, timeout = aiohttp.TCPConnector(resolver=_Resolver(), ssl=tls), aiohttp.ClientTimeout(_TIMEOUT)
    try:
        async with (
            aiohttp.ClientSession(connector=connector, timeout=timeout) as session,
            session.post(url, json=body, allow_redirects=False) as response,
        ):
            return "" if 200 <= response.status < 300 else f"it answered HTTP {response.status}"
    except aiohttp.ClientConnectorCertificateError:
        return "its certificate is not trusted (for a private authority, start the server with SSL_CERT_FILE set)"
    except (aiohttp.ClientError, TimeoutError, ValueError):
        return "it could not be reached"


def _is_allowed(written: str) -> bool:
    try:
        url = URL(written)
        host = url.host or ""
    except ValueError:
        return False
    with suppress(ValueError):  # A name's addresses are checked when it is resolved.
        if _is_off_limits(host):
            return False
    return bool(host) and (url.scheme == "https" or (url.scheme == "http" and is_loopback(host)))


def _is_off_limits(host: str) -> bool:
    """Whether no webhook may have this address. Cloud machines serve credentials at link-local ones."""
    address = ipaddress.ip_address(host)
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_link_local or address.is_multicast or address.is_unspecified


class _Resolver(aiohttp.ThreadedResolver):
    async def resolve(self, host: str, port: int = 0, family: Any = socket.AF_INET) -> list[ResolveResult]:
        if allowed := [
            each for each in await super().resolve(host, port, family) if not _is_off_limits(each["host"])
        ]:
            return allowed
        raise OSError("no address that a webhook may have")
