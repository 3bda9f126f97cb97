"""Samples whose particles are known exactly, put on a server in place of the model's output."""

import io
from dataclasses import dataclass, replace
from itertools import zip_longest

import cv2
import numpy as np
import tifffile

from nanometrologia.lab import accounts, analyses, packs, passes, samples, uploads
from nanometrologia.particles import BLUR_WIDTHS_PX, MEASURANDS, Evidence, Particle

PIXEL_NM = 2.0


@dataclass(frozen=True)
class Disc:
    x: float
    y: float
    radius: float
    p_fully_imaged: float = 0.995
    outlined: bool = True
    """False for one that the model has missed."""
    whole_ratio: float = 1.0
    """Its radius with the parts that are hidden, over `radius`."""
    p_silica: float = 0.0

    def outline(self):
        """With a vertex in every pixel, as a traced outline has."""
        angles = np.linspace(0, 2 * np.pi, 4 * round(1.5 * self.radius), endpoint=False)
        return np.column_stack([self.x + self.radius * np.cos(angles), self.y + self.radius * np.sin(angles)])

    def particle(self, number):
        sure, count = self.p_fully_imaged, len(MEASURANDS)
        evidence = Evidence(
            members=np.outer([0, 0.004], np.ones(count)),
            blur=np.outer(BLUR_WIDTHS_PX, np.full(count, 0.003)),
            blur_fully_imaged=np.zeros(len(BLUR_WIDTHS_PX)),
            error_mean=np.zeros(count),
            error_sd=np.full(count, 0.4 / self.radius),
            whole_outline=replace(self, radius=self.whole_ratio * self.radius).outline(),
            whole=np.full(count, np.log(self.whole_ratio)),
            whole_error_mean=np.zeros(count),
            whole_error_sd=np.full(count, 0.05),
        )
        classes = np.tile([0, sure, 0, 1 - sure, 0, 0], (2, 1))
        return Particle(number, self.outline(), 0.9, classes, evidence, p_silica=self.p_silica)


def scattered(rng, count, width, height):
    """One disc anywhere in each cell of a grid, of many sizes, and a quarter of them in doubt."""
    columns = int(np.ceil(np.sqrt(count * width / height)))
    step = min(width / columns, height / np.ceil(count / columns))
    radii = step * rng.uniform(0.2, 0.4, count)
    sureness = np.where(rng.random(count) < 0.25, rng.uniform(0.2, 0.8, count), 0.995)
    cells = np.column_stack(divmod(np.arange(count), columns))[:, ::-1]
    centres = step * (cells + 0.5) + (0.48 * step - radii[:, None]) * rng.uniform(-1, 1, (count, 2))
    return [
        Disc(*centre, radius, sure, whole_ratio=1.2 if sure < 0.5 else 1)
        for centre, radius, sure in zip(centres, radii, sureness, strict=True)
    ]


def _tiff(discs, width, height, seed):
    """Grey particles with bright rims on a dark, noisy substrate."""
    pixels = np.full((height, width), 45, np.uint8)
    for disc in discs:
        centre = (round(16 * (disc.x - 0.5)), round(16 * (disc.y - 0.5)))
        for inset, grey in ((0.5, 180), (2.5, 140)):
            cv2.circle(pixels, centre, round(16 * (disc.radius - inset)), grey, -1, cv2.LINE_AA, 4)
    pixels = cv2.GaussianBlur(pixels, (0, 0), 0.8) + np.random.default_rng(seed).integers(0, 16, pixels.shape, np.uint8)
    stream = io.BytesIO()
    tifffile.imwrite(stream, pixels, imagej=True, resolution=(1 / PIXEL_NM,) * 2, metadata={"unit": "nm"})
    stream.seek(0)
    return stream


def stage(lab, scenes, width, height, unlike=()):
    """Make a sample with an image for each list of discs. Returns its id and its images' ids.

    The discs that are outlined are numbered from 1. `unlike` gives the first images' `Unlikeness`.
    """
    image_ids = []
    with lab.session() as db:
        sample_id = samples.create(db, accounts.owner(db), samples.NewSample(name="Discs")).id
        for number, (discs, doubt) in enumerate(zip_longest(scenes, unlike), 1):
            upload = uploads.Upload.named(f"discs-{number}.tif", _tiff(discs, width, height, seed=number))
            image = uploads.add_files(db, sample_id, [upload])[0].image
            analyses.cancel(db, sample_id)
            outlined = [disc for disc in discs if disc.outlined]
            particles = [disc.particle(place) for place, disc in enumerate(outlined, 1)]
            passes.publish(db, image, image.run, particles, packs.for_new_analyses(db), doubt)
            image_ids.append(image.id)
    return sample_id, image_ids
