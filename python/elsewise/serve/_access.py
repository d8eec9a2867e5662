"""Who is answered: the address, the Host header and the token. Also the headers that every reply gets."""

import ipaddress
import os
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .._core import InputError
from ._refusals import Refusal, to_response

TOKEN_VARIABLE = "ELSEWISE_TOKEN"
HOST = re.compile(r"(?:\[(?P<six>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?P<port>:\d*)?", re.ASCII | re.IGNORECASE)
PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")
"""The starts of the names by which a proxy shows itself."""
HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    # The OpenAPI page has an inline script and inline styles. The what-if page forbids both itself.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' data:; form-action 'none'; frame-ancestors 'none'",
}


def is_loopback(name: str) -> bool:
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return name == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def token_for(names: Sequence[str]) -> str | None:
    """The environment's token, which there must be if any of these names or addresses is not loopback."""
    token = os.environ.get(TOKEN_VARIABLE) or None
    if token is not None and not re.fullmatch(r"[!-~]+", token):
        raise InputError(f"{TOKEN_VARIABLE} must be ASCII letters, digits and signs, without spaces")
    for name in names:
        if token is None and not is_loopback(name):
            raise InputError(f'"{name}" is not loopback, so it needs a token: set {TOKEN_VARIABLE} in the environment')
    return token


def host_name(given: str) -> str:
    """For a name that is to be allowed."""
    found = HOST.fullmatch(given)
    if found is None or found["port"]:
        raise InputError(f'the host "{given}" must be one name or address, without a scheme, a port or a wildcard')
    return (found["six"] or found["name"]).lower()


@dataclass
class Access:
    """ASGI middleware. `hosts` are the names that it answers to, besides loopback and the address that was called."""

    app: ASGIApp
    token: str | None
    hosts: list[str]

    def refusal(self, scope: Scope) -> Refusal | None:
        # The program that runs the app chose the address, so it is only known here.
        address = (scope.get("server") or [""])[0]
        if self.token is None and not is_loopback(address):
            return Refusal(403, None, f"this address is not loopback, so the service needs {TOKEN_VARIABLE} to be set")
        headers = Headers(scope=scope)
        if self.token is None and any(header.startswith(PROXY_HEADERS) for header in headers):
            return Refusal(403, None, f"a proxy passed this on, so the service needs {TOKEN_VARIABLE} to be set")
        found = HOST.fullmatch(",".join(headers.getlist("host")))
        name = found and (found["six"] or found["name"]).lower()
        if not name or not (is_loopback(name) or name == address or name in self.hosts):
            return Refusal(400, "Host", "Host: the service does not answer to this name")
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refusal = self.refusal(scope) if scope["type"] == "http" else None
        await (to_response(refusal) if refusal else self.app)(scope, receive, send_with_headers)


def check_token(token: str | None, headers: Headers) -> None:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if token and not (scheme.lower() == "bearer" and secrets.compare_digest(given.strip().encode(), token.encode())):
        message = "Authorization: send the service's token, as Bearer TOKEN"
        raise Refusal(401, "Authorization", message, {"WWW-Authenticate": "Bearer"})
