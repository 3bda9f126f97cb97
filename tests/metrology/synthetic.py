"""Samples of discs whose truth is known, built without outlines so that thousands of them take no time."""

from dataclasses import replace

import numpy as np

from nanometrologia.metrology import (
    Method,
    PackInfo,
    ParticleTable,
    SampleImage,
    Validation,
    evaluate,
    measure_outlines,
)
from nanometrologia.metrology import measure_particles as measure
from nanometrologia.metrology.measurands import LENGTH_POWERS
from nanometrologia.micrograph.model import Area, Scale
from nanometrologia.particles import BLUR_WIDTHS_PX, CLASSES, Evidence, Particle

SCALE = Scale(2.0, 2.0, "test")
AREA = Area(0, 0, 10**6, 10**6, "so large that edge weights are 1")
UNIT_DISC = np.array([1, 1, 1, np.pi / 4, np.pi, 1, 1, 1, 1])


def pack(segmentation=0.0, selection=0.0, name="test"):
    validation = Validation(segmentation_u_rel=segmentation, selection_u_rel=selection, whole_outline_u_rel=0.04)
    return PackInfo(name=name, checksum=name.encode().hex(), validation=validation)


def result_of(images, segmentation=0.0, selection=0.0, **method):
    return evaluate(images, Method(**method), pack(segmentation, selection))


def discs(rng, diameters_nm, p=1.0, centres=None, unets=(0, 0), blur=0.0, error_mean=0.0, error_sd=0.0, **columns):
    """An image. The evidence is that of a length; `blur` is the change in log size for each pixel of blur."""
    count, diameters = len(diameters_nm), np.asarray(diameters_nm, float) / SCALE.x_nm
    centres = rng.uniform(10**4, 10**5, (count, 2)) if centres is None else centres
    ones, p = np.ones(count), np.broadcast_to(np.asarray(p, float), count)
    powers = np.outer(ones, LENGTH_POWERS)
    table = ParticleTable(
        ids=np.arange(1, count + 1),
        fingerprints=rng.integers(2**62, size=count),
        sizes=UNIT_DISC * diameters[:, None] ** LENGTH_POWERS,
        rims=np.zeros((count, 16, 2)),
        boxes=np.hstack([centres - diameters[:, None] / 2, centres + diameters[:, None] / 2]),
        scores=ones,
        classes=np.where(p >= 0.5, CLASSES.index("complete"), CLASSES.index("masked")),
        p_fully_imaged=p,
        p_masked=1 - p,
        p_silica=0.01 * ones,
        model_p_fully_imaged=p,
        decided=ones < 0,
        edited=ones < 0,
        classifiers=np.zeros((count, 2)),
        masked_classifiers=np.zeros((count, 2)),
        has_evidence=ones > 0,
        unets=powers[..., None] * (unets - np.mean(unets)) / np.sqrt(len(unets) - 1),
        blur=powers[..., None] * BLUR_WIDTHS_PX * blur,
        blur_fully_imaged=np.zeros((count, len(BLUR_WIDTHS_PX))),
        error_mean=powers * np.reshape(error_mean, (-1, 1)),
        error_sd=powers * np.reshape(error_sd, (-1, 1)),
        has_whole=ones < 0,
        whole=0 * powers,
        whole_rims=np.zeros((count, 16, 2)),
        whole_error_mean=0 * powers,
        whole_error_sd=0 * powers,
    )
    checksum = rng.bytes(8).hex()
    return SampleImage(f"{checksum[::-1]}.tif", checksum, AREA, SCALE, replace(table, **columns))


def lognormal_images(seed, images, count, median=150, log_sd=0.3, field_sd=0.0, **options):
    """Each image's own median strays from the material's by `field_sd`."""
    rng = np.random.default_rng(seed)
    medians = median * rng.lognormal(0, field_sd, images)
    return [discs(rng, own * rng.lognormal(0, log_sd, count), **options) for own in medians]


def square(number, left, top, side, particle_class="complete", **fields):
    outline = np.array([[0.0, 0], [side, 0], [side, side], [0, side]]) + np.array([left, top])
    return Particle(number, outline, 0.9, np.eye(len(CLASSES))[[CLASSES.index(particle_class)]], **fields)


def evidence_of(outline, whole_outline, error_sd=0.02, whole_error_sd=0.1):
    """With UNets that agree, and no effect of blur."""
    own, whole = np.log(measure_outlines([outline, whole_outline]))
    zeros, widths = np.zeros(len(own)), len(BLUR_WIDTHS_PX)
    return Evidence(
        *(np.tile(zeros, (2, 1)), np.tile(zeros, (widths, 1)), np.zeros(widths), zeros, zeros + error_sd),
        *(whole_outline, whole - own, zeros, zeros + whole_error_sd),
    )


def half_hidden(number, left, top, side, particle_class="masked", **fields):
    """A square of which the left half shows."""
    whole = square(number, left, top, side, particle_class, **fields)
    outline = np.minimum(whole.outline, (left + side / 2, np.inf))
    return replace(whole, outline=outline, evidence=evidence_of(outline, whole.outline))


def image_of(particles, width=200, height=100, scale=SCALE, name="a.tif", **options):
    return SampleImage(name, name, Area(0, 0, width, height, "test"), scale, measure(particles, scale), **options)
