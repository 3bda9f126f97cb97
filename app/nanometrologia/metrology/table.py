"""One image's particles as arrays, measured once and in pixels, so that a result needs no outline."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import safetensors.numpy

from nanometrologia.metrology.measurands import measure_outlines
from nanometrologia.micrograph.model import Scale
from nanometrologia.particles import (
    BLUR_WIDTHS_PX,
    CLASSES,
    FULLY_IMAGED,
    MEASURANDS,
    Particle,
    ParticleClass,
    class_indices,
)

HIDDEN = CLASSES.index("masked"), CLASSES.index("unusable")
"""The classes whose particles have more to them than their outline shows."""

_RIM_ANGLES = np.arange(16) * np.pi / 8
_RIM_DIRECTIONS = np.column_stack([np.cos(_RIM_ANGLES), np.sin(_RIM_ANGLES)])
_FULLY_IMAGED_AND_MASKED = np.array([(name in FULLY_IMAGED, name == "masked") for name in CLASSES], float)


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
    p_masked: np.ndarray
    p_silica: np.ndarray
    model_p_fully_imaged: np.ndarray
    """What the classifiers say, whatever a person decided."""
    decided: np.ndarray
    """Whether a person chose or confirmed the class."""
    edited: np.ndarray
    classifiers: np.ndarray
    """(particles, classifiers): each member's deviation in `p_fully_imaged`. The squares sum to their variance."""
    masked_classifiers: np.ndarray
    """The same for `p_masked`."""
    has_evidence: np.ndarray
    unets: np.ndarray
    """(particles, measurands, UNets): each member's deviation in log size. The squares sum to their variance."""
    blur: np.ndarray
    """(particles, measurands, blur widths). This and the rest are as in `Evidence`."""
    blur_fully_imaged: np.ndarray
    error_mean: np.ndarray
    error_sd: np.ndarray
    has_whole: np.ndarray
    """Whether it is partly hidden and has a whole outline. The rest are zero where it is not."""
    whole: np.ndarray
    whole_rims: np.ndarray
    whole_error_mean: np.ndarray
    whole_error_sd: np.ndarray

    def __len__(self) -> int:
        return len(self.ids)

    def completed(self) -> "ParticleTable":
        """With each whole outline in the place of its visible part."""
        has_whole = self.has_whole[:, None]
        rims = np.where(has_whole[..., None], self.whole_rims, self.rims)
        # Whatever the whole outline says, a particle whose visible part touches the frame is cut by it.
        low, high = np.sort([_boxes(rims), self.boxes], axis=0)
        return replace(
            self,
            sizes=self.sizes * np.exp(self.whole),
            rims=rims,
            boxes=np.where(has_whole, np.hstack([low[:, :2], high[:, 2:]]), self.boxes),
            error_mean=np.where(has_whole, self.whole_error_mean, self.error_mean),
            error_sd=np.where(has_whole, self.whole_error_sd, self.error_sd),
            whole=np.zeros_like(self.whole),
        )

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in vars(self).items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> "ParticleTable":
        return cls(**safetensors.numpy.load(data))


def classes_of(particles: Sequence[Particle]) -> list[ParticleClass]:
    """Each one's `particle_class`, many times faster than one by one."""
    return [CLASSES[index] for index in _classes(particles)["classes"].tolist()]


def chances_fully_imaged(particles: Sequence[Particle]) -> np.ndarray:
    """Each one's `p_fully_imaged`, likewise."""
    return _classes(particles)["p_fully_imaged"]


def whole_outline(particle: Particle) -> np.ndarray | None:
    """Of a partly hidden particle, once the uncertainty pass has inferred it."""
    evidence = particle.evidence
    if evidence is None or not len(evidence.whole_outline) or CLASSES.index(particle.particle_class) not in HIDDEN:
        return None
    return evidence.whole_outline


def measure_particles(
    particles: Sequence[Particle], scale: Scale, previous: ParticleTable | None = None
) -> ParticleTable:
    """Only the shape of a pixel is taken from `scale`. Outlines that `previous` holds are not measured again."""
    particles = sorted(particles, key=lambda particle: particle.id)
    classes = _classes(particles)
    return ParticleTable(
        ids=np.array([particle.id for particle in particles], np.int64),
        scores=np.array([particle.score for particle in particles], float),
        p_silica=np.array([particle.p_silica for particle in particles], float),
        edited=np.array([particle.edited for particle in particles], bool),
        **_geometry(particles, scale.y_nm / scale.x_nm, previous),
        **classes,
        **_evidence(particles, classes["decided"]),
        **_wholes(particles, classes["classes"]),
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
        rims[fresh] = [_rim(outline) for outline in outlines]
    return {"fingerprints": fingerprints, "sizes": sizes, "rims": rims, "boxes": _boxes(rims)}


def _classes(particles: Sequence[Particle]) -> dict[str, np.ndarray]:
    assigned = np.array([CLASSES.index(p.assigned_class) if p.assigned_class else -1 for p in particles], int)
    decided, split = assigned >= 0, len(FULLY_IMAGED)
    members, counts = _end_to_end([particle.member_probabilities for particle in particles], len(CLASSES))
    model = _means(members, counts)
    probabilities = np.where(decided[:, None], np.eye(len(CLASSES))[assigned], model)
    deviations = _deviations(members @ _FULLY_IMAGED_AND_MASKED, counts) * ~decided[:, None, None]
    return {
        "classes": class_indices(probabilities),
        "p_fully_imaged": np.minimum(probabilities[:, :split].sum(axis=1), 1),
        "p_masked": probabilities[:, CLASSES.index("masked")],
        "model_p_fully_imaged": np.minimum(model[:, :split].sum(axis=1), 1),
        "decided": decided,
        "classifiers": deviations[..., 0],
        "masked_classifiers": deviations[..., 1],
    }


def _evidence(particles: Sequence[Particle], decided: np.ndarray) -> dict[str, np.ndarray]:
    seen = np.array([particle.evidence is not None for particle in particles], bool)
    evidence = [particle.evidence for particle in particles if particle.evidence is not None]
    measurands, widths = len(MEASURANDS), len(BLUR_WIDTHS_PX)
    unets = _deviations(*_end_to_end([one.members for one in evidence], measurands))
    return {
        "has_evidence": seen,
        "unets": _spread(seen, unets, *unets.shape[1:]).swapaxes(1, 2),
        "blur": _spread(seen, [one.blur for one in evidence], widths, measurands).swapaxes(1, 2),
        "blur_fully_imaged": _spread(seen, [one.blur_fully_imaged for one in evidence], widths) * ~decided[:, None],
        "error_mean": _spread(seen, [one.error_mean for one in evidence], measurands),
        "error_sd": _spread(seen, [one.error_sd for one in evidence], measurands),
    }


def _wholes(particles: Sequence[Particle], classes: np.ndarray) -> dict[str, np.ndarray]:
    hidden = ((row, particles[row].evidence) for row in np.flatnonzero(np.isin(classes, HIDDEN)).tolist())
    evidence = {row: one for row, one in hidden if one is not None and len(one.whole_outline)}
    has_whole = np.isin(np.arange(len(particles)), list(evidence))
    rims = [_rim(one.whole_outline) for one in evidence.values()]
    return {
        "has_whole": has_whole,
        "whole_rims": _spread(has_whole, rims, len(_RIM_ANGLES), 2),
        **{
            name: _spread(has_whole, [getattr(one, name) for one in evidence.values()], len(MEASURANDS))
            for name in ("whole", "whole_error_mean", "whole_error_sd")
        },
    }


def _rim(outline: np.ndarray) -> np.ndarray:
    return outline.take((_RIM_DIRECTIONS @ outline.T).argmax(axis=1), axis=0)


def _boxes(rims: np.ndarray) -> np.ndarray:
    return rims[:, [8, 12, 0, 4], [0, 1, 0, 1]]


def _spread(chosen: np.ndarray, rows: Sequence[np.ndarray] | np.ndarray, *shape: int) -> np.ndarray:
    """The chosen particles' rows among zeros for the others."""
    filled = np.zeros((len(chosen), *shape), np.float32)
    filled[chosen] = np.asarray(rows).reshape(len(rows), *shape)
    return filled


def _end_to_end(ensembles: Sequence[np.ndarray], outputs: int) -> tuple[np.ndarray, np.ndarray]:
    """(members, outputs) arrays as one, and the number of members in each, which may differ."""
    counts = np.array([len(ensemble) for ensemble in ensembles], int)
    return np.concatenate([np.empty((0, outputs)), *ensembles]), counts


def _means(members: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return np.add.reduceat(members, np.cumsum(counts) - counts) / counts[:, None]


def _deviations(members: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(ensembles, most members, outputs), whose squares sum to the variance. Missing members deviate by zero."""
    present = np.arange(counts.max(initial=1)) < counts[:, None]
    centred = members - _means(members, counts).repeat(counts, axis=0)
    centred /= np.sqrt(np.maximum(counts - 1, 1)).repeat(counts)[:, None]
    return _spread(present.ravel(), centred, members.shape[1]).reshape(*present.shape, members.shape[1])
