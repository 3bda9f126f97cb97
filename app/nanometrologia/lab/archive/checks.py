"""An archive comes from elsewhere, so nothing in it is trusted: not its paths, its sizes or its arrays."""

import zipfile
from pathlib import PureWindowsPath

import numpy as np

from nanometrologia.lab.editing.requests import MOST_POINTS
from nanometrologia.lab.errors import TooLarge
from nanometrologia.lab.packing import unpack_particles
from nanometrologia.lab.tables import MAX_ID, Image
from nanometrologia.particles import BLUR_WIDTHS_PX, CLASSES, MEASURANDS, Particle

MOST_MEMBER_BYTES = 500_000_000
"""Of a member that is read into memory, which is any but an original."""
_MOST_ENSEMBLE_MEMBERS = 1000


class Damaged(Exception):
    """Why the archive cannot be opened, worded to follow a colon."""


def check_members(archive: zipfile.ZipFile, name: str, limit_gb: int) -> None:
    """From the zip's directory alone. No member yields more than the size that it declares there."""
    for member in archive.infolist():
        path = PureWindowsPath(member.filename)  # which knows both separators, and drives
        if path.anchor or ".." in path.parts:
            raise Damaged(f"the path {member.filename} leads out of the archive")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Damaged("it is not an ordinary zip file")
    if sum(member.file_size for member in archive.infolist()) > limit_gb * 10**9:
        raise TooLarge(f"{name} unpacks to more than {limit_gb} GB. An admin can raise NANOMETROLOGIA_MAX_UPLOAD_GB.")


def checked_particles(data: bytes, image: Image) -> list[Particle]:
    particles = unpack_particles(data)
    if len({particle.id for particle in particles}) != len(particles) or not all(map(_is_sound, particles)):
        raise Damaged(f"the particles of {image.name} are damaged")
    check_outlines([particle.outline for particle in particles], image)
    wholes = [particle.evidence.whole_outline for particle in particles if particle.evidence]
    # A whole outline can go on beyond the frame.
    check_outlines([whole for whole in wholes if len(whole)], image, margin_px=2 * max(image.width, image.height))
    return particles


def check_outlines(outlines: list[np.ndarray], image: Image, margin_px: int = 1) -> None:
    limits = (image.width + margin_px, image.height + margin_px)
    for outline in outlines:
        well_formed = outline.dtype.kind == "f" and outline.shape[1:] == (2,) and 3 <= len(outline) <= 2 * MOST_POINTS
        if not well_formed or not ((outline >= -margin_px) & (outline <= limits)).all():
            raise Damaged(f"the outlines of {image.name} are damaged")


def _is_sound(particle: Particle) -> bool:
    members, measurands, widths = particle.member_probabilities, len(MEASURANDS), len(BLUR_WIDTHS_PX)
    if not (isinstance(particle.id, int) and 1 <= particle.id <= MAX_ID // 2 and 0 <= particle.score <= 1):
        return False
    if not _is_ensemble(members, len(CLASSES)) or not ((members >= 0) & (members <= 1)).all():
        return False
    if not 0 <= particle.p_silica <= 1:
        return False
    if (evidence := particle.evidence) is None:
        return True
    logarithms = {name: array for name, array in vars(evidence).items() if name != "whole_outline"}
    shapes = {"members": evidence.members.shape, "blur": (widths, measurands), "blur_fully_imaged": (widths,)}
    return _is_ensemble(evidence.members, measurands) and all(
        array.shape == shapes.get(name, (measurands,)) and (np.abs(array) < 20).all()  # which NaN fails too
        for name, array in logarithms.items()
    )


def _is_ensemble(array: np.ndarray, outputs: int) -> bool:
    return array.shape[1:] == (outputs,) and 1 <= len(array) <= _MOST_ENSEMBLE_MEMBERS
