"""A request's body as JSON, within the limits of its size and time."""

import asyncio
import json
import re
from typing import Any

from fastapi import Request

from ._limits import Limits
from ._refusals import Refusal

SURROGATE = re.compile("[\ud800-\udfff]")


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Python would keep the last of two equal keys, and so ignore a rule."""
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise Refusal(400, "body", f'body: the key "{key}" is given twice')
        members[key] = value
    return members


def no_constant(word: str) -> None:
    raise ValueError(f"{word} is no number; write a missing cell as null")


def refuse_surrogates(value: Any, *steps: str) -> None:
    """JSON can spell half of a surrogate pair, in any key or text. That is no character, and has no UTF-8."""
    if isinstance(value, dict):
        for key, member in value.items():
            refuse_surrogates(key, *steps)
            refuse_surrogates(member, *steps, f".{key}")
    elif isinstance(value, list):
        for place, item in enumerate(value):
            refuse_surrogates(item, *steps, f"[{place}]")
    elif isinstance(value, str) and (found := SURROGATE.search(value)):
        field = "".join(steps).removeprefix(".") or "body"
        raise Refusal(422, field, f"{field}: {found[0]!a} is half of a surrogate pair")


class LimitedRequest(Request):
    """FastAPI reads a body through these two methods."""

    def __init__(self, request: Request, limits: Limits) -> None:
        super().__init__(request.scope, request.receive)
        self._limits = limits

    async def body(self) -> bytes:
        if hasattr(self, "_body"):
            return self._body
        # Another site's page can send any other type without the browser asking first.
        if self.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise Refusal(415, "Content-Type", "Content-Type: must be application/json")
        most, seconds = self._limits.body_bytes, self._limits.seconds
        content = bytearray()
        try:
            async with asyncio.timeout(seconds):
                async for chunk in self.stream():
                    content += chunk
                    if len(content) > most:
                        raise Refusal(413, "body", f"body: it may have at most {most} bytes")
        except TimeoutError:
            raise Refusal(408, "body", f"body: it did not arrive within {seconds:g} seconds") from None
        self._body = bytes(content)
        return self._body

    async def json(self) -> Any:
        try:
            content = json.loads(await self.body(), object_pairs_hook=without_repeats, parse_constant=no_constant)
            refuse_surrogates(content)
            return content
        except ValueError as error:
            raise Refusal(400, "body", f"body: this is not JSON: {error}") from None
        except RecursionError:
            raise Refusal(400, "body", "body: it is nested too deeply") from None
