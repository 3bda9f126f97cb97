"""What one block of metadata says, and the parsing that several vendors share."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from xml.etree import ElementTree

from nanometrologia.micrograph.errors import InvalidLength
from nanometrologia.micrograph.lengths import parse_length_nm, parse_number


@dataclass(frozen=True)
class Statement:
    """Claims as the vendor makes them. `read_metadata` decides whether to believe them."""

    source: str
    x_nm: float | None = None
    y_nm: float | None = None
    """None for square pixels."""
    width: float | None = None
    """The image's width in pixels when the metadata was written."""
    sample_rows: float | None = None
    """The rows above the data bar, where a field gives them."""
    usual_bar_row: int | None = None
    """Where this vendor's bar starts if it is written over the sample. The pixels tell whether it is."""
    doubt: str | None = None
    instrument: dict[str, str] = field(default_factory=dict)


class Fields(dict[str, str]):
    """Named values. An absent one is empty, and so is one that is given twice with different values."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        super().__init__()
        for key, value in pairs:
            key, value = key.strip().lower(), value.strip()
            if self.setdefault(key, value) != value:
                self[key] = ""

    def text(self, *keys: str) -> str:
        """The first of these that has a value."""
        return next(filter(None, (self.get(key.lower()) for key in keys)), "")

    def number(self, *keys: str, times: float = 1.0) -> float | None:
        return positive(self.text(*keys), times)

    def first_of_pair(self, *keys: str) -> float | None:
        """The first number of a pair such as `1280x960` or `1024 * 768`."""
        return positive(_pair(self.text(*keys))[0])

    def second_of_pair(self, *keys: str) -> float | None:
        return positive(_pair(self.text(*keys))[1])


def _pair(text: str) -> list[str]:
    parts = re.split(r"[\sxX×*]+", text)
    return parts if len(parts) == 2 else ["", ""]


def ini_fields(text: str, *, sections: bool = False) -> Fields:
    """The `key=value` lines of a text; as `section.key` when `sections` is set."""
    pairs, prefix = [], ""
    for line in map(str.strip, text.splitlines()):
        if sections and line.startswith("["):
            prefix = line.strip("[]") + "."
        elif "=" in line:
            key, _, value = line.partition("=")
            pairs.append((prefix + key, value))
    return Fields(pairs)


def xml_root(data: bytes | str) -> ElementTree.Element:
    """The document with its namespaces removed; an empty element when it is not well formed."""
    try:
        root = ElementTree.fromstring(data.strip(b"\0 \r\n") if isinstance(data, bytes) else data)
    except (ElementTree.ParseError, LookupError, ValueError):  # the last two: an unknown or unusable encoding
        return ElementTree.Element("malformed")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def positive(value: object, times: float | None = 1.0) -> float | None:
    """`value` x `times`, or None unless `value` is a number of ordinary size above zero, or the text of one."""
    number = parse_number(value) if isinstance(value, str) else value
    if times is None or not isinstance(number, int | float) or not 1e-30 < number < 1e30:
        return None
    return number * times


def length_nm(text: str, default_unit: str | None = None) -> float | None:
    try:
        return positive(parse_length_nm(text, default_unit=default_unit))
    except InvalidLength:
        return None


def mapping(value: object) -> Mapping[str, object]:
    return value if isinstance(value, Mapping) else {}


def conditions(
    *,
    instrument: object = None,
    detector: object = None,
    voltage_kv: float | None = None,
    working_distance_mm: float | None = None,
    magnification: float | None = None,
    screen_mm: float | None = None,
    date: object = None,
) -> dict[str, str]:
    """The imaging conditions that are known, as text. The date stays as written: its day and month may be either."""
    values = {
        "instrument": instrument,
        "detector": detector,
        "voltage": voltage_kv and f"{voltage_kv:.4g} kV",
        "working_distance": working_distance_mm and f"{working_distance_mm:.3g} mm",
        "magnification": magnification
        and f"{magnification:.0f}×" + (f" at {screen_mm:.0f} mm wide" if screen_mm else ""),
        "date": date,
    }
    printable = {key: "".join(filter(str.isprintable, str(value or "")[:80])) for key, value in values.items()}
    return {key: " ".join(text.split()) for key, text in printable.items() if text.strip()}


def print_resolution_doubt(x_nm: float | None) -> str | None:
    """Image editors and converters store a file's dpi in the fields meant for a calibration."""
    if x_nm is not None and x_nm >= 20_000:  # 1,200 dpi is 21 µm
        return f"Its calibration equals {25.4e6 / x_nm:.0f} dpi, which is a print resolution and not a scale."
    return None
