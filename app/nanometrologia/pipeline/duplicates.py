"""Suppression by mask: boxes of neighbours overlap freely, but visible outlines hardly do."""

import numpy as np
import shapely

from nanometrologia.outlines import polygons, simple_ring
from nanometrologia.pipeline.boxes import shared_areas

MOST_COVERED_SHARE = 0.45
RIDER_AREA_RATIO = 1.6
"""An outline has no holes, so a particle this much smaller than another may well lie on top of it."""
LEAST_TRIMMING_MERIT = 0.75
SLIVER_SHARE = 0.08
"""Of the root of an outline's area. What trimming leaves that is narrower than this is dropped."""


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


def trimmed(outlines: list[np.ndarray], merits: np.ndarray) -> dict[int, np.ndarray]:
    """By index, what is left of each outline that takes in a smaller particle at its edge."""
    shapes = polygons(outlines)
    areas, boxes = shapely.area(shapes), shapely.bounds(shapes)
    small, large = shapely.STRtree(shapes).query(shapes)
    pairs = (areas[small] < areas[large]) & (merits[small] >= LEAST_TRIMMING_MERIT)
    pairs &= shared_areas(boxes[small], boxes[large]) > MOST_COVERED_SHARE * areas[small]
    small, large = small[pairs], large[pairs]
    inside = shapely.area(shapely.intersection(shapes[small], shapes[large])) > MOST_COVERED_SHARE * areas[small]
    rests = {}
    for rider, host in zip(small[inside].tolist(), large[inside].tolist(), strict=True):
        margin = SLIVER_SHARE * areas[host] ** 0.5 / 2
        opened = shapes[host].difference(shapes[rider]).buffer(-margin).buffer(margin, quad_segs=3)
        rest = max(shapely.get_parts(opened), key=shapely.area)
        if rest.area > MOST_COVERED_SHARE * areas[rider] and not rest.interiors:
            shapes[host] = rest
            rests[host] = simple_ring(shapely.get_coordinates(rest.simplify(margin / 20))[:-1].round(2))
    return rests
