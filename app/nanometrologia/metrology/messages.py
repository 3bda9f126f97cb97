"""Every sentence of a result, under a stable code, so that a report can translate it."""

import string
from decimal import Decimal

from pydantic import BaseModel

from nanometrologia.metrology.measurands import LABELS

MESSAGES = {
    # The criteria
    "eu_nanomaterial": "EU Recommendation 2022/C 229/01 (nanomaterial)",
    "efsa_e171": "EFSA's 2019 advice on E171",
    "eu_cosmetics": "EU cosmetics, Annex VI entry 27a (size and shape only)",
    "user_limit": "Own limit",
    # Their decision rules
    "eu_nanomaterial_rule": "Meets when the whole 95 % interval on the number fraction with a minimum Feret diameter "
    "at or below 100 nm is at least 50 %; fails when all of it is below.",
    "efsa_e171_rule": "Meets when the whole 95 % interval on the median minimum Feret diameter is above 100 nm; fails "
    "when none of it is.",
    "eu_cosmetics_rule": "Meets when the whole 95 % intervals put the median minimum Feret diameter at 30 nm or more "
    "and the median aspect ratio at 4.5 or less; fails when either lies wholly beyond its limit.",
    "user_limit_rule": "Meets when the whole 95 % interval on {statistic} of {measurand} lies in {allowed}; fails when "
    "none of it does.",
    # Their conclusions
    "eu_nanomaterial_meets": "Nanomaterial",
    "eu_nanomaterial_fails": "Not a nanomaterial",
    "meets": "Meets the criterion",
    "fails": "Fails the criterion",
    "inconclusive": "Inconclusive",
    # Why a verdict is inconclusive
    "too_few_particles": "Too few particles: {found} counted in full, {needed} needed. Add images.",
    "near_resolution_limit": "{percent:.0f} % of the counted particles are under 10 px wide, so smaller ones may have "
    "been missed. Use a higher magnification.",
    "limit_unresolved": "At {pixel_size_nm:.3g} nm per pixel a particle of 100 nm is under 10 px wide and may have "
    "been missed. Use a higher magnification.",
    "uncertainty_incomplete": "The uncertainty pass has not seen {missing} of the counted particles, so the ensemble, "
    "blur and segmentation terms are not evaluated and the intervals are too narrow.",
    "size_range_too_narrow": "The method's size range leaves out {percent:.0f} % of the particles, but the criterion "
    "is about all of them. Widen the range.",
    "interval_spans_limit": "The 95 % interval, {low:.4g} to {high:.4g}{unit:unit}, includes the limit of "
    "{limit:g}{unit:unit}.",
    "no_whole_outlines": "The counting rule needs whole outlines, which the uncertainty pass infers. It has none for "
    "{count:partly hidden particle|partly hidden particles}, and such particles are not counted without one. "
    "Let the pass end, or analyse their images again.",
    # Caveats
    "unlike_held_out": "{count:image is|images are} unlike those that the model learned from. Such an image stays out "
    "of the result until a person accepts it.",
    "unlike_accepted": "A person accepted {count:image that is|images that are} unlike those that the model learned "
    "from. The uncertainty was not validated on such images.",
    "silica_seen": "{percent:.0f} % of the counted particles look like a matrix of silica, and the result includes "
    "them. If the sample has such a matrix, set the method to count the TiO2 only.",
    "silica_left_out": "Only the TiO2 is counted, which leaves out {count:particle|particles} as silica. "
    "This rests on appearance, not on composition, so small round TiO2 may be among them.",
    "silica_unknown": "The model that analysed {images:image|images} cannot tell silica from TiO2, so it has left out "
    "none there. Analyse again with a model that can.",
    "whole_outlines": "{percent:.0f} % of the counted particles are partly hidden. Their whole outlines are inferred, "
    "not seen, by a model that learned them from simulated particles.",
    "mixed_models": "The images were analysed by {count} different model packs. The budget takes the largest of their "
    "validated terms.",
    "top_view": "A top view does not show thickness: plates can be thinner than their minimum Feret diameter.",
    "terms_not_entered": "Not evaluated, and so missing from every interval: {terms}. Enter them in the method.",
    "evidence_borrowed": "The uncertainty pass has not seen {missing} of the counted particles; the others stand in "
    "for them in the budget.",
    "few_images": "Differences between fields are poorly known from {images:image|images}. Use at least {advised}.",
    "under_10_px": "{count:counted particle is|counted particles are} under 10 px wide. Such particles are kept, but "
    "their sizes are less sure.",
    "size_range": "The method's size range leaves out {count:particle|particles}. The statistics and verdicts "
    "describe the others.",
    "biased_rule": "The chosen counting rule is known to be biased. Its distance from the weighted rule is in the "
    "selection term.",
    "mixed_magnifications": "Pixel sizes run from {finest_nm:.3g} to {coarsest_nm:.3g} nm. The images are pooled "
    "particle by particle, though they do not show the same range of sizes.",
    "large_for_frame": "{count:counted particle is|counted particles are} so large for the frame that the edge "
    "weight exceeds {weight:g}. Use a lower magnification.",
    "repeated_images": "{count:image repeats|images repeat} another in a different file. Each picture counts once.",
    "odd_images": "The median of {count:image|images} stands out from the others. Look at the median per image.",
    # Precision
    "precision_reached": "The median is known to ±{reached_percent:.1f} %, within the wanted ±{wanted_percent:g} %.",
    "precision_needs_more": "About {particles:more counted particle|more counted particles} "
    "({images:more image|more images}) would narrow the median from ±{reached_percent:.3g} % to ±{wanted_percent:g} %.",
    "precision_out_of_reach": "More particles cannot reach ±{wanted_percent:g} %: the terms that do not shrink leave "
    "±{floor_percent:.1f} %.",
    # Review
    "review_more": "About {decisions:more decision|more decisions} can still narrow the median's interval.",
    "review_enough": "The doubtful classes that are left widen the median's interval by only {percent:.0f} %. "
    "Checking every particle could still move the median within that interval.",
    "review_complete": "Every particle has been checked.",
    "audit_pending": "{left} of {total} random particles are left to check.",
    "audit_passed": "You overruled {disagreed} of {checked} random particles; the model expected {expected:.1f}.",
    "audit_failed": "You overruled {disagreed} of {checked} random particles, but the model expected only "
    "{expected:.1f}. It is too sure of itself on these images: review further.",
    # Comparison
    "medians_differ": "The medians differ: the 95 % interval on their difference excludes zero.",
    "medians_agree": "No difference is shown: the 95 % interval on the difference includes zero.",
    "too_few_to_compare": "One of the samples has too few particles to have a median.",
}
_WORDS: dict[str, str] = {
    **{str(name): f"the {label[0].lower()}{label[1:]}" for name, label in LABELS.items()},
    **{name: name.upper() for name in ("d10", "d50", "d90")},
    "mean": "the mean",
    "sd": "the standard deviation",
    "fraction_below_100nm": "the fraction at or below 100 nm",
    "edge_position": "edge position",
}


class Message(BaseModel):
    code: str
    params: dict[str, int | float | str]
    text: str


class Sentences(string.Formatter):
    """Besides Python's own forms, "{images:image|images}" gives "1 image" or "2 images".

    "{unit:unit}" puts a space before a unit, if there is one. No number has an exponent.
    """

    def format_field(self, value: object, format_spec: str) -> str:
        if format_spec == "unit":
            return f" {value}" if value else ""
        if "|" in format_spec:
            return f"{value} {format_spec.split('|')[value != 1]}"
        text = format(value, format_spec)
        return f"{Decimal(text):f}" if isinstance(value, float) and "e" in text else text


def message(code: str, **params: int | float | str) -> Message:
    """A parameter that is text holds names joined by ", ". The sentence has their words."""
    words = {
        name: ", ".join(_WORDS.get(part, part) for part in value.split(", ")) if isinstance(value, str) else value
        for name, value in params.items()
    }
    return Message(code=code, params=params, text=Sentences().format(MESSAGES[code], **words))
