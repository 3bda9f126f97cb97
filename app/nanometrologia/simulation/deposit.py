"""Drop particles one by one onto a height map."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from nanometrologia.simulation.settings import Powder
from nanometrologia.simulation.shapes import BOTTOM, DEPTH, TOP, Shape, random_shape

Material = Literal["titania", "silica"]
Window = tuple[slice, slice]

SMALLEST_DIAMETER_PX = 3.0


@dataclass(frozen=True, eq=False)
class Body:
    """One particle where it came to rest. Lengths are in cells of the deposit's grid."""

    material: Material
    radius: float
    row: int
    col: int
    """The grid cell of the first element of `fields`. It may lie outside the grid."""
    fields: np.ndarray

    @property
    def centre(self) -> np.ndarray:
        return np.array([self.row, self.col]) + len(self.fields) / 2

    def windows(self, shape: tuple[int, ...]) -> tuple[Window, Window]:
        """The overlap with a grid: as slices of the grid, and as slices of `fields`."""
        side = len(self.fields)
        top, bottom = (min(max(row, 0), shape[0]) for row in (self.row, self.row + side))
        left, right = (min(max(col, 0), shape[1]) for col in (self.col, self.col + side))
        own = np.s_[top - self.row : bottom - self.row, left - self.col : right - self.col]
        return np.s_[top:bottom, left:right], own

    def wrapped(self, shape: tuple[int, ...]) -> Window | tuple[np.ndarray, ...]:
        """The index of the cells under `fields` in a periodic grid."""
        side = len(self.fields)
        if 0 <= self.row <= shape[0] - side and 0 <= self.col <= shape[1] - side:
            return self.windows(shape)[0]
        return np.ix_((self.row + np.arange(side)) % shape[0], (self.col + np.arange(side)) % shape[1])


class Deposit:
    """A grid that is `zoom` times finer than the image and holds the uppermost surface."""

    def __init__(self, height_px: int, width_px: int, zoom: int) -> None:
        self.zoom = zoom
        self.height = np.zeros((height_px * zoom, width_px * zoom), np.float32)
        self.owner = np.zeros(self.height.shape, np.int32)
        """1 + the index of the body on top, and 0 on the substrate."""
        self.layers = np.zeros(self.height.shape, np.float32)
        self.bodies: list[Body] = []

    def scatter(self, rng: np.random.Generator, powder: Powder) -> None:
        # The ground reaches past the frame and wraps around, so the frame's edges are as crowded as its middle.
        ground = np.zeros(np.array(self.height.shape) + int(2 * self.zoom * powder.median_diameter_px), np.float32)
        silica = Powder(
            habit="sphere",
            median_diameter_px=powder.median_diameter_px / powder.silica_ratio,
            log_sd=0.12,
            lumpiness=0.0,
            fused_share=0.0,
            coverage=powder.silica_coverage,
            agglomerate_size=40,
            settling=2,
            sintering=0.1,
            intergrown_share=0.0,
        )
        # Most of the silica lies beneath the powder, and some on it.
        self._agglomerate(rng, replace(silica, coverage=0.8 * silica.coverage), "silica", ground)
        self._agglomerate(rng, powder, "titania", ground)
        self._agglomerate(rng, replace(silica, coverage=0.2 * silica.coverage), "silica", ground)

    def _agglomerate(self, rng: np.random.Generator, powder: Powder, material: Material, ground: np.ndarray) -> None:
        span = np.array(ground.shape)
        margin = (span - self.height.shape) / 2
        area_left = powder.coverage * span.prod()
        shapes: list[Shape] = []
        members: list[Body] = []
        while area_left > 0:
            # Building a shape is the slow step. A turned copy at another size looks like a new one.
            if len(shapes) < 16 or rng.random() < 0.15:
                shapes.append(random_shape(rng, powder))
                shape = shapes[-1]
            else:
                shape = shapes[rng.integers(len(shapes))]
            diameter_px = powder.median_diameter_px * np.exp(powder.log_sd * np.clip(rng.normal(), -3, 3))
            if rng.random() < powder.fine_share:
                diameter_px /= powder.fine_ratio
            radius = float(self.zoom * max(diameter_px, SMALLEST_DIAMETER_PX) / 2)
            body = Body(material, radius, 0, 0, shape.drawn(radius, rng.uniform(0, 2 * np.pi)))
            if rng.random() < 1 / powder.agglomerate_size:
                members = []
            reach, tries, sink = _contact(rng, powder)
            centres = [
                (_beside(rng, members, radius, reach) + margin if members else rng.uniform(0, span)) % span - margin
                for _ in range(tries if members else 1)
            ]
            members.append(self._settle(body, centres, ground, sink * radius))
            area_left -= np.pi * radius**2

    def _settle(self, body: Body, centres: list[np.ndarray], ground: np.ndarray, sink: float) -> Body:
        """Rest the body at whichever centre lets it lie lowest."""
        inside = body.fields[..., DEPTH] > 0
        underside = np.where(inside, body.fields[..., BOTTOM], np.inf)
        floor = -underside.min()
        options = []
        for centre in centres:
            row, col = np.rint(centre - len(underside) / 2).astype(int).tolist()
            moved = replace(body, row=row, col=col)
            options.append(((ground[moved.wrapped(ground.shape)] - underside).max() - sink, moved))
        lift, body = min(options, key=lambda option: option[0])
        body.fields[..., :DEPTH] += max(lift, floor)
        under = body.wrapped(ground.shape)
        ground[under] = np.maximum(ground[under], body.fields[..., TOP] * inside)
        grid, own = body.windows(self.height.shape)
        top = body.fields[own][..., TOP]
        shown = inside[own] & (top > self.height[grid])
        self.bodies.append(body)
        self.height[grid][shown] = top[shown]
        self.owner[grid][shown] = len(self.bodies)
        self.layers[grid] += inside[own]
        return body


def _contact(rng: np.random.Generator, powder: Powder) -> tuple[tuple[float, float], int, float]:
    """How a particle meets its neighbour: the range of distances, the places tried, and how far it sinks in."""
    chance = rng.random()
    if chance < powder.rider_share:
        return (0.15, 0.65), 1, rng.uniform(0, 0.6)
    if chance < powder.rider_share + powder.intergrown_share:
        return (0.5, 0.8), powder.settling, rng.uniform(0.6, 1.5)
    return (0.76, 1.02), powder.settling, rng.uniform(0, powder.sintering)


def _beside(rng: np.random.Generator, members: list[Body], radius: float, reach: tuple[float, float]) -> np.ndarray:
    """A centre at `reach` times the contact distance from a member."""
    # Favouring recent members grows chains and branches.
    neighbour = members[-1 - int(len(members) * rng.random() ** 1.4)]
    angle = rng.uniform(0, 2 * np.pi)
    distance = (neighbour.radius + radius) * rng.uniform(*reach)
    return neighbour.centre + distance * np.array([np.cos(angle), np.sin(angle)])
