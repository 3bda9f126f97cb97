"""A fine-tuning from start to end: score, train, score again."""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from nanometrologia.pipeline import load_pack
from nanometrologia.resources import resource_dir
from nanometrologia.training.corpus import stream, training_scene
from nanometrologia.training.extra import require_train_extra
from nanometrologia.training.tuning.clock import Stage
from nanometrologia.training.tuning.forms import DEFAULT_ENSEMBLE, Ensemble
from nanometrologia.training.tuning.intervals import widened
from nanometrologia.training.tuning.report import FinetuneReport
from nanometrologia.training.tuning.selection import CannotFinetune, check_images, select
from nanometrologia.validation import LabelledImage, predict, score

DEFAULT_MINUTES = 15
SEED = 0
MOST_CHECK_SCENES = 20
FLOOR_S = 60
"""However few minutes are asked for, a run may spend this long on its first scoring."""


def finetune(
    images: Sequence[LabelledImage],
    base: Path | None,
    out: Path,
    *,
    name: str,
    minutes: float = DEFAULT_MINUTES,
    progress: Callable[[float, str], None] = lambda share, stage: None,
    ensemble: Ensemble = DEFAULT_ENSEMBLE,
    threads: int | None = None,
    now: Callable[[], float] = time.monotonic,
) -> FinetuneReport:
    """Train the pack in `base` (None for the shipped one) further, and write the new pack to `out`.

    The run ends within `minutes` by the clock `now`. `progress` is told the share done and the stage, and may raise
    to cancel, which leaves nothing behind.
    """
    start, total_s = now(), 60 * minutes
    require_train_extra()
    if not (0 < minutes < math.inf):
        raise CannotFinetune(f"Fine-tuning needs a positive number of minutes, not {minutes}.")
    if not name.strip():
        raise CannotFinetune("Give the new pack a name.")
    check_images(images)
    old = load_pack(base, threads)
    progress(0.0, "Loading the libraries")
    from nanometrologia.training.tuning.draft import drafting
    from nanometrologia.training.tuning.retraining import retrain

    def stage(name: str, end: float) -> Stage:
        return Stage(name, now, end, lambda doing: progress(min((now() - start) / total_s, 0.99), doing))

    with drafting(base or resource_dir("models"), out) as draft:
        learned_before = draft.manifest.training.get("finetuned_on", [])
        selection = select(images, learned_before)

        began = now()
        scoring = stage("Scoring the base pack", began + 0.12 * total_s)
        parts = scoring.split([1, 5])
        scenes = list(next(parts).take(_check_scenes(), MOST_CHECK_SCENES))
        found = predict(next(parts).take(selection.held_out, len(selection.held_out)), old, full_uncertainty=True)
        held_out, spare = selection.held_out[: len(found)], selection.held_out[len(found) :]
        before = score(held_out, found, old).scores
        simulated_before = score(scenes, predict(scoring.each(scenes), old, full_uncertainty=False), old).scores
        scoring_s = now() - began
        if scoring_s > max(total_s / 3, FLOOR_S):
            raise CannotFinetune(
                f"A run of {minutes:g} min leaves no time to train on this computer, where scoring alone takes "
                f"{2 * scoring_s / 60:.1f} min. Allow at least {math.ceil(6 * scoring_s / 60)} min."
            )

        training = [*selection.training, *spare]
        end = start + 0.97 * total_s - 1.5 * scoring_s
        used, steps = retrain(draft, training, ensemble, SEED, stage("", end), old.threads)
        draft.manifest.name = name.strip()
        checksums = {image.micrograph.checksum for image in training[:used]}
        draft.manifest.training["finetuned_on"] = sorted(checksums.union(learned_before))

        scoring, new = stage("Scoring the new pack", math.inf), draft.pack(old.threads)
        found = predict(scoring.each(held_out), new, full_uncertainty=True)
        simulated_after = score(scenes, predict(scoring.each(scenes), new, full_uncertainty=False), new).scores
        draft.manifest.validation = widened(held_out, found, new)
        report = FinetuneReport(
            name=draft.manifest.name,
            base_name=old.name,
            base_checksum=old.checksum,
            trained_on=_names(training[:used]),
            held_out=_names(held_out),
            left_out=_names(training[used:]),
            before=before,
            after=score(held_out, found, draft.pack(old.threads)).scores,
            simulated_before=simulated_before.headline,
            simulated_after=simulated_after.headline,
            ensemble=ensemble,
            steps=steps,
            minutes=round((now() - start) / 60, 2),
        )
        draft.manifest.scores = {"finetune": report.model_dump(mode="json")}  # the base pack's no longer hold
        progress(1.0, "Saving the pack")
    return report


def _check_scenes() -> Iterator[LabelledImage]:
    for index in itertools.count():
        scene = training_scene(stream(SEED, "forgetting", index))
        if particles := scene.particles:
            yield LabelledImage(scene.micrograph, [p.outline for p in particles], [p.particle_class for p in particles])


def _names(images: Sequence[LabelledImage]) -> list[str]:
    return sorted(image.micrograph.name for image in images)
