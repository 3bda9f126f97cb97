"""Suppression by mask: boxes of neighbours overlap freely, but visible outlines hardly do."""

import numpy as np
import shapely

from nanometrologia.outlines import polygons

MOST_COVERED_SHARE = 0.45
RIDER_AREA_RATIO = 4.0
"""An outline has no holes, so a particle this much smaller than another may well lie on top of it."""


def distinct(outlines: list[np.ndarray], merits: np.ndarray) -> np.ndarray:
    """Which outlines to keep. From the best down, one that those already kept mostly cover is dropped."""
    shapes = polygons(outlines)
    areas = shapely.area(shapes)
    rank = np.argsort(np.argsort(-merits, kind="stable"))
    worse, better = shapely.STRtree(shapes).query(shapes)
    rivals = (rank[better] < rank[worse]) & (areas[better] < RIDER_AREA_RATIO * areas[worse])
    order = np.argsort(rank[worse[rivals]], kind="stable")
    worse, better = worse[rivals][order], better[rivals][order]
    shared = shapely.area(shapely.intersection(shapes[worse], shapes[better]))
    # Two outlines of similar size cannot both be right when one lies inside the other.
    shares = shared / np.where(
        areas[worse] < RIDER_AREA_RATIO * areas[better], np.minimum(areas[worse], areas[better]), areas[worse]
    )
    covered = np.zeros(len(shapes))
    for candidate, rival, share in zip(worse.tolist(), better.tolist(), shares.tolist(), strict=True):
        if covered[rival] <= MOST_COVERED_SHARE:
            covered[candidate] += share
    return covered <= MOST_COVERED_SHARE
