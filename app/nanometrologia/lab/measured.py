"""Each image's table of measured particles, made again only where it changed."""

from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sql

from nanometrologia.lab import images
from nanometrologia.lab.cache import Cache
from nanometrologia.lab.editing.state import has_edits, output_of, state_of
from nanometrologia.lab.installation import Db
from nanometrologia.lab.packing import unpack_particles
from nanometrologia.lab.tables import Image, Output
from nanometrologia.metrology import PackInfo, ParticleTable, SampleImage, Validation, measure_particles
from nanometrologia.micrograph import Scale
from nanometrologia.particles import Particle

IN_PIXELS = Scale(1.0, 1.0, "none")
"""For showing an image that waits for its scale. It never goes into a result."""


def pixel_aspect(image: Image) -> float:
    """All of the scale that a table depends on."""
    scale = image.scale or IN_PIXELS
    return scale.y_nm / scale.x_nm


def measure(image: Image, particles: Sequence[Particle], previous: ParticleTable | None = None) -> ParticleTable:
    return measure_particles(particles, image.scale or IN_PIXELS, previous)


def stored_table(output: Output) -> ParticleTable | None:
    return ParticleTable.from_bytes(output.measured) if output.measured else None


def unedited_table(db: Db, image: Image) -> ParticleTable:
    output, aspect = output_of(db, image), pixel_aspect(image)
    if output.measured and output.measured_aspect == aspect:
        return ParticleTable.from_bytes(output.measured)
    table = measure(image, unpack_particles(output.particles))
    if output.measured is None:  # an upgrade dropped it. A second pass that ends meanwhile stores a newer one.
        still_none = sql.update(Output).where(Output.id == output.id, Output.measured.is_(None))
        db.write_if_possible(still_none.values(measured=table.to_bytes(), measured_aspect=aspect))
    return table


def _tables() -> Cache[SampleImage]:
    return Cache(capacity=200_000, size=lambda measured: len(measured.table) + 10)


def measured_image(db: Db, image: Image) -> SampleImage:
    """The image as metrology takes it, after its edits."""

    def make(held: SampleImage | None) -> SampleImage:
        output = output_of(db, image)
        if has_edits(db, image):
            state = state_of(db, image)
            table = measure(image, state.in_order(), held.table if held else stored_table(output))
            regions = list(state.regions.values())
        else:
            table, regions = unedited_table(db, image), []
        return SampleImage(
            name=image.name,
            checksum=image.checksum,
            area=images.area_of(image),
            scale=IN_PIXELS,
            table=table,
            key=image.id,
            excluded=image.excluded,
            excluded_regions=regions,
            pack=PackInfo(
                name=output.model_name, checksum=output.model_checksum, validation=Validation(**output.validation)
            ),
        )

    held = db.lab.cache(_tables).get(image.id, (image.revision, pixel_aspect(image)), make)
    area, scale = images.area_of(image), image.scale or IN_PIXELS
    return replace(held, area=area, scale=scale, unlike=image.unlike, accepted=bool(image.accepted_by))
