"""The laboratory's name and logo."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.exports.report.typesetting import NotTypeset, typeset


class BadLogo(NanoMetrologIAError):
    """The laboratory's logo cannot be shown."""


@dataclass(frozen=True)
class Laboratory:
    """The report's letterhead. The logo is tried at once, so that a bad one stops nothing half-way."""

    name: str = ""
    logo: Path | None = None

    def __post_init__(self) -> None:
        if self.logo is None:
            return
        with tempfile.TemporaryDirectory() as folder:
            try:
                shutil.copyfile(self.logo, Path(folder, "logo"))
                (page := Path(folder, "logo.typ")).write_text('#image(read("logo", encoding: none))', "utf-8")
                typeset(page)
            except (OSError, NotTypeset) as error:
                raise BadLogo(f"The logo {self.logo} cannot be read as PNG, JPEG or SVG. {error}") from None
