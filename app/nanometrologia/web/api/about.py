"""What this server is and takes."""

from pydantic import BaseModel

from nanometrologia import __version__, exports, micrograph
from nanometrologia.lab.tables import Role
from nanometrologia.web.api.routing import api_router
from nanometrologia.web.dependencies import CurrentUser, Database

router = api_router("Server")


class About(BaseModel):
    version: str
    user: str
    role: Role
    image_suffixes: tuple[str, ...] = micrograph.IMAGE_SUFFIXES
    side_suffixes: tuple[str, ...] = micrograph.SIDE_SUFFIXES
    import_suffixes: tuple[str, ...]
    max_pixels: int = micrograph.MAX_PIXELS
    max_file_bytes: int = micrograph.MAX_FILE_BYTES
    max_request_bytes: int


@router.get("/about")
def about(db: Database, user: CurrentUser) -> About:
    """The version, who you are, the kinds of file that are taken, and the limits."""
    return About(
        version=__version__,
        user=user.name,
        role=user.role,
        import_suffixes=exports.IMPORT_SUFFIXES,
        max_request_bytes=db.lab.settings.max_upload_gb * 10**9,
    )
