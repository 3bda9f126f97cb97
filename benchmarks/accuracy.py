"""Outlines, classes and sizes against manual masks, by a scorer that shares no code with the product.

    python -m benchmarks.accuracy DATA/bam-tio2 SCORER [--every 3] [--pixel-size NM]

SCORER is a script that takes annotations.json, the reference folder and --subset, and prints its figures as JSON.
Every third image in name order is scored apart too, since no setting was chosen on those.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import nanometrologia


def scores(coco, images, options, path):
    ids = {image["id"] for image in images}
    annotations = [annotation for annotation in coco["annotations"] if annotation["image_id"] in ids]
    path.write_text(json.dumps(coco | {"images": images, "annotations": annotations}), "utf-8")
    return json.loads(subprocess.check_output([sys.executable, options.scorer, path, options.reference, "--subset"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("--every", type=int, default=3)
    parser.add_argument("--pixel-size", help="For images that state none.")
    options = parser.parse_args()
    measurement = nanometrologia.measure(options.reference / "images", pixel_size=options.pixel_size)
    with tempfile.TemporaryDirectory() as folder:
        measurement.save(folder)
        coco = json.loads(Path(folder, "annotations.json").read_bytes())
        images = sorted(coco["images"], key=lambda image: image["file_name"])
        every, held_out = (
            scores(coco, some, options, Path(folder, "subset.json"))
            for some in (images, images[options.every - 1 :: options.every])
        )
    print("| Figure | All images | Held out |\n|---|---|---|")
    for name, value in every.items():
        print(f"| `{name}` | {value:g} | {held_out[name]:g} |")
    median = measurement.summary.headline.median
    manual_nm = every["reference_feret_min_d50_px"] * measurement.summary.provenance.images[0].pixel_size_x_nm
    u_nm = (median.u**2 - median.budget["sampling"] ** 2) ** 0.5
    print(f"\nMedian minimum Feret: {median.value:.1f} nm, with u = {u_nm:.1f} nm without the sampling term.")
    print(f"The manual masks give {manual_nm:.1f} nm ({median.value / manual_nm - 1:+.1%}).")


if __name__ == "__main__":
    main()
