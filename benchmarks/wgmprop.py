"""WGMprop on low-rank inputs to ReLU networks and on made-up blur curves.

python -m benchmarks.wgmprop
"""

import time
from collections import defaultdict
from typing import get_args

import numpy as np
from benchmarks.wgmprop_cases import INTERVAL, SCORE_COLUMNS, blur_curves, dense_curves, low_rank_case, scores, summary

from nanometrologia.particles import BLUR_WIDTHS_PX, MEASURANDS
from nanometrologia.propagation import monte_carlo, propagate_curves, unscented, wgmprop
from nanometrologia.propagation.directions import Direction


def low_rank() -> None:
    print("Six random ReLU networks of five outputs for each rank, against 300,000 Monte Carlo samples.\n")
    print(f"| Rank | Method | Evaluations | {SCORE_COLUMNS} |\n{'|---' * 7}|")
    for rank in (1, 2, 3, 5, 10):
        rng = np.random.default_rng([2, rank])
        results, evaluations = defaultdict(list), defaultdict(list)
        for noise in (0.3, 0.3, 1, 1, 3, 3):
            case = low_rank_case(rng, rank, noise)
            reference = monte_carlo(*case, samples=300_000, seed=rng)
            outputs = {"WGMprop": wgmprop(*case), "WGMprop, budget 2,000": wgmprop(*case, max_evaluations=2000)}
            if rank == 3:
                outputs |= {f"WGMprop, {name}": wgmprop(*case, direction=name) for name in get_args(Direction)[1:]}
            rows = [(name, output, output.evaluations) for name, output in outputs.items()]
            for name, samples in ("Monte Carlo, equal cost", rows[0][2]), ("Monte Carlo, 2,000", 2000):
                rows.append((name, monte_carlo(*case, samples=samples, seed=rng), samples))
            for name, output, cost in [*rows, ("Unscented", unscented(*case), 2 * rank + 1)]:
                results[name].append(scores(output, reference))
                evaluations[name].append(cost)
        for name, found in results.items():
            print(f"| {rank} | {name} | {np.mean(evaluations[name]):,.0f} | {summary(found)} |")


def curves() -> None:
    print("\n600 made-up blur curves for each SD of the width, against dense evaluation.\n")
    print(f"| SD (px) | {SCORE_COLUMNS} |\n{'|---' * 5}|")
    rng = np.random.default_rng(2)
    made_up = np.vstack(list(blur_curves(rng, 200).values()))
    for sd in (0.25, 0.5, 1, 2):
        found = scores(propagate_curves(BLUR_WIDTHS_PX, made_up, sd), dense_curves(made_up, sd))
        print(f"| {sd} | {summary([found])} |")
    many = rng.choice(made_up, (100_000, len(MEASURANDS)))
    start = time.process_time()
    sds = propagate_curves(BLUR_WIDTHS_PX, many, 0.9).sd
    print(f"\nSDs of {sds.size:,} curves, WGMprop included: {time.process_time() - start:.2f} CPU s.")
    start = time.process_time()
    propagate_curves(BLUR_WIDTHS_PX, many[:, 0], 0.9).quantile(INTERVAL)
    print(f"Intervals of {len(many):,} curves: {time.process_time() - start:.2f} CPU s.")


if __name__ == "__main__":
    low_rank()
    curves()
