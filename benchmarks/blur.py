"""Blur through the UNet on real crops: the nine-width curve and the thesis's way, against dense Monte Carlo.

python -m benchmarks.blur BAM_TIO2_FOLDER [--model PACK] [--particles N]
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from benchmarks.wgmprop_cases import SCORE_COLUMNS, dense_curves, equally_likely_widths, scores, summary

from nanometrologia.metrology import Method, measure_outlines
from nanometrologia.micrograph import read_micrographs
from nanometrologia.particles import BLUR_WIDTHS_PX, MEASURANDS
from nanometrologia.pipeline import find_particles, load_pack
from nanometrologia.pipeline.classify import frame
from nanometrologia.pipeline.runtime import Network
from nanometrologia.pipeline.second_pass import LARGEST_LOG_CHANGE, examine
from nanometrologia.pipeline.segment import outlines_of, probability_maps
from nanometrologia.pipeline.view import Crop, hints_of, view_of
from nanometrologia.propagation import Propagated, propagate_curves, wgmprop

IMAGES = 6
DENSE_WIDTHS = 200
THESIS_PASSES = 300
THESIS_EVERY = 3
KEPT_VARIANCE = 0.999
SHOWN = ("ecd_nm", "feret_min_nm")


def log_changes(unet: Network, crop: Crop, greys: np.ndarray) -> np.ndarray:
    """(greys, measurands): the outline in each against the outline in the sharp crop."""
    maps = [probability_maps(unet, grey[None], hints_of([crop]))[0, 0] for grey in [crop.grey, *greys]]
    outlines = outlines_of(np.stack(maps))
    sizes = np.full((len(maps), len(MEASURANDS)), -np.inf)
    sizes[[o is not None for o in outlines]] = np.log(measure_outlines([o for o in outlines if o is not None]))
    return (sizes[1:] - sizes[0]).clip(-LARGEST_LOG_CHANGE, LARGEST_LOG_CHANGE)


def through_the_unet(unet: Network, crop: Crop, sd: float) -> Propagated:
    """The thesis's way: one Gaussian with the blurred crops' mean and covariance, on its leading principal axes."""
    blurred = np.stack([crop.blurred(width) for width in equally_likely_widths(sd, DENSE_WIDTHS)])
    mean = blurred.mean(axis=0)
    _, sizes, axes = np.linalg.svd((blurred - mean).reshape(len(blurred), -1), full_matrices=False)
    variances = sizes**2 / len(blurred)
    rank = np.searchsorted(variances.cumsum(), KEPT_VARIANCE * variances.sum()) + 1

    def changes(coordinates: np.ndarray) -> np.ndarray:
        return log_changes(unet, crop, mean + (coordinates @ axes[:rank]).reshape(-1, *mean.shape))

    return wgmprop(changes, np.zeros(rank), variances[:rank], max_evaluations=THESIS_PASSES)


def main(folder: Path, model: Path | None, particles: int) -> None:
    pack, sd, rng = load_pack(model, threads=1), Method().blur_px, np.random.default_rng(0)
    unet, paths = pack.unets[0], sorted((folder / "images").glob("*.tif"))
    grid = np.linspace(0, 4 * sd, DENSE_WIDTHS)
    results, passes = defaultdict(list), defaultdict(list)
    for path in paths[:: max(1, len(paths) // IMAGES)]:
        (micrograph,) = read_micrographs(path)
        view = view_of(micrograph)
        counted = [p for p in find_particles(micrograph, pack) if p.p_fully_imaged >= 0.5]
        chosen = [counted[i] for i in rng.permutation(len(counted))[:particles]]
        outlines, examinations = [view.from_file(p.outline) for p in chosen], examine(view, pack, chosen)
        for number, (crop, seen) in enumerate(zip(frame(view, outlines)[0], examinations, strict=True)):
            dense = log_changes(unet, crop, np.stack([crop.blurred(width) for width in grid]))
            reference = dense_curves(dense.T, sd, grid)
            ours = propagate_curves(BLUR_WIDTHS_PX, seen.blur.T, sd), len(BLUR_WIDTHS_PX)
            ways = {"Curve, then WGMprop": ours}
            if number % THESIS_EVERY == 0:
                direct = through_the_unet(unet, crop, sd)
                ways["Curve, then WGMprop, on the next row's crops"] = ours
                ways["Covariance, WGMprop through the UNet"] = direct, direct.evaluations
            for way, (output, cost) in ways.items():
                results[way].append(scores(output, reference))
                passes[way].append(cost)

    print(f"Blur width |N(0, {sd:g}²)| px,")
    print(f"against 20,000 widths read off {DENSE_WIDTHS} UNet passes {grid[1]:.2f} px apart.\n")
    print(f"| Measurand | Way | Crops | UNet passes a crop | {SCORE_COLUMNS} |\n{'|---' * 8}|")
    for name, columns in ({name: [MEASURANDS.index(name)] for name in SHOWN} | {"all": slice(None)}).items():
        for way, found in results.items():
            cells = summary([(iou[columns], sd_error[columns]) for iou, sd_error in found])
            print(f"| {name} | {way} | {len(found)} | {np.mean(passes[way]):.0f} | {cells} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds images/*.tif")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--particles", type=int, default=10, help="of each image")
    main(**vars(parser.parse_args()))
