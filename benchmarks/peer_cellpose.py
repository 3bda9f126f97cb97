"""Times Cellpose 3 for peers.py, in Cellpose's own environment. Prints wall and CPU seconds as JSON.

Its network is untrained, which costs the same as a trained one. Its masks are not built from that network's noise but
from the flows of our outlines, which is what a trained network would give. It is told the diameter, so its size model
does not run, and is spared enlarging small particles. It gets the faster of its default batch size and a batch of 1.
"""

import json
import sys
import time

import numpy as np
from cellpose import dynamics, models


def timed(function, *arguments, **options):
    start = np.array([time.perf_counter(), time.process_time()])
    result = function(*arguments, **options)
    return [time.perf_counter(), time.process_time()] - start, result


def network_seconds(model, batch, pixels, diameter=30):
    return timed(model.eval, pixels, batch, channels=[0, 0], diameter=diameter, compute_masks=False)[0]


def stages(model, batch, pixels, labels, diameter):
    network = network_seconds(model, batch, pixels, diameter := max(float(diameter), 30))
    flows = 5 * dynamics.masks_to_flows(labels)[:2].astype(np.float32)  # the network learns five times the flow
    odds = np.where(labels > 0, 5, -5).astype(np.float32)
    building, masks = timed(dynamics.resize_and_compute_masks, flows, odds, niter=round(200 * diameter / 30))
    assert masks.max() > 0.5 * labels.max(), "it should build most of the masks again"
    return network, building


def main():
    model, images = models.CellposeModel(pretrained_model=False), [np.load(path) for path in sys.argv[1:]]
    disc = (np.hypot(*np.mgrid[-48:48, -48:48]) < 15).astype(np.int32)
    stages(model, 1, 200 * disc, disc, 30)  # what is compiled on first use is not timed
    batch = min((1, 8), key=lambda batch: network_seconds(model, batch, images[0]["pixels"][:340, :700])[0])
    network, building = np.mean([stages(model, batch, i["pixels"], i["labels"], i["diameter"]) for i in images], axis=0)
    print(json.dumps({"all": (network + building).tolist(), "network": network.tolist(), "batch": batch}))


if __name__ == "__main__":
    main()
