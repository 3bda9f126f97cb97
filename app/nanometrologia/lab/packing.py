"""Particles as bytes: numbered formats of plain arrays, which hold no code and lose no digit."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np
import safetensors.numpy

from nanometrologia.lab.errors import Invalid
from nanometrologia.particles import Evidence, Particle

FORMAT = 2
_EVIDENCE = tuple(field.name for field in fields(Evidence))

Arrays = dict[str, np.ndarray]


def pack_particles(particles: Sequence[Particle]) -> bytes:
    """What the networks say of each. What people say is in the edit log."""
    arrays = {
        "id": np.array([particle.id for particle in particles], np.int64),
        "score": np.array([particle.score for particle in particles], np.float64),
        "p_silica": np.array([particle.p_silica for particle in particles], np.float64),
        "has_evidence": np.array([particle.evidence is not None for particle in particles], bool),
        **_join("outline", [particle.outline for particle in particles]),
        **_join("member_probabilities", [particle.member_probabilities for particle in particles]),
    }
    for name in _EVIDENCE:
        arrays |= _join(name, [getattr(particle.evidence, name) for particle in particles if particle.evidence])
    return _save(arrays)


def unpack_particles(data: bytes) -> list[Particle]:
    arrays = _load(data)
    if arrays["format"][0] == 1:
        arrays |= _lacking_in_format_1(arrays)
    evidence = iter([Evidence(*parts) for parts in zip(*(_split(arrays, name) for name in _EVIDENCE), strict=True)])
    return [
        Particle(key, outline, score, probabilities, next(evidence) if has_evidence else None, p_silica=p_silica)
        for key, outline, score, probabilities, has_evidence, p_silica in zip(
            arrays["id"].tolist(),
            _split(arrays, "outline"),
            arrays["score"].tolist(),
            _split(arrays, "member_probabilities"),
            arrays["has_evidence"].tolist(),
            arrays["p_silica"].tolist(),
            strict=True,
        )
    ]


def _lacking_in_format_1(arrays: Arrays) -> Arrays:
    """Its networks knew neither silica nor whole outlines. A whole outline with no vertex is one that is not known."""
    ends = arrays["error_mean.ends"]
    return {
        "p_silica": np.zeros(len(arrays["id"])),
        "whole_outline": np.empty((0, 2)),
        "whole_outline.ends": np.zeros_like(ends),
        "whole": np.zeros_like(arrays["error_mean"]),
        "whole_error_mean": arrays["error_mean"],
        "whole_error_sd": arrays["error_sd"],
        **{f"{name}.ends": ends for name in ("whole", "whole_error_mean", "whole_error_sd")},
    }


def pack_outlines(outlines: Sequence[np.ndarray]) -> bytes:
    return _save(_join("outline", outlines))


def unpack_outlines(data: bytes) -> list[np.ndarray]:
    return _split(_load(data), "outline")


def _save(arrays: Arrays) -> bytes:
    return safetensors.numpy.save({"format": np.array([FORMAT], np.int64), **arrays})


def _load(data: bytes) -> Arrays:
    arrays = safetensors.numpy.load(data)
    if arrays["format"].tolist() not in ([1], [FORMAT]):
        raise Invalid("These particles were stored by a newer release. Upgrade NanoMetrologIA to read them.")
    return arrays


def _join(name: str, parts: Sequence[np.ndarray]) -> Arrays:
    """Arrays that differ in their first axis, end to end."""
    return {
        name: np.ascontiguousarray(np.concatenate(parts)) if parts else np.empty(0),
        f"{name}.ends": np.cumsum([len(part) for part in parts], dtype=np.int64),
    }


def _split(arrays: Arrays, name: str) -> list[np.ndarray]:
    joined, ends = arrays[name], arrays[f"{name}.ends"].tolist()
    return [joined[start:end] for start, end in zip([0, *ends], ends, strict=False)]
