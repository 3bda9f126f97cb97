"""Each image's table of measured particles, made again only where it changed."""

from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sql

from nanometrologia.lab import images
from nanometrologia.lab.cache import Cache
from nanometrologia.lab.editing.state import has_edits, output_of, state_of
from nanometrologia.lab.errors import NotFound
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


def pack_of(db: Db, outlined: Sequence[Image]) -> PackInfo:
    """The pack that analysed these images. Several are all named, and each term takes its largest value."""
    present = (Output.image_id == Image.id) & (Output.revision == Image.outlined_revision)
    query = sql.select(Output.model_checksum, Output.model_name, Output.validation).join(Image, present)
    rows = db.execute(query.where(Image.id.in_([image.id for image in outlined])).order_by(Output.model_checksum))
    if not (packs := {checksum: (name, validation) for checksum, name, validation in rows}):
        raise NotFound("The images have just been deleted.")
    names, validations = zip(*packs.values(), strict=True)
    largest = {term: max(validation[term] for validation in validations) for term in validations[0]}
    return PackInfo(name=" + ".join(names), checksum=" + ".join(packs), validation=Validation(**largest))


def unedited_table(db: Db, image: Image) -> ParticleTable:
    output = output_of(db, image)
    if output.measured and output.measured_aspect == pixel_aspect(image):
        return ParticleTable.from_bytes(output.measured)
    return measure(image, unpack_particles(output.particles))


def _tables() -> Cache[SampleImage]:
    return Cache(capacity=300_000, size=lambda measured: len(measured.table) + 10)


def measured_image(db: Db, image: Image) -> SampleImage:
    """The image as metrology takes it, after its edits."""

    def make(held: SampleImage | None) -> SampleImage:
        if has_edits(db, image):
            state = state_of(db, image)
            table = measure(image, state.in_order(), held.table if held else stored_table(output_of(db, image)))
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
        )

    held = db.lab.cache(_tables).get(image.id, (image.revision, pixel_aspect(image)), make)
    return replace(held, area=images.area_of(image), scale=image.scale or IN_PIXELS)
