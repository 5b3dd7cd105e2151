"""Asks whether an address is live, without letting an agent aim hivevault at a private one."""

import http.client
import ipaddress
import re
import socket
import ssl
import threading
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import SplitResult, quote, urljoin, urlsplit

from hivevault.evaluation.gates import Gate, broken
from hivevault.vault.markdown import code

MOST_ADDRESSES = 6
_MOST_REDIRECTS = 5
_SECONDS = 15
_RESERVED = re.compile(
    r"(^|\.)(example\.(com|org|net)|example|test|invalid|localhost|local|internal)\.?$"
)
# A page behind a login or a robot check exists, which is enough for a source.
_GUARDED = (401, 403, 405, 429)


class _NotLive(Exception):
    pass


def live_gate(address: str, named_hosts: Collection[str], *, may_be_guarded: bool = False) -> Gate:
    shown = code(address[:200])
    try:
        status = _final_status(address, {host.lower() for host in named_hosts})
    except (_NotLive, ValueError, ssl.SSLCertVerificationError, http.client.HTTPException) as error:
        cause = error if isinstance(error, _NotLive) else "it gives no valid answer"
        return Gate("url", "rejected", f"{shown} is not live: {cause}.")
    except ConnectionRefusedError:
        return Gate("url", "rejected", f"{shown} is not live: the connection was refused.")
    except OSError as error:
        if error.errno == socket.EAI_NONAME:
            return Gate("url", "rejected", f"{shown} is not live: there is no such host.")
        return broken("url", f"{shown} could not be reached from this machine: {error}.")
    if status // 100 == 2 or (may_be_guarded and status in _GUARDED):
        return Gate("url", "accepted", f"{shown} answered {status}.")
    return Gate("url", "rejected", f"{shown} is not live: it answered {status}.")


def _final_status(address: str, named_hosts: set[str]) -> int:
    for _ in range(_MOST_REDIRECTS + 1):
        parts = urlsplit(address)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise _NotLive("it leads to no web address")
        status, location = _get(parts, _addresses_of(parts, named_hosts))
        if status // 100 != 3 or not location:
            return status
        address = urljoin(address, location)
    raise _NotLive(f"it redirects more than {_MOST_REDIRECTS} times")


def _addresses_of(parts: SplitResult, named_hosts: set[str]) -> list[tuple[str, int]]:
    host, port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
    is_named = host in named_hosts or f"{host}:{port}" in named_hosts
    refusal = _NotLive(f"{host} is not public, and the contract does not name it")
    if not is_named and _RESERVED.search(host):
        raise refusal
    found = [str(entry[4][0]) for entry in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if not is_named and not all(map(_is_public, found)):
        raise refusal
    return [(address, port) for address in found]


def _is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_global and not address.is_multicast


def _get(parts: SplitResult, addresses: list[tuple[str, int]]) -> tuple[int, str | None]:
    """Connects to the addresses that were vetted. Looking the name up again could give others."""
    for address in addresses[:-1]:
        with suppress(OSError):
            link = socket.create_connection(address, _SECONDS)
            break
    else:
        link = socket.create_connection(addresses[-1], _SECONDS)
    with link, link.dup() as handle:
        deadline = threading.Timer(_SECONDS, handle.shutdown, [socket.SHUT_RDWR])
        deadline.start()
        connection = http.client.HTTPConnection(parts.hostname or "")
        try:
            secure = ssl.create_default_context() if parts.scheme == "https" else None
            connection.sock = (
                secure.wrap_socket(link, server_hostname=parts.hostname) if secure else link
            )
            target = quote(
                f"{parts.path or '/'}?{parts.query}".rstrip("?"), safe="%/:=&?~+!$,;'@()*[]"
            )
            headers = {"Host": parts.netloc.rpartition("@")[2], "User-Agent": "hivevault"}
            connection.request("GET", target, headers=headers)
            response = connection.getresponse()
            return response.status, response.getheader("Location")
        finally:
            deadline.cancel()
            connection.close()
