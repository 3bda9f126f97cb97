"""What a scene really holds."""

from dataclasses import dataclass

import cv2
import numpy as np

from nanometrologia.outlines import trace
from nanometrologia.particles import ParticleClass
from nanometrologia.simulation.deposit import Deposit, Material
from nanometrologia.simulation.shapes import DEPTH

SMALLEST_VISIBLE_AREA_PX2 = 10


@dataclass(frozen=True, eq=False)
class TrueParticle:
    outline: np.ndarray
    """The largest visible part, within the frame."""
    whole_outline: np.ndarray
    """The silhouette that the particle would show alone. It may leave the frame."""
    material: Material
    visible_share: float
    """The area within `outline` over the area of the silhouette that lies in the frame."""
    particle_class: ParticleClass
    cut_by_frame: bool


def class_of(visible_share: float, has_neighbour: bool) -> ParticleClass:
    """The rule that classes simulated particles. A neighbour is another particle within 2 px."""
    if visible_share >= 0.97:
        return "complete" if has_neighbour else "isolated"
    if visible_share >= 0.85:
        return "touch_complete"
    return "masked" if visible_share >= 0.4 else "unusable"


def true_particles(deposit: Deposit) -> list[TrueParticle]:
    zoom = deposit.zoom
    surroundings = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (4 * zoom + 1,) * 2)
    owner = np.pad(deposit.owner, 2 * zoom)
    found = []
    for number, body in enumerate(deposit.bodies, 1):
        (rows, cols), own = body.windows(deposit.owner.shape)
        shown = deposit.owner[rows, cols] == number
        if shown.sum() < SMALLEST_VISIBLE_AREA_PX2 * zoom**2:
            continue
        depth = body.fields[..., DEPTH]
        silhouette = depth[own] > 0
        # The silhouette is known between cells; the line where a neighbour hides it, only to the nearest cell.
        hidden = cv2.GaussianBlur((silhouette & ~shown).astype(np.float32), (3, 3), 0.7)
        outline, whole = trace(np.minimum(depth[own], 1 - 2 * hidden)), trace(depth)
        if outline is None or whole is None:
            continue
        _, _, parts, _ = cv2.connectedComponentsWithStats(shown.view(np.uint8))
        visible_share = float(parts[1:, cv2.CC_STAT_AREA].max() / silhouette.sum())
        near = cv2.dilate(np.pad(shown, 2 * zoom).view(np.uint8), surroundings) > 0
        others = owner[rows.start : rows.stop + 4 * zoom, cols.start : cols.stop + 4 * zoom][near]
        found.append(
            TrueParticle(
                outline=(outline + np.array([cols.start, rows.start])) / zoom,
                whole_outline=(whole + np.array([body.col, body.row])) / zoom,
                material=body.material,
                visible_share=visible_share,
                particle_class=class_of(visible_share, bool(((others != 0) & (others != number)).any())),
                cut_by_frame=bool(silhouette.sum() < (depth > 0).sum()),
            )
        )
    return found
