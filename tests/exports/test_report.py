import io
import re
import string
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader
from tests.exports.samples import HOSTILE_NAMES, NOW, PACK, measured_image, measured_sample

from nanometrologia.exports import Approval, BadLogo, Laboratory, report_pdf
from nanometrologia.exports.report import charts, pdf
from nanometrologia.exports.report.records import Records
from nanometrologia.exports.report.words import Words, vocabulary
from nanometrologia.metrology import round_to_uncertainty
from nanometrologia.micrograph import IMAGE_SUFFIXES, Scale, read_micrographs

NEVER_IN_A_REPORT = ("review_", "audit_", "medians_", "too_few_to_compare")


def pages_of(data):
    """Each page's text without its spaces, which depend on where lines break."""
    return [squeezed(page.extract_text()) for page in PdfReader(io.BytesIO(data)).pages]


def squeezed(text):
    return re.sub(r"\s", "", text)


@pytest.fixture(scope="module")
def english(sample):
    return report_pdf(sample, laboratory=Laboratory("实验室 <lab> & Co"))


def test_page_one_has_the_rounded_result_and_its_verdict(sample, english):
    headline = sample.result.summary.headline
    value, u = round_to_uncertainty(headline.median.value, headline.median.u)
    verdict = headline.verdict
    for text in (f"{value} nm", f"u = {u} nm", verdict.conclusion.text, verdict.rule.text, "Cumulative share"):
        assert squeezed(text) in pages_of(english)[0]


def test_the_report_holds_the_record(sample, english):
    text = "".join(pages_of(english))
    caveats = (caveat.text for caveat in sample.result.summary.caveats)
    checksums = (PACK.checksum, *(image.checksum for image in sample.images))
    for expected in ("not evaluated", "broken.tif is empty", "from 90.0 nm", "InLens", "200 nm", *caveats, *checksums):
        assert squeezed(expected) in text


def test_the_tally_says_what_the_counted_particles_amount_to(sample, english):
    counts = sample.result.summary.counts
    sentence = f"these {counts.counted} amount to {int(counts.counted_equivalent)} in full"
    assert squeezed(sentence) in "".join(pages_of(english))


def test_users_text_is_printed_as_it_is(english):
    text = "".join(pages_of(english))
    for name in (*HOSTILE_NAMES, "=2+2", "*cert* _7_", "李雷 @lab", "实验室 <lab> & Co"):
        assert squeezed(name) in text
    fonts = {str(font["/BaseFont"]) for font in PdfReader(io.BytesIO(english)).pages[0]["/Resources"]["/Font"].values()}
    assert any("DroidSansFallback" in font for font in fonts) and not any("LastResort" in font for font in fonts)


def test_every_page_says_draft_until_it_is_approved(sample, english):
    assert all("DRAFT" in page for page in pages_of(english))
    approved = pages_of(report_pdf(replace(sample, approval=Approval(revision=3, approver="Ana", approved_at=NOW))))
    assert all("Revision3" in page and "draft" not in page.lower() for page in approved)
    assert squeezed("approved by Ana on 2026-03-04 05:06 UTC") in approved[0]


def test_the_same_sample_gives_the_same_bytes_in_any_order_of_images(sample, english):
    turned = replace(sample, images=sample.images[::-1])
    assert report_pdf(turned, laboratory=Laboratory("实验室 <lab> & Co")) == english


def test_the_french_report_has_decimal_commas_and_no_english(sample):
    pages, median = pages_of(report_pdf(sample, language="fr")), sample.result.summary.headline.median
    assert round_to_uncertainty(median.value, median.u)[1].replace(".", ",") in pages[0] and "PROVISOIRE" in pages[0]
    for word in ("the", "Feretdiameter", "edgeposition", "edge_position", "notevaluated", "50.5"):
        assert word not in "".join(pages).replace("hypothe", "")


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", ["fibres.tif: unlike the training data, and held out. It does not", "accepted by Zoé. It is far out"]),
        ("fr", ["fibres.tif : inhabituelle pour le modèle, et écartée. Elle ne", "acceptée par Zoé. Sa mise au point"]),
    ],
)
def test_unlike_images_silica_and_each_pack_are_reported(mixed_sample, language, expected):
    pages, words = pages_of(report_pdf(mixed_sample, language=language)), Words(language)
    caveats = {caveat.code: words.message(caveat) for caveat in mixed_sample.result.summary.caveats}
    assert all(
        squeezed(caveats[code]) in pages[0] for code in ("unlike_held_out", "unlike_accepted", "silica_left_out")
    )
    tuned = words("record.of_images", name="*ours*", numbers="3")
    for text in (*expected, *caveats.values(), tuned, PACK.checksum, "cd" * 32, words("record.only_tio2")):
        assert squeezed(text) in "".join(pages)


@pytest.mark.parametrize(
    ("mark", "is_listed"),
    [({"excluded": True}, False), ({"unlike": "defocus"}, False), ({"unlike": "defocus", "accepted": True}, True)],
)
def test_the_imaging_conditions_are_those_of_the_images_that_count(mark, is_listed):
    images = [measured_image("a.tif", 10), replace(measured_image("b.tif", 10), instrument={"detector": "SE2"})]
    facts = dict(Records(measured_sample(images, marks={"b.tif": mark}), Words("en")).instrument())
    assert "InLens" in facts["Detector"] and ("SE2" in facts["Detector"]) == is_listed


def test_french_has_every_sentence_with_the_same_values():
    def shape(language):
        return {
            (section, key): {part[1] for part in string.Formatter().parse(text)} - {None}
            if isinstance(text, str)
            else len(text)
            for section, texts in vocabulary(language).items()
            for key, text in texts.items()
            if section != "phrases" and not (section == "messages" and key.startswith(NEVER_IN_A_REPORT))
        }

    assert shape("fr") == shape("en")


def test_what_the_readers_say_of_real_files_is_translated(shared_data):
    words, said = Words("fr"), set()
    for path in (shared_data / "instrument-files").rglob("*"):
        if path.suffix.lower() in IMAGE_SUFFIXES:
            for image in read_micrographs(path):
                said |= {image.area.source, *image.notes, *([image.scale.source] if image.scale else [])}
    assert len(said) > 10 and [text for text in said if words.phrase(text) == text] == []


def test_the_charts_show_the_results_own_distribution(sample):
    histogram, cumulative = charts.distribution(sample, Words("en"))
    bars, curve = histogram.layers[0], next(layer for layer in cumulative.layers if layer.label == "By number")
    assert np.trapezoid(bars.y, bars.x) == pytest.approx(100)
    # The curve is drawn through a grid of sizes, so it meets the median to within one step.
    assert np.interp(50, curve.y, curve.x) == pytest.approx(sample.result.summary.headline.median.value, rel=0.01)
    assert [label for _, label in cumulative.y.ticks] == ["0", "20", "40", "60", "80", "100"]


def test_a_large_sample_lists_every_image_in_natural_order_and_pictures_some(monkeypatch):
    monkeypatch.setattr(pdf, "_MOST_PICTURES", 3)
    images = [replace(measured_image(f"f{number}.tif", 4), imported_from="set.zip") for number in range(1, 12)]
    data = report_pdf(measured_sample(images))
    text = "".join(pages_of(data))
    assert sum(len(page.images) for page in PdfReader(io.BytesIO(data)).pages) == 3
    assert all(squeezed(part) in text for part in ("3 of the 11 images are shown", "imported from set.zip"))
    assert [text.index(image.checksum) for image in images] == sorted(text.index(image.checksum) for image in images)


def test_large_particles_are_reported_without_exponents():
    image = replace(measured_image("coarse.tif", 60), scale=Scale(900.0, 900.0, "entered by Zoé"))
    text = "".join(pages_of(report_pdf(measured_sample([image]), language="fr")))
    assert "Aire(µm²)" in text and "saisieparZoé" in text and "e+0" not in text


def test_a_result_with_no_particle_or_no_image_says_so(empty_sample):
    for sample in (empty_sample, measured_sample([])):
        first = pages_of(report_pdf(sample))[0]
        assert squeezed("Too few particles were counted") in first and "Inconclusive" in first


def test_a_logo_is_printed_and_a_bad_one_is_refused_at_once(empty_sample, tmp_path):
    Image.new("RGB", (900, 30), "red").save(tmp_path / "wide.png")
    (tmp_path / "logo.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    (tmp_path / "bad.png").write_text("not a picture")
    data = report_pdf(empty_sample, laboratory=Laboratory(logo=tmp_path / "wide.png"))
    assert PdfReader(io.BytesIO(data)).pages[0].images[0].image.size == (900, 30)
    Laboratory(logo=tmp_path / "logo.svg")
    for name in ("bad.png", "missing.png"):
        with pytest.raises(BadLogo, match=name):
            Laboratory(logo=tmp_path / name)
