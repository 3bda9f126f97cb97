"""Limits on input, set well above what instruments save."""

MAX_FILE_BYTES = 2_000_000_000
MAX_SIDE_FILE_BYTES = 1_000_000
MAX_PIXELS = 250_000_000
"""In all the measured pages of one file together."""
MAX_PAGES = 1_000
MIN_SIDE_PX = 8

MIN_PIXEL_SIZE_NM = 0.001
MAX_PIXEL_SIZE_NM = 100_000.0
MAX_PIXEL_ASPECT = 5.0
