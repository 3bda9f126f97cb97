"""FEI and Thermo Fisher: an INI text in SI units, and in newer files an XML document too."""

from collections.abc import Iterator

from nanometrologia.micrograph.page import Page
from nanometrologia.micrograph.vendors.statement import Statement, conditions, ini_fields, positive, xml_root

_INI_TAG = 34682
_EARLY_INI_TAG = 34680  # Philips XL uses it for another text
_XML_TAG = 34683  # Phenom uses it for another document


def read(page: Page, side_texts: dict[str, str]) -> Iterator[Statement]:
    if (block := page.raw(_INI_TAG)) or b"PixelWidth" in (block := page.raw(_EARLY_INI_TAG)):
        yield _from_ini(block)
    if b"<Metadata" in (block := page.raw(_XML_TAG)):
        yield _from_xml(block)


def _from_ini(block: bytes) -> Statement:
    fields = ini_fields(block.decode("latin-1").rstrip("\0"), sections=True)
    beam = fields.text("Beam.Beam") or "EBeam"
    field_m = fields.number("Scan.HorFieldsize", f"{beam}.HFW")
    # No magnification is stored, and the one in the data bar may refer to another screen width.
    screen_mm = fields.number("Image.MagCanvasRealWidth", times=1e3)
    return Statement(
        "FEI/Thermo Fisher metadata",
        fields.number("Scan.PixelWidth", "EScan.PixelWidth", times=1e9),
        fields.number("Scan.PixelHeight", "EScan.PixelHeight", times=1e9),
        width=fields.number("Image.ResolutionX"),
        sample_rows=fields.number("Image.ResolutionY"),  # DatabarHeight is often 0 with a bar present
        instrument=conditions(
            instrument=f"FEI/Thermo Fisher {fields.text('System.SystemType')}",
            detector=fields.text("Detectors.Name"),
            voltage_kv=fields.number("Beam.HV", f"{beam}.HV", times=1e-3),
            working_distance_mm=fields.number(f"{beam}.WD", "Stage.WorkingDistance", times=1e3),
            magnification=field_m and positive(screen_mm, 1e-3 / field_m),
            screen_mm=screen_mm,
            date=f"{fields.text('User.Date')} {fields.text('User.Time')}",
        ),
    )


def _from_xml(block: bytes) -> Statement:
    text = xml_root(block).findtext
    return Statement(
        "Thermo Fisher XML metadata",
        positive(text("BinaryResult/PixelSize/X"), 1e9),
        positive(text("BinaryResult/PixelSize/Y"), 1e9),
        width=positive(text("BinaryResult/ImageSize/X")),
        sample_rows=positive(text("BinaryResult/ImageSize/Y")),
        instrument=conditions(
            instrument=f"FEI/Thermo Fisher {text('Instrument/InstrumentClass', '')}",
            detector=text("Detectors/*/DetectorName"),
            voltage_kv=positive(text("Optics/AccelerationVoltage"), 1e-3),
            working_distance_mm=positive(text("Optics/WorkingDistance"), 1e3),
            date=text("Acquisition/AcquisitionDatetime"),
        ),
    )
