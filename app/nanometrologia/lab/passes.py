"""The two jobs of an analysis.

Either may run twice, even at once, or be overtaken by a newer run. So each computes first, then publishes in one
short transaction that only one can win.
"""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sql
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm.exc import ObjectDeletedError

from nanometrologia.lab import analyses, audit, images, logs, packs
from nanometrologia.lab.editing.carry import carry_ids
from nanometrologia.lab.editing.state import has_edits, output_of, state_of
from nanometrologia.lab.errors import NotFound
from nanometrologia.lab.installation import Db, Lab
from nanometrologia.lab.jobs import Pass
from nanometrologia.lab.measured import measure, pixel_aspect, stored_table
from nanometrologia.lab.packing import pack_particles, unpack_outlines, unpack_particles
from nanometrologia.lab.tables import Image, ImageStatus, Output
from nanometrologia.metrology import UNLIKENESS_LABELS
from nanometrologia.particles import Particle, Unlikeness
from nanometrologia.pipeline import ModelPack, add_uncertainty, classify_outlines, find_particles
from nanometrologia.pipeline.screening import unlikeness

log = logging.getLogger(__name__)

_PARTICLES_BETWEEN_CHECKS = 256


def run(lab: Lab, worker: str, which: Pass, image_id: int, run: int) -> None:
    """Returns only once the job has published, failed with a message, or become pointless."""
    logs.about.set(f"image {image_id}")
    started = time.monotonic()
    while True:
        try:
            with lab.session(audit.SOFTWARE) as db:
                _attempt(db, worker, which, image_id, run)
            log.info("The %s pass ended after %.1f s.", which, time.monotonic() - started)
            return
        except (NotFound, ObjectDeletedError):
            return
        except OperationalError as error:
            log.warning("The database is full or out of reach, so the job will be tried again: %s", error.orig)
            time.sleep(2)


def _attempt(db: Db, worker: str, which: Pass, image_id: int, run: int) -> None:
    statuses: tuple[ImageStatus, ...] = ("queued", "outlining") if which == "outlines" else ("refining",)
    image = images.find(db, image_id)
    if not _lock_if_wanted(db, image, run, statuses):
        return
    image.status, image.worker = statuses[-1], worker
    db.commit()
    try:
        (_outline if which == "outlines" else _refine)(db, image, run)
    except (NotFound, ObjectDeletedError, OperationalError):
        raise
    except Exception as error:
        db.rollback()
        if _lock_if_wanted(db, image, run, statuses):
            analyses.fail(db, image, logs.explain(error, f"The analysis of {image.name}"))
            db.commit()


def _lock_if_wanted(db: Db, image: Image, run: int, statuses: Sequence[ImageStatus]) -> bool:
    images.lock(db, image)
    if image.run == run and image.status in statuses:
        return True
    db.rollback()
    return False


def _outline(db: Db, image: Image, run: int) -> None:
    micrograph, imported, pack = images.micrograph_of(db, image), image.imported_outlines, packs.for_new_analyses(db)
    db.commit()  # PostgreSQL should not keep a transaction open through the slow part
    if imported is None:
        found = find_particles(micrograph, pack)
        publish(db, image, run, found, pack, unlikeness(micrograph, found, pack))
    else:
        publish(db, image, run, classify_outlines(micrograph, unpack_outlines(imported), pack), pack)


def publish(
    db: Db, image: Image, run: int, found: list[Particle], pack: ModelPack, unlike: Unlikeness | None = None
) -> None:
    """Make these the image's particles, under its edits, and have the second pass follow if they need it."""
    table = None
    while True:
        revision = image.revision
        state = state_of(db, image) if has_edits(db, image) else None
        particles = carry_ids(state, found) if state else found
        table = measure(image, particles, table)
        output = Output(
            image_id=image.id,
            revision=revision + 1,
            model_name=pack.name,
            model_checksum=pack.checksum,
            validation=pack.validation.model_dump(mode="json"),
            particles=pack_particles(particles),
            measured=table.to_bytes(),
            measured_aspect=pixel_aspect(image),
        )
        if not _lock_if_wanted(db, image, run, ("queued", "outlining", "cancelled")):
            return
        if image.revision == revision:
            break
        db.rollback()  # someone edited meanwhile, and that edit must be carried over too
    db.add(output)
    image.revision = image.outlined_revision = image.output_revision = output.revision
    image.outlines_outdated, image.worker, image.status = False, None, "done"
    image.particle_count = len(state.over(particles).particles if state else particles)
    image.model_name, image.model_checksum = pack.name, pack.checksum
    told = [f"Particles: {len(particles)}", f"model pack {packs.in_words(pack)}"]
    if unlike:
        told.append(f"unlike the training data: {UNLIKENESS_LABELS[unlike]}")
    if unlike != image.unlike:  # what a person accepted was another doubt
        image.unlike, image.accepted_by = unlike, None
    if image.reviewed_by:
        image.reviewed_by = None
        told.append("no longer marked as reviewed")
    audit.record(db, "analysed", "; ".join(told), image, author=audit.SOFTWARE)
    if any(particle.evidence is None for particle in particles):
        analyses.enqueue_uncertainty(db, image)
    db.commit()


def _refine(db: Db, image: Image, run: int) -> None:
    micrograph, output, pack = images.micrograph_of(db, image), output_of(db, image), packs.for_image(db, image)
    if output.model_checksum != pack.checksum:  # a result names one pack for both passes
        if _lock_if_wanted(db, image, run, ("refining",)):
            analyses.enqueue(db, image)
            db.commit()
        return
    particles, refined, is_edited = unpack_particles(output.particles), [], has_edits(db, image)
    for start in range(0, len(particles), _PARTICLES_BETWEEN_CHECKS):
        if db.scalar(sql.select(Image.run).where(Image.id == image.id)) != run:
            return
        db.commit()
        some = particles[start : start + _PARTICLES_BETWEEN_CHECKS]
        if is_edited:  # one that was carried over has the classes of an earlier analysis, perhaps by another pack
            classed = classify_outlines(micrograph, [particle.outline for particle in some], pack)
            some = [replace(p, member_probabilities=c.member_probabilities) for p, c in zip(some, classed, strict=True)]
        refined += add_uncertainty(micrograph, some, pack)
    packed, table = pack_particles(refined), measure(image, refined, stored_table(output))
    aspect = pixel_aspect(image)
    if _lock_if_wanted(db, image, run, ("refining",)):
        output.particles, output.measured, output.measured_aspect = packed, table.to_bytes(), aspect
        image.revision = image.output_revision = image.revision + 1
        image.status, image.worker = "done", None
        db.commit()
