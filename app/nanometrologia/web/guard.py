"""What every request passes before any route, and before its body is read: Host, sign-in and origin.

Only the addresses in `_PUBLIC` answer without a user, so a new route is closed unless it is listed there.
"""

import ipaddress
from urllib.parse import urlsplit

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nanometrologia.lab import accounts
from nanometrologia.lab.errors import Forbidden, Unauthorized
from nanometrologia.lab.installation import Lab
from nanometrologia.lab.tables import Credential
from nanometrologia.web.errors import API, error_response
from nanometrologia.web.sessions import cookie_name
from nanometrologia.web.static import FOREVER, static_path

READING_METHODS = ("GET", "HEAD", "OPTIONS")
_PUBLIC = (
    *("/sign-in", "/invitation", "/fonts/cjk.ttf", "/health", "/ready"),
    *(f"{API}/{path}" for path in ("openapi.json", "sign-in", "invitation", "invitation/accept")),
)
_HEADERS = {
    # plotly and Swagger UI write style attributes.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "worker-src 'self' blob:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, lab: Lab) -> None:
        self._app, self._lab = app, lab

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        # A proxy may pass the sub-path on or take it off.
        base = self._lab.settings.base_path
        path = scope["path"].removeprefix(base) if f"{scope['path']}/".startswith(f"{base}/") else scope["path"]
        scope["root_path"], scope["path"] = base, base + (path or "/")
        request, is_static, has_begun = Request(scope), path.startswith(f"{static_path()}/"), False

        async def send_with_headers(message: Message) -> None:
            nonlocal has_begun
            if message["type"] == "http.response.start":
                has_begun = True
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", FOREVER if is_static and message["status"] < 400 else "no-store")
            await send(message)

        try:
            self._check_host(request)
            if is_static or path in _PUBLIC:
                self._check_origin(request)
            else:
                scope["auth"] = await run_in_threadpool(self._identify, request)
                scope["user"] = scope["auth"].user
            await self._app(scope, receive, send_with_headers)
        except Exception as error:
            if has_begun:
                raise
            response = await run_in_threadpool(error_response, request, error)
            await response(scope, receive, send_with_headers)

    def _check_host(self, request: Request) -> None:
        """Another site can point its own name at this address, but it cannot be an address or one of our names."""
        try:
            name = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
            if name not in self._lab.settings.host_names:
                ipaddress.ip_address(name)
        except ValueError:
            raise Forbidden(
                "The server does not answer under this name. Use its IP address, or add the name to "
                "NANOMETROLOGIA_ALLOWED_HOSTS."
            ) from None

    def _identify(self, request: Request) -> Credential:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        with self._lab.session() as db:
            if scheme.lower() == "bearer":
                if found := accounts.identify(db, token.strip(), "token"):
                    return found
                raise Unauthorized(
                    "This token is wrong or revoked. Make one on your account's page, or with "
                    "`nanometrologia token create`."
                )
            if found := accounts.identify(db, request.cookies.get(cookie_name(request), ""), "session"):
                self._check_origin(request)
                return found
        raise Unauthorized("You are not signed in. A script sends the header `Authorization: Bearer TOKEN`.")

    def _check_origin(self, request: Request) -> None:
        """A browser adds the cookie to requests that other sites make, but it always says where they come from."""
        if request.method in READING_METHODS:
            return
        if site := request.headers.get("sec-fetch-site"):
            is_ours = site in ("same-origin", "none")
        else:  # which is not sent over plain HTTP, but to loopback
            public = self._lab.settings.public_url
            ours = {request.headers["host"], public and urlsplit(str(public)).netloc}
            is_ours = "origin" not in request.headers or request.headers["origin"].partition("://")[2] in ours
        if not is_ours:
            raise Forbidden("This request comes from another site, so it was refused.")
