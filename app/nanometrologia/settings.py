"""What an installation can set, as `NANOMETROLOGIA_*` environment variables."""

from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import DirectoryPath, Field, FilePath, HttpUrl, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from nanometrologia.errors import NanoMetrologIAError

PREFIX = "NANOMETROLOGIA_"


class Settings(BaseSettings):
    """docs/settings.md explains each field."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("nanometrologia", appauthor=False))
    database_url: str | None = Field(default=None, repr=False, pattern=r"^postgres(ql)?(\+psycopg)?://")
    model: DirectoryPath | None = None
    public_url: HttpUrl | None = None
    allowed_hosts: str = ""
    max_upload_gb: PositiveInt = 20
    laboratory_name: str = ""
    laboratory_logo: FilePath | None = None
    threads: PositiveInt | None = None
    worker_timeout_s: float = Field(default=15, ge=2, le=3600)
    log_level: Literal["info", "warning"] = "warning"

    @property
    def base_path(self) -> str:
        """The sub-path that every URL starts with: "" or, say, "/sem"."""
        return (self.public_url.path or "").rstrip("/") if self.public_url else ""

    @property
    def host_names(self) -> set[str]:
        """The names under which the server answers, besides its IP addresses."""
        names = ["localhost", *self.allowed_hosts.split(","), self.public_url.host if self.public_url else None]
        return {name.strip().lower() for name in names if name}


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = [f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in error.errors()]
        raise NanoMetrologIAError("\n".join(faults)) from None
