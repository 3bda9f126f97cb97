"""Fine-tuning runs beside the analyses, in a process of its own: only that one imports torch, and a cancel kills it."""

import logging
import math
import shutil
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from nanometrologia.lab import logs, packs, reviews, roster, tunings
from nanometrologia.lab.installation import Db, Lab
from nanometrologia.lab.processes import SPAWN, die_with_parent, give_way
from nanometrologia.lab.tables import Tuning
from nanometrologia.settings import Settings
from nanometrologia.training.extra import TrainExtraMissing, require_train_extra

log = logging.getLogger(__name__)

_ROUND_S = 1


def supervise(lab: Lab, stop: threading.Event) -> None:
    """Take fine-tunings, one at a time, if this computer can train. One that is cut short goes back to wait."""
    try:
        require_train_extra()
    except TrainExtraMissing:
        return
    pulse = roster.Pulse(lab, trains=True)
    while not stop.is_set():
        try:
            pulse.beat_if_due()
            with lab.session() as db:
                tuning = tunings.take(db, pulse.name)
            if tuning:
                _watch(lab, tuning.id, pulse, stop)
        except (DBAPIError, OSError) as error:
            log.warning("Fine-tuning has to wait: %s", getattr(error, "orig", error))
        stop.wait(_ROUND_S)
    pulse.end("stopped")


def _watch(lab: Lab, tuning_id: int, pulse: roster.Pulse, stop: threading.Event) -> None:
    folder = lab.originals.scratch_folder()
    child = SPAWN.Process(target=_work, args=(lab.settings, tuning_id, pulse.name, folder))
    child.start()
    try:
        while child.is_alive() and not stop.wait(_ROUND_S / 2):
            pulse.beat_if_due()
            with suppress(DBAPIError), lab.session() as db:  # an outage must not cost the training so far
                if not tunings.is_held(db, tuning_id, pulse.name):
                    break
    finally:
        child.kill()
        child.join()
        shutil.rmtree(folder, ignore_errors=True)
    with lab.session() as db:
        # A signal to the whole group ends the child before the parent has begun to stop.
        if stop.wait(_ROUND_S):
            tunings.give_back(db, tuning_id, pulse.name)
        else:
            message = "The training ended abruptly, most likely for lack of memory. Free some, or try fewer images."
            tunings.fail(db, tuning_id, pulse.name, message)


def _work(settings: Settings, tuning_id: int, worker: str, folder: Path) -> None:
    die_with_parent()
    give_way(10)  # to the analyses too
    logs.start_logging(settings)
    tempfile.tempdir = str(folder)
    run(Lab(settings), tuning_id, worker, folder)


def run(lab: Lab, tuning_id: int, worker: str, folder: Path) -> None:
    """Train in the empty `folder`, then list the pack or tell why there is none."""
    logs.about.set(f"tuning {tuning_id}")
    with lab.session() as db:
        tuning = tunings.find(db, tuning_id)
        db.author = tuning.created_by
        try:
            _train(db, tuning, worker, folder / "pack")
        except Exception as error:
            db.rollback()
            tunings.fail(db, tuning_id, worker, logs.explain(error, "The fine-tuning"))


def _train(db: Db, tuning: Tuning, worker: str, out: Path) -> None:
    from nanometrologia.training.tuning import finetune  # the server, which only supervises, starts sooner without it

    told_at = -math.inf

    def progress(share: float, stage: str) -> None:
        nonlocal told_at
        if time.monotonic() - told_at > _ROUND_S:
            with suppress(DBAPIError), db.lab.session() as other:
                tunings.change_held(other, tuning.id, worker, progress=share, stage=stage)
                other.commit()
            told_at = time.monotonic()

    progress(0, "Reading the images")
    still_reviewed = reviews.reviewed_images(db, among=tuning.image_ids)
    labelled = reviews.labelled_images(db, still_reviewed)
    db.commit()  # PostgreSQL should not keep a transaction open through the slow part
    base, threads = packs.folder_of(db, tuning.base_id), db.lab.settings.threads
    finetune(labelled, base, out, name=tuning.name, minutes=tuning.minutes, progress=progress, threads=threads)
    if tunings.change_held(db, tuning.id, worker, progress=1, stage=""):  # which keeps a cancel out from here on
        tunings.change_held(db, tuning.id, worker, status="done", worker=None, pack_id=packs.add(db, out).id)
    db.commit()
