"""Numbers and lengths, as people type them and instruments write them."""

import math
import re
import unicodedata

from nanometrologia.micrograph.errors import InvalidLength

_NUMBER = r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
_LENGTH = re.compile(rf"({_NUMBER}) ?([^\W\d_]*)(?: ?(?:/|per) ?(?:px|pix|pixel))?", re.IGNORECASE)
# "7,344" is a decimal comma. "1,500" may be a thousands separator: a decimal would not need its last zero.
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{2}0")
_SPELLINGS = {
    1e-3: "pm picometer picometre",
    0.1: "å angstrom ångström",
    1.0: "nm nanometer nanometre",
    1e3: "um μm μ micron micrometer micrometre",
    1e6: "mm millimeter millimetre",
    1e7: "cm centimeter centimetre",
    1e9: "m meter metre",
}
_UNITS_NM = {
    spelling: nm
    for nm, words in _SPELLINGS.items()
    for word in words.split()
    for spelling in ((word, word + "s") if len(word) > 2 else (word,))
}


def unit_nm(unit: str) -> float | None:
    """Nanometres in a metric unit of length, or None for anything else."""
    return _UNITS_NM.get(unicodedata.normalize("NFKC", unit).strip().lower())


def parse_number(text: str) -> float | None:
    """A finite number with a decimal point or comma, or None when the text is not plainly one."""
    text = text.strip()
    if not re.fullmatch(_NUMBER, text) or _MAYBE_THOUSANDS.fullmatch(text):
        return None
    value = float(text.replace(",", "."))
    return value if math.isfinite(value) else None


def parse_length_nm(text: str, *, default_unit: str | None = "nm") -> float:
    """A positive length in nanometres. With `default_unit=None` the text must name its unit.

    >>> parse_length_nm("7,344"), parse_length_nm("0.5 µm")
    (7.344, 500.0)
    """
    typed = " ".join(text.split())
    shown = f'"{typed[:40]}"'
    # NFKC folds full-width digits, but would also turn 10³ into 103.
    match = None if re.search("[²³¹⁰-₉]", typed) else _LENGTH.fullmatch(unicodedata.normalize("NFKC", typed))
    if match is None:
        raise InvalidLength(f"{shown} is not a length. Type one number and its unit, such as 7.344 nm or 0.5 µm.")
    digits, unit = match[1], match[2] or default_unit
    if unit is None:
        raise InvalidLength(f"{shown} has no unit. Add one, such as nm or µm.")
    if (factor := unit_nm(unit)) is None:
        raise InvalidLength(f"{shown} has an unknown unit. Use pm, Å, nm, µm or mm.")
    if _MAYBE_THOUSANDS.fullmatch(digits):
        decimal, whole = float(digits.replace(",", ".")), digits.replace(",", "")
        raise InvalidLength(f"{shown} can be read in two ways. Type {decimal:g} {unit} or {whole} {unit}.")
    length_nm = (parse_number(digits) or 0.0) * factor
    if not 0 < length_nm < math.inf:
        raise InvalidLength(f"{shown} is not a length above zero.")
    return length_nm
