"""Users' names, made fit for a file system without becoming unreadable."""

import re
import unicodedata
from collections.abc import Iterable

from nanometrologia.micrograph import folded

_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)
_SUFFIX = re.compile(r"(\.[A-Za-z][A-Za-z0-9]{1,3})?\Z")
_MAX_BYTES = 180  # of the usual 255, so that a number and a suffix still fit


def file_name(text: str) -> str:
    """One file name that Linux, macOS and Windows all accept and that cannot lead out of its folder.

    >>> file_name("../TiO₂: 样品")
    '_TiO₂_ 样品'
    """
    name = _FORBIDDEN.sub("_", unicodedata.normalize("NFC", text))
    name = name.encode()[:_MAX_BYTES].decode(errors="ignore").strip(". ")
    return f"_{name}" if not name or _WINDOWS_DEVICE.match(name) else name


def stem(name: str) -> str:
    """A name without its suffix. Unlike `Path.stem` it keeps slashes and the page of "stack.tif (page 2)"."""
    return _SUFFIX.sub("", name, count=1)


def unique_names(names: Iterable[str]) -> list[str]:
    """The names, with a number on each repeat. Case is ignored, as it is on Windows and macOS.

    >>> unique_names(["a.tif", "A.tif", "b.tif"])
    ['a.tif', 'A (2).tif', 'b.tif']
    """
    names = list(names)
    taken = set(map(folded, names))
    last_number: dict[str, int] = {}
    unique = []
    for name in names:
        key, candidate, base = folded(name), name, stem(name)
        if key in last_number:
            while folded(candidate) in taken:
                last_number[key] += 1
                candidate = f"{base} ({last_number[key]}){name[len(base) :]}"
            taken.add(folded(candidate))
        else:
            last_number[key] = 1
        unique.append(candidate)
    return unique
