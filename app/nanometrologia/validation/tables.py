"""The scores as tables of rounded text, for the report and the terminal."""

from nanometrologia.exports.report.results import Table, percent
from nanometrologia.exports.report.words import UNKNOWN, Words
from nanometrologia.metrology import LABELS
from nanometrologia.validation.earlier import Run
from nanometrologia.validation.scores import Classification, Distributions, Found, Scores

HEADLINE_LABELS = {
    "recall_usable": "Usable particles found",
    "precision": "Precision",
    "ap50": "AP50",
    "map": "mAP",
    "dice": "Dice coefficient",
    "ecd_bias_pct": "Mean error of a diameter (%)",
    "ecd_median_abs_pct": "Median absolute error of a diameter (%)",
    "ecd_coverage_95": "Diameters within their 95 % interval",
    "class_accuracy": "Accuracy of “fully imaged or not”",
    "feret_min_d10_error_pct": "Error of D10, minimum Feret (%)",
    "feret_min_d50_error_pct": "Error of D50, minimum Feret (%)",
    "feret_min_d90_error_pct": "Error of D90, minimum Feret (%)",
}
_FOUND = ["Reference", "Found", "Recall (%)", "Dice"]


def summary(scores: Scores, earlier: Run | None) -> Table:
    runs = [*([earlier] if earlier else []), Run.model_validate(scores.model_dump())]
    rows = []
    for name, label in HEADLINE_LABELS.items():
        values, digits = [run.headline.get(name) for run in runs], ".1f" if name.endswith("_pct") else ".3f"
        rows.append([label, *(_number(value, digits) for value in values)])
        if earlier:
            before, after = values
            rows[-1].append(_number(None if before is None or after is None else after - before, f"+z{digits}"))
    note = "An outline finds a particle when their IoU is at least 0.5. Usable is any class but unusable."
    if earlier:
        note += (
            f" Earlier: version {earlier.version} with the pack {earlier.model.name} ({earlier.model.checksum[:12]})."
        )
        note += "".join(f" Its {what} differed." for what in _differences(*runs))
    return Table("Summary", ["Figure", *(["Earlier", "Now", "Change"] if earlier else ["Value"])], rows, note)


def _differences(earlier: Run, now: Run) -> list[str]:
    """Besides the software and the pack. A setting that one version lacks is not one."""
    differs = {
        "reference outlines": earlier.by_class != now.by_class,
        "method": any(earlier.method.get(name, value) != value for name, value in now.method.items()),
        "uncertainty option": earlier.full_uncertainty != now.full_uncertainty,
    }
    return [what for what, does in differs.items() if does]


def detection(scores: Scores) -> list[Table]:
    by_class = [[_label(name), *_found(g), _number(g.dice_sd, ".3f")] for name, g in scores.by_class.items()]
    by_size = [
        [
            f"{group.ecd_from_px:g} to {group.ecd_below_px:g}" if group.ecd_below_px else f"{group.ecd_from_px:g} up",
            *_found(group),
            _number(group.ecd_bias_pct, "+z.1f"),
        ]
        for group in scores.by_size
    ]
    precisions = [
        [_label(name), *(_number(value, ".3f") for _, value in row)] for name, row in scores.average_precision.items()
    ]
    false, outside = (sum(getattr(one, name) for one in scores.images) for name in ("false_outlines", "outside_area"))
    note = f"Outlines of ours that match no particle: {false}. Those classed discard neither find nor count as false."
    note += f" Reference outlines outside the analysed area, left out: {outside}." if outside else ""
    return [
        Table("Detection by class", ["Class", *_FOUND, "SD"], by_class, note, strong=[len(by_class) - 2]),
        Table(
            "Detection by size",
            ["Circular diameter (px)", *_FOUND, "Error (%)"],
            by_size,
            "Usable particles. Missing the small ones raises every percentile, and can hide a nanomaterial.",
        ),
        Table(
            "Average precision",
            ["Overlap of", "mAP", "AP50", "AP75", "AP90"],
            precisions,
            "COCO's, over the usable particles as one class. mAP is the mean over IoUs from 0.5 to 0.95.",
        ),
    ]


def sizes(scores: Scores) -> list[Table]:
    rows = [
        [
            LABELS[name],
            _number(row.bias_pct, "+z.1f"),
            *map(_number, (row.sd_pct, row.median_abs_pct, percent(row.within_7_pct), percent(row.coverage_95))),
        ]
        for name, row in scores.residuals.items()
    ]
    header = ["Measurand", "Mean", "SD", "Median\nabsolute", "Within\n7 %", "Within\n1.96 u"]
    note = (
        "Ours against the reference, for each usable particle found. Particles enter the last column by their weight."
    )
    tables = [Table("Errors of single particles (%)", header, rows, note)]
    return tables + ([_percentiles(scores.distributions, scores)] if scores.distributions else [])


def _percentiles(both: Distributions, scores: Scores) -> Table:
    rows = [
        [LABELS[measurand], name.upper(), f"{row.reference:.1f}", f"{row.ours:.1f}", f"{row.error_pct:+z.1f}"]
        for measurand, percentiles in both.percentiles.items()
        for name, row in percentiles.items()
    ]
    note = (
        f"By number, of {both.reference_count} reference particles and {both.our_count} of ours under the "
        f"{scores.method.counting_rule} rule. Both leave out those that the frame cuts, and weight the rest for it."
    )
    if scores.classification is None:
        note += " The reference has no classes, so any partly hidden particles in it count as whole, smaller ones."
    header = ["Measurand", "Statistic", f"Reference ({both.unit})", f"Ours ({both.unit})", "Error (%)"]
    return Table("The size distribution", header, rows, note, text_columns=2, strong=[1])


def classes(scores: Classification | None) -> list[Table]:
    if scores is None:
        return []
    labels = [_label(name) for name in scores.classes]
    confusion = [[label, *map(str, row)] for label, row in zip(labels, scores.confusion, strict=True)]
    by_confidence = [
        [_label(name), *(f"{_number(percent(sure.accuracy), '.0f')}\n({sure.outlines})" for sure in row)]
        for name, row in scores.by_confidence.items()
    ]
    return [
        Table(
            "Confusion matrix",
            ["Reference ↓  Ours →", *(label.replace(" ", "\n") for label in labels)],
            confusion,
            f"{100 * scores.accuracy:.1f} % are right. Outlines at the frame are left out, and the reference class of "
            "one that matches no particle is discard.",
        ),
        Table(
            "Accuracy against confidence",
            ["Reference", *(f"≥ {sure.least_confidence:g}" for sure in scores.by_confidence["all"])],
            by_confidence,
            "Per cent right, among the outlines (their number in brackets) whose class is at least this probable. "
            f"The expected calibration error is {scores.calibration_error:.3f}.",
            strong=[len(by_confidence) - 1],
        ),
    ]


def images(scores: Scores) -> Table:
    rows = [[one.name, one.checksum[:12], *_found(one.usable), str(one.false_outlines)] for one in scores.images]
    return Table("Images", ["Image", "SHA-256 starts", *_FOUND, "False"], rows, "Usable particles.", text_columns=2)


def identity(scores: Scores) -> list[tuple[str, str]]:
    settings = scores.method.model_dump(exclude_defaults=True)
    return [
        (
            "Reference",
            Words("en").format(
                "{0:particle|particles} in {1:image|images}", scores.by_class["all"].reference, len(scores.images)
            ),
        ),
        ("Software", f"NanoMetrologIA {scores.version}"),
        ("Model pack", scores.model.name),
        ("Pack's SHA-256", scores.model.checksum),
        ("Uncertainty", "full" if scores.full_uncertainty else "none"),
        ("Method", "; ".join(f"{name} = {value}" for name, value in settings.items()) or "default"),
    ]


def _found(group: Found) -> list[str]:
    return [str(group.reference), str(group.found), _number(percent(group.recall)), _number(group.dice, ".3f")]


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _number(value: float | None, format_spec: str = ".1f") -> str:
    return UNKNOWN if value is None else format(value, format_spec)
