"""The parts of the report that say what was measured, how, and by whom."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import cast

from nanometrologia.exports.report.results import Table, percent, with_unit
from nanometrologia.exports.report.words import UNKNOWN, Words
from nanometrologia.exports.sample import MeasuredImage, MeasuredSample
from nanometrologia.metrology import UNITS, Limit
from nanometrologia.micrograph import INSTRUMENT_FIELDS

Facts = list[tuple[str, str]]

_MOST_VALUES = 6
_ON_PAGE_ONE = ("unlike_", "silica_", "whole_outlines")
"""How the codes start of the caveats that change what the headline means."""
_QUANTITIES = ("voltage", "working_distance", "magnification")


class Records:
    def __init__(self, sample: MeasuredSample, words: Words) -> None:
        self._sample, self._words = sample, words
        self._summary = sample.result.summary
        self._provenance = self._summary.provenance
        self._records = {record.name: record for record in self._provenance.images}

    def status(self) -> str:
        if (approval := self._sample.approval) is None:
            return self._words("record.unapproved")
        time = self._words.time(approval.approved_at)
        return self._words("record.approved", revision=approval.revision, approver=approval.approver, time=time)

    def identity(self) -> Facts:
        sample = self._sample
        return self._facts(
            lot=sample.lot, issued=self._words.time(sample.created_at), analyst=sample.created_by, status=self.status()
        )

    def instrument(self) -> Facts:
        """Of the images that the result rests on, if there are any."""
        words, every, method = self._words, self._sample.images_by_name, self._provenance.method
        absent = {record.name for record in self._provenance.images if record.excluded or record.held_out}
        images = [image for image in every if image.name not in absent] or every

        def condition(image: MeasuredImage, name: str) -> str:
            text = image.instrument.get(name, words("record.not_stated"))
            return words.digits(words.phrase(text)) if name in _QUANTITIES else text

        names = [name for name in INSTRUMENT_FIELDS if name != "date"]
        stated = {name: self._values(condition(image, name) for image in images) for name in names}
        return self._facts(
            **stated,
            pixel_size=self._values(map(self.pixel_size, images)),
            pixel_size_source=self._values(words.phrase(image.scale.source) for image in images),
            area=self._values(words.phrase(image.area.source) for image in images),
            calibration_reference=method.calibration_reference or words("record.not_stated"),
            calibration_u_rel=self._entry(percent(method.calibration_u_rel), "%"),
        )

    def method(self) -> Facts:
        words, method = self._words, self._provenance.method
        return self._facts(
            method_name=self._sample.method_name,
            counting_rule=words(f"counting_rules.{method.counting_rule}"),
            tio2_only=words("record.only_tio2" if method.tio2_only else "record.all_particles"),
            size_min_nm=self._entry(method.size_min_nm, "nm", "record.none"),
            size_max_nm=self._entry(method.size_max_nm, "nm", "record.none"),
            blur_px=self._entry(method.blur_px, "px"),
            edge_position_u_nm=self._entry(method.edge_position_u_nm, "nm"),
            preparation_u_rel=self._entry(percent(method.preparation_u_rel), "%"),
            limit=self._limit(method.limit) if method.limit else words("record.none"),
            wanted_precision_rel="± " + self._entry(percent(method.wanted_precision_rel), "%"),
            minimum_particles=str(method.minimum_particles),
        )

    def provenance(self) -> Facts:
        validation, sample = self._provenance.model.validation, self._sample
        uses_wholes = self._provenance.method.counting_rule == "whole_outline"
        return self._facts(
            software=f"NanoMetrologIA {self._provenance.version}",
            model=self._models(),
            segmentation_u_rel=self._entry(percent(validation.segmentation_u_rel), "%"),
            selection_u_rel=self._entry(percent(validation.selection_u_rel), "%"),
            whole_outline_u_rel=self._entry(percent(validation.whole_outline_u_rel), "%") if uses_wholes else "",
            analyst=sample.created_by or self._words("record.not_stated"),
            issued=self._words.time(sample.created_at),
            status=self.status(),
        )

    def _models(self) -> str:
        """Several packs come a line each, in the order of their checksums, with the images that they analysed."""
        if len(packs := self._provenance.models) == 1:
            return packs[0].name
        numbers = defaultdict(list)
        for number, image in enumerate(self._sample.images_by_name, 1):
            numbers[self._records[image.name].model_checksum].append(str(number))
        return "\n".join(
            self._words("record.of_images", name=pack.name, numbers=", ".join(numbers[pack.checksum])) for pack in packs
        )

    def mark(self, image: MeasuredImage) -> str:
        """For an image that is excluded or unlike the training data."""
        words, record = self._words, self._records[image.name]
        if record.unlike is None:
            return words("record.excluded") if record.excluded else ""
        if record.excluded or record.held_out:
            state = words("record.excluded" if record.excluded else "record.held_out")
        else:
            state = (
                words("record.accepted_by", name=image.accepted_by) if image.accepted_by else words("record.accepted")
            )
        return words("record.unlike", state=state, reason=words(f"unlikeness.{record.unlike}"))

    def unlike_images(self) -> list[str]:
        return [
            self._words("record.marked", name=image.name, mark=self.mark(image))
            for image in self._sample.images_by_name
            if self._records[image.name].unlike
        ]

    def images(self) -> Table:
        words = self._words
        medians = {row["image"]: row for row in self._sample.result.chart("images").rows()}
        rows = []
        for number, image in enumerate(self._sample.images_by_name, 1):
            record, median = self._records[image.name], medians.get(image.name, {})
            size_nm, low, high = (cast(float | None, median.get(name)) for name in ("median", "low", "high"))
            u_nm = None if low is None or high is None else (high - low) / 4
            absent = "record.excluded" if record.excluded else "record.held_out" if record.held_out else ""
            rows.append(
                [
                    str(number),
                    image.name + (" †" if record.unlike else ""),
                    image.instrument.get("date", UNKNOWN),
                    self.pixel_size(image),
                    str(record.detected),
                    words(absent) if absent else str(record.counted),
                    ("* " if median.get("odd") else "") + words.rounded(size_nm, u_nm),
                ]
            )
        return Table(words("images.title"), words.section("images")["header"], rows, words("images.note"), 3)

    def edits(self) -> tuple[list[str], Facts]:
        """Sentences about the manual edits, and their number by kind."""
        words, edits, median = self._words, self._sample.edits, self._summary.statistics.feret_min_nm.d50
        sources = [image.imported_from for image in self._sample.images_by_name if image.imported_from]
        sentences = [words("record.imported", count=len(sources), files=self._values(sources))] if sources else []
        if edits is None or not edits.by_kind:
            return [*sentences, words("record.no_edits")], []
        sentences.append(words("record.edits", count=sum(edits.by_kind.values()), authors=", ".join(edits.authors)))
        if edits.unedited_d50_nm is not None and median.value is not None:
            sentences.append(
                words(
                    "record.edits_moved",
                    before=words.rounded(edits.unedited_d50_nm, median.u),
                    after=words.rounded(median.value, median.u),
                    change=100 * (median.value / edits.unedited_d50_nm - 1),
                )
            )
        names = words.section("edits")
        return sentences, [(names.get(kind, kind), str(count)) for kind, count in edits.by_kind.items()]

    def alerts(self) -> list[str]:
        return [self._words.message(caveat) for caveat in self._summary.caveats if caveat.code.startswith(_ON_PAGE_ONE)]

    def gaps(self) -> list[str]:
        """What is missing from the result, for page one."""
        words, left_out = self._words, len(self._sample.left_out)
        terms = [words.message(caveat) for caveat in self._summary.caveats if caveat.code == "terms_not_entered"]
        return [words("record.left_out_count", count=left_out), *terms] if left_out else terms

    def caveats(self) -> list[str]:
        """The result's own, the unlike images, the files left out, then each of the readers' notes once."""
        words, noted = self._words, defaultdict(list)
        for number, image in enumerate(self._sample.images_by_name, 1):
            for note in image.notes:
                noted[note].append(str(number))
        return [
            *map(words.message, self._summary.caveats),
            words("record.scope"),
            *([words("record.imported_caveat")] if any(image.imported_from for image in self._sample.images) else []),
            *self.unlike_images(),
            *(words("record.left_out", name=name, reason=reason) for name, reason in self._sample.left_out),
            *(
                words("record.noted", numbers=", ".join(numbers), note=words.phrase(note))
                for note, numbers in noted.items()
            ),
        ]

    def pixel_size(self, image: MeasuredImage) -> str:
        sizes = dict.fromkeys(self._words.number(nm, ".5g") for nm in (image.scale.x_nm, image.scale.y_nm))
        return " × ".join(sizes) + "\N{NO-BREAK SPACE}nm"

    def _facts(self, **values: str) -> Facts:
        return [(self._words(f"facts.{name}"), value) for name, value in values.items() if value]

    def _entry(self, value: float | None, unit: str, missing: str = "result.not_evaluated") -> str:
        return self._words(missing) if value is None else f"{self._words.number(value, 'g')} {unit}"

    def _limit(self, limit: Limit) -> str:
        words = self._words
        unit = "" if limit.statistic == "fraction_below_100nm" else UNITS[limit.measurand]
        least = "" if limit.minimum is None else f"{words.number(limit.minimum, 'g')} ≤ "
        most = "" if limit.maximum is None else f" ≤ {words.number(limit.maximum, 'g')}"
        measurand = with_unit(words(f"measurands.{limit.measurand}"), unit)
        return f"{measurand}, {least}{words(f'statistics.{limit.statistic}')}{most}"

    def _values(self, values: Iterable[str]) -> str:
        """What the images state, with how many state it when they differ."""
        counts = Counter(values)
        if len(counts) < 2:
            return next(iter(counts), UNKNOWN)
        shown = [self._words("record.times", value=value, count=n) for value, n in counts.most_common(_MOST_VALUES)]
        return "; ".join(shown + ["…"] * (len(counts) > _MOST_VALUES))
