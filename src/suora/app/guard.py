"""Who may use the page: only this machine's browser, from the page itself, and with the address that was printed."""

import secrets
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from suora.app.work import UPLOAD_BYTES

TOO_LARGE = f"The page takes files of up to {UPLOAD_BYTES >> 20} MB. For a larger one, use the command line."
_FORM_BYTES = 1 << 16
"""Room for what a form sends around its file."""
_HEADERS = {
    "content-security-policy": "default-src 'none'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "script-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Any) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        """It is given before any of the body is read."""
        headers, given = Headers(scope=scope), scope["path"].removeprefix("/").partition("/")[0]
        host, length = headers.get("host"), headers.get("content-length", "")
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("This page answers only to its own address.", 403)
        if not secrets.compare_digest(given.encode(errors="replace"), self._token):
            return PlainTextResponse("Open the whole address that suora printed.", 403)
        if scope["method"] == "POST" and not length.isdecimal():
            return PlainTextResponse("The size of what is sent must be stated.", 411)
        if length.isdecimal() and int(length) > UPLOAD_BYTES + _FORM_BYTES:
            return PlainTextResponse(TOO_LARGE, 413)
        return None
