"""A person's scale and analysed area, checked and put in place of the file's."""

from dataclasses import replace

from nanometrologia.micrograph.errors import InvalidCorrection
from nanometrologia.micrograph.limits import MAX_PIXEL_ASPECT, MAX_PIXEL_SIZE_NM, MIN_PIXEL_SIZE_NM, MIN_SIDE_PX
from nanometrologia.micrograph.model import Area, Micrograph, Scale


def check_scale(scale: Scale) -> None:
    for size_nm in (scale.x_nm, scale.y_nm):
        if not MIN_PIXEL_SIZE_NM <= size_nm <= MAX_PIXEL_SIZE_NM:
            raise InvalidCorrection(
                f"A pixel size of {size_nm:g} nm is outside the range of electron microscopes "
                f"({MIN_PIXEL_SIZE_NM:g} nm to {MAX_PIXEL_SIZE_NM / 1000:g} µm)."
            )
    if not 1 / MAX_PIXEL_ASPECT <= scale.x_nm / scale.y_nm <= MAX_PIXEL_ASPECT:
        raise InvalidCorrection(
            f"Pixels of {scale.x_nm:g} by {scale.y_nm:g} nm are more than {MAX_PIXEL_ASPECT:g} times as long as wide."
        )


def check_area(area: Area, width: int, height: int) -> None:
    if min(area.left, area.top) < 0 or area.right > width or area.bottom > height:
        raise InvalidCorrection(f"The analysed area must lie inside the image, which is {width} × {height} pixels.")
    if min(area.right - area.left, area.bottom - area.top) < MIN_SIDE_PX:
        raise InvalidCorrection(f"The analysed area must be at least {MIN_SIDE_PX} pixels wide and high.")


def apply_corrections(micrograph: Micrograph, *, scale: Scale | None = None, area: Area | None = None) -> Micrograph:
    """The micrograph with this scale and area. None keeps the file's. The pixels are shared, not copied."""
    if scale is not None and scale != micrograph.scale:
        check_scale(scale)
        micrograph = replace(micrograph, scale=scale, doubt=None)
    if area is not None and area != micrograph.area:
        height, width = micrograph.pixels.shape
        check_area(area, width, height)
        micrograph = replace(micrograph, area=area)
    return micrograph
