"""Runs a pack on labelled images and gathers its scores."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from nanometrologia import __version__
from nanometrologia.measuring import InvalidOption
from nanometrologia.metrology import Method, PackInfo
from nanometrologia.metrology.method import Pack
from nanometrologia.particles import Particle
from nanometrologia.pipeline import ModelPack, add_uncertainty, find_particles
from nanometrologia.validation import classes, detection
from nanometrologia.validation.labelled import LabelledImage
from nanometrologia.validation.matching import Matching, match, share
from nanometrologia.validation.scores import Headline, ImageScores, Scores
from nanometrologia.validation.sizes import Sizes


@dataclass(frozen=True)
class Scored:
    """The scores, and the particles behind them that the report draws."""

    scores: Scores
    matchings: list[Matching]
    sizes: Sizes


def validate(
    images: Sequence[LabelledImage],
    pack: ModelPack,
    *,
    full_uncertainty: bool = False,
    track: Callable[[Sequence[LabelledImage]], Iterable[LabelledImage]] = iter,
) -> Scores:
    """The pack's scores on at least one image, under the default method. `track` wraps the images, for progress."""
    return score(images, predict(track(images), pack, full_uncertainty=full_uncertainty), pack).scores


def predict(images: Iterable[LabelledImage], pack: ModelPack, *, full_uncertainty: bool) -> list[list[Particle]]:
    predictions = []
    for image in images:
        particles = find_particles(image.micrograph, pack)
        predictions.append(add_uncertainty(image.micrograph, particles, pack) if full_uncertainty else particles)
    return predictions


def check_method(method: Method, images: Iterable[LabelledImage]) -> None:
    if method.counting_rule == "whole_outline":
        raise InvalidOption("A reference does not show hidden parts, so it cannot check the rule whole_outline.")
    if method.size_min_nm or method.size_max_nm:
        for image in images:
            image.micrograph.require_scale("The method's size range needs one.")


def score(
    images: Sequence[LabelledImage], predictions: Sequence[Sequence[Particle]], pack: Pack, method: Method | None = None
) -> Scored:
    """`predictions` has the particles of each image. No network runs."""
    check_method(method := method or Method(), images)
    matchings = [match(image, particles) for image, particles in zip(images, predictions, strict=True)]
    sizes, by_class = Sizes(matchings, method, pack), detection.by_class(matchings)
    precisions, residuals, distributions = (
        detection.average_precisions(matchings),
        sizes.residuals(),
        sizes.distributions(),
    )
    usable, outlines, ecd = by_class["usable"], precisions.get("outlines"), residuals.get("ecd_nm")
    errors = (
        {name: p.error_pct for name, p in distributions.percentiles["feret_min_nm"].items()} if distributions else {}
    )
    records = [_record(matching) for matching in matchings]
    scores = Scores(
        version=__version__,
        model=PackInfo(name=pack.name, checksum=pack.checksum, validation=pack.validation),
        method=method,
        full_uncertainty=any(particle.evidence for particles in predictions for particle in particles),
        headline=Headline(
            recall_usable=usable.recall,
            precision=share(usable.found, usable.found + sum(record.false_outlines for record in records)),
            ap50=outlines.ap50 if outlines else None,
            map=outlines.map if outlines else None,
            dice=usable.dice,
            ecd_bias_pct=ecd.bias_pct if ecd else None,
            ecd_median_abs_pct=ecd.median_abs_pct if ecd else None,
            ecd_coverage_95=ecd.coverage_95 if ecd else None,
            class_accuracy=classes.fully_imaged_accuracy(matchings),
            feret_min_d10_error_pct=errors.get("d10"),
            feret_min_d50_error_pct=errors.get("d50"),
            feret_min_d90_error_pct=errors.get("d90"),
        ),
        by_class=by_class,
        by_size=sizes.by_size(),
        average_precision=precisions,
        residuals=residuals,
        distributions=distributions,
        classification=classes.classification(matchings),
        images=records,
    )
    return Scored(scores, matchings, sizes)


def _record(matching: Matching) -> ImageScores:
    return ImageScores(
        name=matching.image.micrograph.name,
        checksum=matching.image.micrograph.checksum,
        usable=detection.found(matching.dice[matching.usable]),
        false_outlines=int(matching.false.sum()),
        outside_area=matching.outside_area,
    )
