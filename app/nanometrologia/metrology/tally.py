"""The account of a census: how many particles went where, and what each counting rule would give."""

import numpy as np

from nanometrologia.metrology.counting import RULE_LABELS, STATUS_LABELS, Census
from nanometrologia.metrology.distribution import NANO_LIMIT_NM, Distribution, effective_count, has_statistics
from nanometrologia.metrology.measurands import FERET_MIN
from nanometrologia.metrology.statistics import QUANTILES
from nanometrologia.metrology.summary import Counts, ImageRecord, RuleResult
from nanometrologia.particles import CLASSES


def counts(census: Census) -> Counts:
    by_status = np.bincount(census.statuses, minlength=len(STATUS_LABELS)).tolist()
    return Counts(
        images=len(census.images),
        images_excluded=sum(image.excluded for image in census.images),
        images_held_out=sum(image.held_out for image in census.images),
        detected=len(census.weights),
        excluded={status: n for status, n in zip(STATUS_LABELS, by_status, strict=True) if status != "counted"},
        counted=census.counted.size,
        counted_equivalent=census.worth[census.counted].sum(),
        effective=effective_count(census.weights),
        under_10_px=int(census.under_10_px[census.counted].sum()),
        silica=int((census.in_view & census.looks_like_silica).sum()),
        edited=int(census.column("edited").sum()),
        by_class=dict(zip(CLASSES, np.bincount(census.classes, minlength=len(CLASSES)).tolist(), strict=True)),
    )


def rule_results(census: Census) -> list[RuleResult]:
    results = []
    for rule, label in RULE_LABELS.items():
        other, figures = census.under(rule), {}
        chosen, rows = other is census, other.counted
        if has_statistics(other.weights) and (chosen or other.has_enough_wholes):
            distribution = Distribution(other.values[rows, FERET_MIN], other.weights[rows])
            figures = {str(name): distribution.quantile(share) for name, share in QUANTILES.items()}
            figures["fraction_below_100nm"] = distribution.share_up_to(NANO_LIMIT_NM)
        results.append(RuleResult(rule=rule, label=label, chosen=chosen, counted=rows.size, **figures))
    return results


def image_records(census: Census) -> list[ImageRecord]:
    return [
        ImageRecord(
            name=image.name,
            checksum=image.checksum,
            pixel_size_x_nm=image.scale.x_nm,
            pixel_size_y_nm=image.scale.y_nm,
            pixel_size_source=image.scale.source,
            area=image.frame,
            excluded=image.excluded,
            excluded_regions=len(image.excluded_regions),
            unlike=image.unlike,
            accepted=image.accepted,
            held_out=image.held_out,
            model=image.pack.name if image.pack else "",
            model_checksum=image.pack.checksum if image.pack else "",
            detected=len(image.table),
            counted=counted,
        )
        for image, counted in zip(census.images, census.counted_by_image.tolist(), strict=True)
    ]
