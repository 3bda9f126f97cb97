"""OME-TIFF: XML in the first page's description, with one `Image` for each series of pages."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from nanometrologia.micrograph.lengths import unit_nm
from nanometrologia.micrograph.page import Page
from nanometrologia.micrograph.vendors.statement import (
    Statement,
    conditions,
    positive,
    print_resolution_doubt,
    xml_root,
)


def read(page: Page, side_texts: dict[str, str]) -> Iterator[Statement]:
    if "OME" not in (description := page.file_description):
        return
    root = xml_root(description)
    image = _image_of_page(root, page.number - 1)
    if image is None or (pixels := image.find("Pixels")) is None or "PhysicalSizeX" not in pixels.attrib:
        return
    x_nm, y_nm = (
        positive(pixels.get(f"PhysicalSize{axis}"), unit_nm(pixels.get(f"PhysicalSize{axis}Unit", "µm")))
        for axis in "XY"
    )
    microscope, detector = (_model(root.find(f"Instrument/{part}")) for part in ("Microscope", "Detector"))
    yield Statement(
        "OME metadata",
        x_nm,
        y_nm,
        width=positive(pixels.get("SizeX")),
        doubt=print_resolution_doubt(x_nm),
        instrument=conditions(instrument=microscope, detector=detector, date=image.findtext("AcquisitionDate")),
    )


def _image_of_page(root: Element, index: int) -> Element | None:
    images = root.findall("Image")
    if len(images) == 1:
        return images[0]
    owners = [
        image
        for image in images
        for data in image.iterfind("Pixels/TiffData")
        if 0 <= index - (positive(data.get("IFD")) or 0) < (positive(data.get("PlaneCount")) or 1)
    ]
    # A set of files repeats one document, in which several images may then claim the same page.
    return owners[0] if len(set(owners)) == 1 else None


def _model(element: Element | None) -> str:
    return "" if element is None else f"{element.get('Manufacturer', '')} {element.get('Model', '')}"
