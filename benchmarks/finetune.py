"""What fine-tuning on a few images does for the others, by a scorer that shares no code with the product.

    python -m benchmarks.finetune DATA/bam-tio2 SCORER [--every 6] [--minutes 15] [--cpu-time] [--model PACK]

Every sixth image in name order goes to the fine-tuning, and the others are measured before and after. SCORER is as for
benchmarks.accuracy. The pack is deleted afterwards.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from benchmarks.accuracy import scores

import nanometrologia
from nanometrologia.exports import annotations_json
from nanometrologia.training.tuning import finetune
from nanometrologia.validation import read_labelled


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("--every", type=int, default=6)
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--cpu-time", action="store_true", help="Count CPU minutes of one thread, on a busy machine.")
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    images = read_labelled(options.reference)
    others = [options.reference / "images" / i.micrograph.name for n, i in enumerate(images) if n % options.every]
    timing = {"threads": 1, "now": time.process_time} if options.cpu_time else {}

    with tempfile.TemporaryDirectory() as folder:

        def score(pack):
            coco = json.loads(annotations_json(nanometrologia.measure(others, model=pack).sample))
            return scores(coco, coco["images"], options, Path(folder, "subset.json"))

        before, tuned = score(options.model), Path(folder, "pack")
        report = finetune(images[:: options.every], options.model, tuned, name="new", minutes=options.minutes, **timing)
        print(f"Learned from {report.trained_on} in {report.minutes} minutes. Steps: {report.steps}")
        print(f"\n| Held out: {', '.join(report.held_out)} | Before | After |\n|---|---|---|")
        print(*(f"| {row.label} | {row.before} | {row.after} |" for row in report.rows), *report.notes, sep="\n")
        after = score(tuned)
    print("\n| The other images | Before | After |\n|---|---|---|")
    for name, value in before.items():
        print(f"| `{name}` | {value:g} | {after[name]:g} |")


if __name__ == "__main__":
    main()
