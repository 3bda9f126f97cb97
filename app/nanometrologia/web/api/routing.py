"""What every route of the API shares: its role, its limit on the body, pages and downloads."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any, Generic, Literal, TypeVar
from urllib.parse import quote

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response, params
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field
from starlette.types import Message

from nanometrologia import exports
from nanometrologia.lab import accounts
from nanometrologia.lab.tables import MAX_ID, Role
from nanometrologia.web.errors import API, DOCUMENTED
from nanometrologia.web.guard import READING_METHODS

MOST_JSON_BYTES = 10_000_000
MOST_STRANGER_BYTES = 20_000

Item = TypeVar("Item")


def needs(role: Role | Literal["nobody"]) -> dict[str, Any]:
    """The arguments of a route that needs another role than the usual one. The guard must list one for nobody too."""
    return {"openapi_extra": {"x-role": role}}


class Route(APIRoute):
    """A viewer may read and an analyst may write. FastAPI reads a body before any dependency, so this comes first."""

    usual_role: Role | None = None

    def __init__(self, *args: Any, methods: Any, openapi_extra: dict[str, Any] | None = None, **options: Any) -> None:
        usual = self.usual_role or ("viewer" if set(methods) <= set(READING_METHODS) else "analyst")
        openapi_extra = {"x-role": usual} | (openapi_extra or {})
        self.role = openapi_extra["x-role"]
        super().__init__(*args, methods=methods, openapi_extra=openapi_extra, **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        takes_files = self.body_field is not None and isinstance(self.body_field.field_info, params.Form)

        async def handle_if_allowed(request: Request) -> Response:
            limit = MOST_STRANGER_BYTES
            if self.role != "nobody":
                accounts.require_role(request.user, self.role)
                limit = request.app.state.lab.settings.max_upload_gb * 10**9 if takes_files else MOST_JSON_BYTES
            declared, received = int(request.headers.get("content-length", 0)), 0

            async def receive() -> Message:
                nonlocal received
                if declared <= limit:
                    message = await request.receive()
                    received += len(message.get("body", b""))
                    if received <= limit:
                        return message
                raise HTTPException(413, f"The request is over the limit of {limit / 10**6:,g} MB. Send it in parts.")

            return await handle(Request(request.scope, receive))

        return handle_if_allowed


def api_router(subject: str, role: Role | None = None) -> APIRouter:
    """`role` is for all of its routes, whatever their method."""
    route_class = type("Route", (Route,), {"usual_role": role})
    documented_token = Depends(HTTPBearer(auto_error=False))  # the guard has already checked it
    return APIRouter(
        prefix=API,
        tags=[subject],
        route_class=route_class,
        responses=dict(DOCUMENTED),
        dependencies=[documented_token],
        generate_unique_id_function=lambda route: route.name,
    )


class Paging(BaseModel):
    offset: int = Field(default=0, ge=0, le=MAX_ID)
    limit: int = Field(default=100, ge=1, le=10_000)

    @property
    def window(self) -> slice:
        return slice(self.offset, self.offset + self.limit)


PageWanted = Annotated[Paging, Query()]


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    total: int
    offset: int
    limit: int


def gives_file(media_type: str) -> dict[str, Any]:
    """The arguments of a route that answers with a file."""
    return {"response_class": Response, "responses": {200: {"description": "The file.", "content": {media_type: {}}}}}


def saved_as(name: str, disposition: str = "attachment") -> dict[str, str]:
    return {"Content-Disposition": f"{disposition}; filename*=utf-8''{quote(exports.file_name(name), safe='')}"}


def download(content: bytes, media_type: str, subject: str, ending: str) -> Response:
    return Response(content, media_type=media_type, headers=saved_as(name_for(subject, ending)))


def name_for(subject: str, ending: str) -> str:
    """The subject is cut short here, so that the name never loses its suffix."""
    return f"{subject.encode()[:140].decode(errors='ignore')} {ending}"
