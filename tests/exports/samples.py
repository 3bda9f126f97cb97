"""Measured samples of made-up particles, which need no network."""

from datetime import UTC, datetime
from functools import partial
from hashlib import sha256

import cv2
import numpy as np

from nanometrologia.exports import MeasuredImage, MeasuredSample
from nanometrologia.metrology import Method, PackInfo, SampleImage, Validation, evaluate, measure_particles
from nanometrologia.metrology.measurands import LENGTH_POWERS
from nanometrologia.micrograph import Area, Micrograph, Scale
from nanometrologia.particles import BLUR_WIDTHS_PX, CLASSES, MEASURANDS, Evidence, Particle

HOSTILE_NAMES = [
    "=1+1",
    "<b>x</b>",
    "#let a = 1",
    "../x",
    "TiO₂ µ é",
    "二氧化钛样品",
    '$a$ "b"; c, *d* {e}',
    "<r>&</r>",
]
PACK = PackInfo(
    name="test pack", checksum="ab" * 32, validation=Validation(segmentation_u_rel=0.02, selection_u_rel=0.01)
)
SCALE = Scale(4.0, 4.0, "ImageJ calibration")
NOW = datetime(2026, 3, 4, 5, 6, 7, 8, tzinfo=UTC)


def blob(rng, centre, radius, vertices=48):
    angles = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    radii = radius * (1 + rng.uniform(0.02, 0.2) * np.cos(2 * angles + rng.uniform(0, 6)) + 0.04 * np.cos(5 * angles))
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]) + centre


def particle(number, outline, particle_class="complete", evidence=None):
    probabilities = 0.01 + 0.94 * np.eye(len(CLASSES))[[CLASSES.index(particle_class)]]
    return Particle(number, outline, 0.9, probabilities, evidence)


def evidence_of(rng, outline):
    """The whole outline is a quarter larger."""
    ones = np.ones(len(MEASURANDS))
    return Evidence(
        members=np.outer([0, *rng.normal(0.003, 0.01, 2)], ones),
        blur=np.outer(BLUR_WIDTHS_PX, ones) * 0.004,
        blur_fully_imaged=np.zeros(len(BLUR_WIDTHS_PX)),
        error_mean=0 * ones,
        error_sd=ones * rng.uniform(0.02, 0.05),
        whole_outline=1.25 * outline - 0.25 * outline.mean(axis=0),
        whole=np.log(1.25) * LENGTH_POWERS,
        whole_error_mean=0 * ones,
        whole_error_sd=0.1 * ones,
    )


def _micrograph(name, checksum, shape, area, particles):
    pixels = np.full(shape, 50, np.uint8)
    for one in particles:
        cv2.fillPoly(pixels, [one.outline.astype(np.int32)], 170)
    return Micrograph(name, checksum, pixels, area, SCALE)


def measured_image(name, count, shape=(240, 320), with_evidence=True):
    checksum = sha256(name.encode()).hexdigest()
    rng = np.random.default_rng(int(checksum[:8], 16))
    area = Area(0, 0, shape[1], shape[0] - 20, "data bar from the metadata")
    particles = [
        particle(
            number,
            outline := blob(rng, rng.uniform(5, (area.right - 5, area.bottom - 5)), rng.lognormal(2.6, 0.25)),
            rng.choice(CLASSES, p=[0.1, 0.5, 0.15, 0.15, 0.05, 0.05]),
            evidence_of(rng, outline) if with_evidence else None,
        )
        for number in range(1, count + 1)
    ]
    load = partial(_micrograph, name, checksum, shape, area, particles)
    return MeasuredImage(name, checksum, shape[1], shape[0], area, SCALE, particles, load, {"detector": "InLens"})


def measured_sample(images, method=None, name="Sample", marks=None, **details):
    """`marks` has more fields of `SampleImage`, by the image's name."""
    tables = [
        SampleImage(
            name=image.name,
            checksum=image.checksum,
            area=image.area,
            scale=image.scale,
            table=measure_particles(image.particles, image.scale),
            **(marks or {}).get(image.name, {}),
        )
        for image in images
    ]
    return MeasuredSample(name, images, evaluate(tables, method or Method(), PACK), NOW, **details)
