"""What a reader must know before trusting a result."""

from collections.abc import Iterator

import numpy as np

from nanometrologia.metrology.budget import is_seen
from nanometrologia.metrology.counting import BIASED_RULES, Census
from nanometrologia.metrology.image_medians import image_medians
from nanometrologia.metrology.images import packs_of
from nanometrologia.metrology.measurands import FERET_MIN
from nanometrologia.metrology.messages import Message, message

ADVISED_IMAGES = 5

_HEAVY_EDGE_WEIGHT = 4.0
_MIXED_PIXEL_SIZES = 1.5  # the coarsest over the finest
_MUCH_SILICA = 0.1  # of the weight


def caveats(census: Census) -> Iterator[Message]:
    method, counted, used = census.method, census.counted, census.used_images
    if count := sum(image.held_out for image in census.images):
        yield message("unlike_held_out", count=count)
    if count := sum(image.unlike is not None for image in used):
        yield message("unlike_accepted", count=count)
    yield from _about_silica(census)
    if count := int(np.count_nonzero(census.waiting_for_whole)):
        yield message("no_whole_outlines", count=count)
    if share := census.share_of(census.measured_whole):
        yield message("whole_outlines", percent=100 * share)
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
    if count := int((census.in_view & census.of_material & ~census.in_range).sum()):
        yield message("size_range", count=count)
    if method.counting_rule in BIASED_RULES:
        yield message("biased_rule")
    if len(packs := packs_of(used)) > 1:
        yield message("mixed_models", count=len(packs))
    pixels_nm = [float(image.coarser_nm) for image in used]
    if used and max(pixels_nm) > _MIXED_PIXEL_SIZES * min(pixels_nm):
        yield message("mixed_magnifications", finest_nm=min(pixels_nm), coarsest_nm=max(pixels_nm))
    if count := int((census.edge_weights[counted] > _HEAVY_EDGE_WEIGHT).sum()):
        yield message("large_for_frame", count=count, weight=_HEAVY_EDGE_WEIGHT)
    if count := int(census.repeated.sum()):
        yield message("repeated_images", count=count)
    if count := sum(one.odd for one in image_medians(census, FERET_MIN)):
        yield message("odd_images", count=count)


def _about_silica(census: Census) -> Iterator[Message]:
    if not census.method.tio2_only:
        if (share := census.share_of(census.looks_like_silica)) > _MUCH_SILICA:
            yield message("silica_seen", percent=100 * share)
        return
    yield message("silica_left_out", count=int((census.in_view & census.looks_like_silica).sum()))
    if count := census.images_blind_to_silica:
        yield message("silica_unknown", images=count)
