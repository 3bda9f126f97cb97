"""Chooses between the pixel size that a file states and the one that the user gives."""

import math
from dataclasses import dataclass, replace
from typing import Literal, get_args

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.measuring.errors import InvalidOption, RefusedFile
from nanometrologia.measuring.options import check_choice
from nanometrologia.micrograph import Micrograph, Scale, check_scale, parse_length_nm

Preference = Literal["file", "given"]

_SAME_SCALE_REL = 1e-3  # a pixel size typed with four digits is the file's own


@dataclass(frozen=True)
class ScaleChoice:
    given: Scale | None
    prefer: Preference | None

    @classmethod
    def from_options(cls, pixel_size: float | str | None, prefer: Preference | None) -> "ScaleChoice":
        check_choice("prefer", prefer, (None, *get_args(Preference)))
        if pixel_size is None:
            if prefer:
                raise InvalidOption("--prefer chooses between an image's own pixel size and --pixel-size. Give both.")
            return cls(None, None)
        try:
            size_nm = parse_length_nm(pixel_size) if isinstance(pixel_size, str) else float(pixel_size)
            check_scale(scale := Scale(size_nm, size_nm, "entered by the user"))
        except NanoMetrologIAError as error:
            raise InvalidOption(str(error)) from None
        return cls(scale, prefer)

    def of(self, micrograph: Micrograph) -> Scale:
        own, given = micrograph.scale, self.given
        if given is None:
            return micrograph.require_scale("Give one in nm with --pixel-size (pixel_size= in Python).")
        if own is None:
            return given
        stated = f"{own.x_nm:.5g} nm" if own.x_nm == own.y_nm else f"{own.x_nm:.5g} × {own.y_nm:.5g} nm"
        if self.prefer == "given":
            return replace(given, source=f"{given.source}, in place of the file's {stated}")
        agree = all(math.isclose(size_nm, given.x_nm, rel_tol=_SAME_SCALE_REL) for size_nm in (own.x_nm, own.y_nm))
        if agree or self.prefer == "file":
            return own
        raise RefusedFile(
            f"{micrograph.name} states a pixel size of {stated}, not the {given.x_nm:g} nm given. "
            "Add --prefer file to keep its own, or --prefer given to replace it."
        )
