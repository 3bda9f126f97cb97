"""A whole sample in one zip file, which another installation opens to the same numbers."""

from nanometrologia.lab.archive.reading import open_archive
from nanometrologia.lab.archive.writing import write_archive

__all__ = ["open_archive", "write_archive"]
