"""One image's particles as arrays, measured once and in pixels, so that a result needs no outline."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import safetensors.numpy

from nanometrologia.metrology.measurands import measure_outlines
from nanometrologia.micrograph.model import Scale
from nanometrologia.particles import BLUR_WIDTHS_PX, CLASSES, FULLY_IMAGED, MEASURANDS, Particle, class_indices

_RIM_ANGLES = np.arange(16) * np.pi / 8
_RIM_DIRECTIONS = np.array([np.cos(_RIM_ANGLES), np.sin(_RIM_ANGLES)])


@dataclass(frozen=True, eq=False)
class ParticleTable:
    """A row for each particle, in the order of their ids. Evidence is zero where `has_evidence` is false."""

    ids: np.ndarray
    fingerprints: np.ndarray
    """Of the id, the outline and the shape of a pixel: all that `sizes`, `rims` and `boxes` depend on."""
    sizes: np.ndarray
    """(particles, measurands), with the width of a pixel as the unit of length."""
    rims: np.ndarray
    """(particles, 16, 2): the outline's farthest vertex in each of 16 directions."""
    boxes: np.ndarray
    """(particles, 4): left, top, right and bottom."""
    scores: np.ndarray
    classes: np.ndarray
    """Indices into `CLASSES`."""
    p_fully_imaged: np.ndarray
    model_p_fully_imaged: np.ndarray
    """What the classifiers say, whatever a person decided."""
    decided: np.ndarray
    """Whether a person chose or confirmed the class."""
    edited: np.ndarray
    classifiers: np.ndarray
    """(particles, classifiers): each member's deviation in `p_fully_imaged`. The squares sum to their variance."""
    has_evidence: np.ndarray
    unets: np.ndarray
    """(particles, measurands, UNets): each member's deviation in log size. The squares sum to their variance."""
    blur: np.ndarray
    """(particles, measurands, blur widths). This and the rest are as in `Evidence`."""
    blur_fully_imaged: np.ndarray
    error_mean: np.ndarray
    error_sd: np.ndarray

    def __len__(self) -> int:
        return len(self.ids)

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in vars(self).items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> "ParticleTable":
        return cls(**safetensors.numpy.load(data))


def measure_particles(
    particles: Sequence[Particle], scale: Scale, previous: ParticleTable | None = None
) -> ParticleTable:
    """Only the shape of a pixel is taken from `scale`. Outlines that `previous` holds are not measured again."""
    particles = sorted(particles, key=lambda particle: particle.id)
    assigned = np.array([CLASSES.index(p.assigned_class) if p.assigned_class else -1 for p in particles], int)
    decided, split = assigned >= 0, len(FULLY_IMAGED)
    model, deviations = _mean_and_deviations([particle.member_probabilities for particle in particles], len(CLASSES))
    probabilities = np.where(decided[:, None], np.eye(len(CLASSES))[assigned], model)
    p_fully_imaged = np.minimum(probabilities[:, :split].sum(axis=1), 1)

    has_evidence = np.array([particle.evidence is not None for particle in particles], bool)
    evidence = [particle.evidence for particle in particles if particle.evidence is not None]
    measurands, widths = len(MEASURANDS), len(BLUR_WIDTHS_PX)

    def for_all(rows: Sequence[np.ndarray] | np.ndarray, *shape: int) -> np.ndarray:
        filled = np.zeros((len(particles), *shape), np.float32)
        filled[has_evidence] = np.asarray(rows).reshape(len(evidence), *shape)
        return filled

    unets = _mean_and_deviations([one.members for one in evidence], measurands)[1]
    return ParticleTable(
        ids=np.array([particle.id for particle in particles], np.int64),
        **_geometry(particles, scale.y_nm / scale.x_nm, previous),
        scores=np.array([particle.score for particle in particles], float),
        classes=class_indices(probabilities),
        p_fully_imaged=p_fully_imaged,
        model_p_fully_imaged=np.minimum(model[:, :split].sum(axis=1), 1),
        decided=decided,
        edited=np.array([particle.edited for particle in particles], bool),
        classifiers=(deviations[..., :split].sum(axis=2) * ~decided[:, None]).astype(np.float32),
        has_evidence=has_evidence,
        unets=for_all(unets, *unets.shape[1:]).swapaxes(1, 2),
        blur=for_all([one.blur for one in evidence], widths, measurands).swapaxes(1, 2),
        blur_fully_imaged=for_all([one.blur_fully_imaged for one in evidence], widths) * ~decided[:, None],
        error_mean=for_all([one.error_mean for one in evidence], measurands),
        error_sd=for_all([one.error_sd for one in evidence], measurands),
    )


def _geometry(particles: Sequence[Particle], aspect: float, previous: ParticleTable | None) -> dict[str, np.ndarray]:
    of_aspect = zlib.crc32(np.float64(aspect).tobytes())
    fingerprints = np.array([p.id << 32 | zlib.crc32(p.outline.tobytes(), of_aspect) for p in particles], np.int64)
    # Single precision drops the last digits, which depend on the other outlines measured in the same batch.
    sizes = np.empty((len(particles), len(MEASURANDS)), np.float32)
    rims = np.empty((len(particles), len(_RIM_ANGLES), 2), np.float32)
    fresh = np.ones(len(particles), bool)
    if previous is not None:
        _, here, there = np.intersect1d(fingerprints, previous.fingerprints, return_indices=True)
        sizes[here], rims[here], fresh[here] = previous.sizes[there], previous.rims[there], False
    if outlines := [particles[row].outline for row in np.flatnonzero(fresh).tolist()]:
        sizes[fresh] = measure_outlines(outlines, 1.0, aspect)
        rims[fresh] = [outline[(outline @ _RIM_DIRECTIONS).argmax(axis=0)] for outline in outlines]
    boxes = rims[:, [8, 12, 0, 4], [0, 1, 0, 1]]
    return {"fingerprints": fingerprints, "sizes": sizes, "rims": rims, "boxes": boxes}


def _mean_and_deviations(ensembles: Sequence[np.ndarray], outputs: int) -> tuple[np.ndarray, np.ndarray]:
    """Of (members, outputs) arrays whose numbers of members may differ. Missing members deviate by zero."""
    counts = np.array([len(ensemble) for ensemble in ensembles], int)[:, None]
    present = np.arange(counts.max(initial=1)) < counts
    members = np.zeros((*present.shape, outputs))
    if ensembles:
        members[present] = np.concatenate(ensembles)
    mean = members.sum(axis=1) / counts
    return mean, (members - mean[:, None]) * (present / np.sqrt(np.maximum(counts - 1, 1)))[..., None]
