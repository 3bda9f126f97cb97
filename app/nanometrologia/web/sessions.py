"""The cookie that carries a browser's session."""

from fastapi import Request, Response

from nanometrologia.lab.accounts import SESSION_LIFETIME


def cookie_name(request: Request) -> str:
    """Browsers share a host's cookies between its ports, and two servers must not sign each other out."""
    public_url = request.app.state.lab.settings.public_url
    return f"nanometrologia-{public_url.port if public_url else request.scope['server'][1]}"


def address_of(request: Request) -> str:
    return request.client.host[:100] if request.client else ""


def set_session(request: Request, response: Response, secret: str | None) -> None:
    """None signs the browser out."""
    settings = request.app.state.lab.settings
    response.set_cookie(
        cookie_name(request),
        secret or "",
        max_age=int(SESSION_LIFETIME.total_seconds()) if secret else 0,
        path=f"{settings.base_path}/",
        secure=settings.public_url is not None and settings.public_url.scheme == "https",
        httponly=True,
        samesite="lax",
    )
