"""How many more particles would narrow the median's interval to the wanted precision."""

from math import ceil

import numpy as np

from nanometrologia.metrology.budget import Evaluation
from nanometrologia.metrology.counting import Census
from nanometrologia.metrology.distribution import Z_95
from nanometrologia.metrology.messages import message
from nanometrologia.metrology.sampling import factor_for_fields
from nanometrologia.metrology.summary import Precision

_GROWTHS = np.geomspace(1.01, 1e4, 500)  # the sample's size, as a multiple of the present one


def precision(census: Census, median: Evaluation) -> Precision | None:
    """It assumes that further images are like the present ones."""
    value, u, interval = median.estimate.value, median.estimate.u, median.estimate.interval_95
    if value is None or u is None or interval is None:
        return None
    wanted, reached = census.method.wanted_precision_rel, (interval[1] - interval[0]) / (2 * value)
    floor, images = Z_95 * median.lasting_u / value, len(census.used_images)
    # More images shrink the passing terms, and Student's factor with them.
    passing_u = np.sqrt(max(u**2 - median.lasting_u**2, 0)) / value
    passing = np.minimum(np.sqrt(max(reached**2 - floor**2, 0)), factor_for_fields(images * _GROWTHS) * passing_u)
    growths = _GROWTHS[floor**2 + passing**2 / _GROWTHS <= wanted**2]

    percents = {"wanted_percent": round(100 * wanted, 9), "reached_percent": 100 * reached}
    more_particles: int | None = None
    more_images: int | None = None
    if reached <= wanted:
        more_particles, more_images, said = 0, 0, message("precision_reached", **percents)
    elif growths.size:
        more_particles, more_images = (ceil((growths[0] - 1) * count) for count in (census.counted.size, images))
        said = message("precision_needs_more", particles=more_particles, images=more_images, **percents)
    else:
        said = message("precision_out_of_reach", floor_percent=100 * floor, **percents)
    return Precision(
        wanted_rel=wanted,
        reached_rel=reached,
        floor_rel=floor,
        more_particles=more_particles,
        more_images=more_images,
        message=said,
    )
