"""The guided review against random order, with the simulator's truth as the reviewer.

python -m benchmarks.review [SAMPLES]

A particle's counting error is its edge weight times the gap between its probability of being fully imaged and the
truth. Its size error, if it is fully imaged, is its edge weight times the error in the logarithm of its minimum Feret
diameter, over the mean gap between two particles. Both are then in particles added or removed. A decision sets the
true class and the true outline, which removes both.
"""

import sys
from dataclasses import dataclass, replace

import numpy as np

from nanometrologia.metrology import Estimate, Method, SampleImage, evaluate, measure_outlines, measure_particles
from nanometrologia.micrograph import Area, Micrograph, Scale
from nanometrologia.particles import FULLY_IMAGED, MEASURANDS, Particle
from nanometrologia.pipeline import ModelPack, add_uncertainty, find_particles, load_pack
from nanometrologia.simulation import SceneSettings, random_settings, simulate
from nanometrologia.simulation.matching import best_matches, true_classes

SEED = 5_000_001
IMAGES, WIDTH, HEIGHT = 2, 512, 384
LEAST_PARTICLES = 60
BATCH = 5
FERET_MIN = MEASURANDS.index("feret_min_nm")


@dataclass
class Field:
    image: SampleImage
    particles: dict[int, Particle]
    corrected: dict[int, Particle]
    """Each particle as the reviewer would leave it."""

    def decide(self, particle_id: int) -> None:
        self.particles[particle_id] = self.corrected[particle_id]
        table = measure_particles(list(self.particles.values()), self.image.scale, self.image.table)
        self.image = replace(self.image, table=table)


def analyse(rng: np.random.Generator, settings: SceneSettings, pack: ModelPack, key: int) -> Field:
    scene, scale = simulate(rng, settings), Scale(settings.pixel_size_nm, settings.pixel_size_nm, "simulated")
    micrograph = Micrograph(str(key), rng.bytes(32).hex(), scene.pixels, Area(0, 0, WIDTH, HEIGHT, "whole"), scale)
    particles = add_uncertainty(micrograph, find_particles(micrograph, pack), pack)
    outlines = [particle.outline for particle in particles]
    matches, _ = best_matches(outlines, [true.outline for true in scene.particles])
    corrected = {}
    for particle, match, name in zip(particles, matches, true_classes(outlines, scene.particles), strict=True):
        outline = scene.particles[match].whole_outline if name in FULLY_IMAGED else particle.outline
        corrected[particle.id] = replace(particle, outline=outline, assigned_class=name, edited=True)
    table = measure_particles(particles, scale)
    image = SampleImage(micrograph.name, micrograph.checksum, micrograph.area, scale, table, key)
    return Field(image, {particle.id: particle for particle in particles}, corrected)


def errors_of(fields: list[Field], pack: ModelPack) -> dict[tuple[int, int], np.ndarray]:
    """The counting error and the size error of each particle that the review can show."""
    unedited = evaluate([field.image for field in fields], Method(), pack)
    keys = [(item.image_key, item.id) for item in unedited.review(limit=10**6).queue]
    ours, true = ([getattr(fields[image], side)[id_] for image, id_ in keys] for side in ("particles", "corrected"))
    p, truth = (np.array([particle.p_fully_imaged for particle in side]) for side in (ours, true))
    logs, true_logs = (np.log(measure_outlines([one.outline for one in side])[:, FERET_MIN]) for side in (ours, true))
    whole = true_logs[truth == 1]
    width, height = np.array([np.ptp(particle.outline, axis=0) for particle in ours]).T
    edge_weights = WIDTH * HEIGHT / ((WIDTH - width) * (HEIGHT - height))
    errors = np.column_stack([np.abs(p - truth), np.abs(logs - true_logs) / np.abs(whole[:, None] - whole).mean()])
    return dict(zip(keys, errors * edge_weights[:, None], strict=True))


@dataclass
class Stop:
    """When the queue first says "enough"."""

    decided: int
    median: Estimate
    final_median: Estimate
    """Once every particle is decided."""


def guided_order(fields: list[Field], pack: ModelPack) -> tuple[list[tuple[int, int]], Stop]:
    """The particles in the order in which the queue shows them, and where it would have stopped."""
    order, stops = [], []
    while True:
        result = evaluate([field.image for field in fields], Method(), pack)
        review = result.review(BATCH)
        if review.enough:
            stops.append((len(order), result.headline.median))
        if not review.queue:
            return order, Stop(*stops[0], result.headline.median)
        for item in review.queue:
            fields[item.image_key].decide(item.id)
            order.append((item.image_key, item.id))


def decisions_to_halve(errors: np.ndarray) -> int:
    return int(np.searchsorted(np.cumsum(errors), errors.sum() / 2)) + 1


def main(samples: int) -> None:
    pack, rng = load_pack(), np.random.default_rng(SEED)
    ordered, stops = [], []
    while len(ordered) < samples:
        settings = random_settings(rng, WIDTH, HEIGHT)
        fields = [analyse(rng, settings, pack, key) for key in range(IMAGES)]
        if sum(one.p_fully_imaged for field in fields for one in field.corrected.values()) >= LEAST_PARTICLES:
            errors = errors_of(fields, pack)
            order, stop = guided_order(fields, pack)
            ordered.append(np.array([errors[key] for key in order]))
            stops.append(stop)
    report(ordered, stops, rng)


def report(ordered: list[np.ndarray], stops: list[Stop], rng: np.random.Generator) -> None:
    particles = sum(map(len, ordered))
    print(f"{len(ordered)} simulated samples of {IMAGES} images, {particles} particles to review\n")
    print("| Decisions that remove half of the | Queue | Random order | Ratio | Best possible ratio |")
    print("|---|---|---|---|---|")
    for name, parts in {"whole error": (1, 1), "counting error": (1, 0), "size error": (0, 1)}.items():
        each = [errors @ parts for errors in ordered]
        guided = sum(map(decisions_to_halve, each))
        best = sum(decisions_to_halve(np.sort(errors)[::-1]) for errors in each)
        random = np.mean([sum(decisions_to_halve(rng.permutation(errors)) for errors in each) for _ in range(100)])
        print(f"| {name} | {guided} | {random:.0f} | {guided / random:.2f} | {best / random:.2f} |")
    decided = sum(stop.decided for stop in stops) / particles
    removed = sum(errors[: stop.decided].sum() for errors, stop in zip(ordered, stops, strict=True))
    print(f'\nAt "enough", {decided:.0%} were decided and {removed / np.vstack(ordered).sum():.0%} of the error gone.')
    moves = np.array([(stop.final_median.value - stop.median.value) / stop.median.u for stop in stops])
    within = sum(stop.median.interval_95[0] <= stop.final_median.value <= stop.median.interval_95[1] for stop in stops)
    print(
        f"Deciding the rest moved the median by {np.sqrt(np.mean(moves**2)):.2f} u (root mean square), at most "
        f"{np.abs(moves).max():.2f} u, and kept it within its interval in {within} of {len(stops)} samples."
    )
    narrowing = [1 - stop.final_median.u / stop.median.u for stop in stops]
    print(f"It lowered u by a median of {np.median(narrowing):.0%}, and at most {max(narrowing):.0%}.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 8)
