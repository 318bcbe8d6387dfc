"""The checks of host name and origin that keep other sites' pages out, and a limit on size."""

import ipaddress
import re
from collections.abc import Iterable

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vdsim_ros.formats.text import MEGABYTE

UPLOAD_LIMIT = 32 * MEGABYTE
TOO_LARGE = f"larger than the limit of {UPLOAD_LIMIT // MEGABYTE} MB"
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?")


def refusal(status: int, problems: Iterable[tuple[str, str]]) -> JSONResponse:
    """Return an error response from pairs of field and cause. Every error has this form."""
    return JSONResponse(
        {"detail": [{"field": field, "cause": cause} for field, cause in problems]}, status
    )


def is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_address(host) and ipaddress.ip_address(host).is_loopback)


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


class Guard:
    """Middleware that refuses foreign host names, other origins and oversized requests.

    Another site can point a name of its own at this server, so names have to be listed.
    """

    def __init__(self, app: ASGIApp, host: str, names: Iterable[str]) -> None:
        self._app = app
        self._public = not is_loopback(host)
        self._names = {name.lower() for name in (host, *names)}

    def _objection(self, scope: Scope, headers: Headers) -> tuple[int, str, str] | None:
        """Return the status, field and cause with which to refuse a request, or None."""
        host = headers.get("host", "").lower()
        name = (match[1] or match[2]) if (match := _HOST.fullmatch(host)) else ""
        if not (name in self._names or is_loopback(name) or (self._public and _is_address(name))):
            return 403, "Host", f"{host!r} is not a name of this server; see --allow-host"
        if headers.get("origin", f"http://{host}").lower() not in (
            f"http://{host}",
            f"https://{host}",
        ):
            return 403, "Origin", "requests from other origins are refused"
        follows_link = scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
        if headers.get("sec-fetch-site") in ("cross-site", "same-site") and not follows_link:
            return 403, "Sec-Fetch-Site", "requests from other origins are refused"
        length = headers.get("content-length", "")
        return (
            (413, "body", TOO_LARGE) if length.isdecimal() and int(length) > UPLOAD_LIMIT else None
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if objection := self._objection(scope, Headers(scope=scope)):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": 1008})  # against policy
            return await refusal(objection[0], [objection[1:]])(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > UPLOAD_LIMIT:  # a chunked body states no length
                raise HTTPException(413, TOO_LARGE)
            return message

        async def send_forbidding_frames(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["X-Frame-Options"] = "DENY"
            await send(message)

        await self._app(scope, receive_within_limit, send_forbidding_frames)
