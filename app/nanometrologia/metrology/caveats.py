"""What a reader must know before trusting a result."""

from collections.abc import Iterator

import numpy as np

from nanometrologia.metrology.budget import is_seen
from nanometrologia.metrology.counting import Census
from nanometrologia.metrology.image_medians import image_medians
from nanometrologia.metrology.measurands import FERET_MIN
from nanometrologia.metrology.messages import Message, message

ADVISED_IMAGES = 5

_HEAVY_EDGE_WEIGHT = 4.0
_MIXED_PIXEL_SIZES = 1.5  # the coarsest over the finest


def caveats(census: Census) -> Iterator[Message]:
    method, counted = census.method, census.counted
    used = [census.images[index] for index in np.flatnonzero(census.counted_by_image)]
    yield message("top_view")
    entries = {
        "calibration": method.calibration_u_rel,
        "edge_position": method.edge_position_u_nm,
        "preparation": method.preparation_u_rel,
    }
    if terms := [term for term, entry in entries.items() if entry is None]:
        yield message("terms_not_entered", terms=", ".join(terms))
    if missing := int((~census.has_evidence[counted]).sum()):
        yield message("evidence_borrowed" if is_seen(census) else "uncertainty_incomplete", missing=missing)
    if 0 < len(used) < ADVISED_IMAGES:
        yield message("few_images", images=len(used), advised=ADVISED_IMAGES)
    if count := int(census.under_10_px[counted].sum()):
        yield message("under_10_px", count=count)
    if count := int((census.in_view & ~census.in_range).sum()):
        yield message("size_range", count=count)
    if method.counting_rule != "weighted":
        yield message("biased_rule")
    pixels_nm = [float(image.coarser_nm) for image in used]
    if used and max(pixels_nm) > _MIXED_PIXEL_SIZES * min(pixels_nm):
        yield message("mixed_magnifications", finest_nm=min(pixels_nm), coarsest_nm=max(pixels_nm))
    if count := int((census.edge_weights[counted] > _HEAVY_EDGE_WEIGHT).sum()):
        yield message("large_for_frame", count=count, weight=_HEAVY_EDGE_WEIGHT)
    if count := int(census.repeated.sum()):
        yield message("repeated_images", count=count)
    if count := sum(one.odd for one in image_medians(census, FERET_MIN)):
        yield message("odd_images", count=count)
