"""From a file to a `Micrograph`."""

from nanometrologia.micrograph.corrections import apply_corrections, check_area, check_scale
from nanometrologia.micrograph.errors import InvalidCorrection, InvalidLength, NotCalibrated, UnreadableFile
from nanometrologia.micrograph.lengths import parse_length_nm
from nanometrologia.micrograph.limits import MAX_FILE_BYTES, MAX_PAGES, MAX_PIXELS, MAX_SIDE_FILE_BYTES
from nanometrologia.micrograph.model import INSTRUMENT_FIELDS, Area, Micrograph, Scale
from nanometrologia.micrograph.pixels import display_pixels
from nanometrologia.micrograph.reading import IMAGE_SUFFIXES, PageSize, check_header, read_micrographs
from nanometrologia.micrograph.side_files import (
    SIDE_SUFFIXES,
    folded,
    is_side_file_of,
    side_files_among,
    split_side_files,
)

__all__ = [
    "IMAGE_SUFFIXES",
    "INSTRUMENT_FIELDS",
    "MAX_FILE_BYTES",
    "MAX_PAGES",
    "MAX_PIXELS",
    "MAX_SIDE_FILE_BYTES",
    "SIDE_SUFFIXES",
    "Area",
    "InvalidCorrection",
    "InvalidLength",
    "Micrograph",
    "NotCalibrated",
    "PageSize",
    "Scale",
    "UnreadableFile",
    "apply_corrections",
    "check_area",
    "check_header",
    "check_scale",
    "display_pixels",
    "folded",
    "is_side_file_of",
    "parse_length_nm",
    "read_micrographs",
    "side_files_among",
    "split_side_files",
]
