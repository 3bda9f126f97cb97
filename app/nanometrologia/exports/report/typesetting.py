"""Runs Typst, with our own fonts alone."""

import subprocess
import sys
from datetime import datetime
from pathlib import Path

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.exports.fonts import FONT_FOLDER

# In a process of its own, because Typst caches the decoded pictures of its last reports: 60 MB for 30 images.
_SCRIPT = """
import sys, typst
source, font_folder, seconds = sys.argv[1:]
fonts = typst.Fonts(include_system_fonts=False, include_embedded_fonts=False, font_paths=[font_folder])
try:
    sys.stdout.buffer.write(typst.compile(source, font_paths=fonts, timestamp=int(seconds)))
except typst.TypstError as error:
    sys.exit(str(error))
"""


class NotTypeset(NanoMetrologIAError):
    """Typst could not make the PDF."""


def typeset(source: Path, made_at: datetime | None = None) -> bytes:
    """The PDF of a Typst file, which can read nothing outside its own folder."""
    seconds = int(made_at.timestamp()) if made_at else 0
    done = subprocess.run([sys.executable, "-P", "-c", _SCRIPT, source, FONT_FOLDER, str(seconds)], capture_output=True)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip() or "it was stopped, perhaps for lack of memory"
        raise NotTypeset(f"Typst failed: {cause}.")
    return done.stdout
