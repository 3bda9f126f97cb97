"""Fewer components with the same first two moments (the thesis's appendix D)."""

import numpy as np


def merge(
    weights: np.ndarray, means: np.ndarray, roots: np.ndarray, scale: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Merge the cheapest pair until `count` components remain.

    A pair costs the weighted squared 2-Wasserstein distance from its two members to their union, summed over the
    outputs' marginals, each in units of `scale`.
    """
    scale = np.where(scale > 0, scale, 1)
    mass, centres, sds = weights.copy(), means / scale, np.linalg.norm(roots, axis=1) / scale
    group = np.arange(len(weights))
    alive = np.ones(len(weights), dtype=bool)

    def unions(i: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The mean, SD and cost of component i joined to each of the others."""
        total = mass + mass[i]
        share, gap = (mass / total)[:, None], centres - centres[i]
        between = share * (1 - share) * gap**2
        sd = np.sqrt((1 - share) * sds[i] ** 2 + share * sds**2 + between)
        cost = total * (between + (1 - share) * (sd - sds[i]) ** 2 + share * (sd - sds) ** 2).sum(axis=1)
        cost[~alive] = cost[i] = np.inf
        return centres[i] + share * gap, sd, cost

    # Each component remembers its cheapest partner's cost, which is checked again when its turn comes.
    cheapest = np.zeros(len(weights))
    while alive.sum() > count:
        i = int(cheapest.argmin())
        centre, sd, cost = unions(i)
        j = int(cost.argmin())
        if cost[j] > cheapest[i]:
            cheapest[i] = cost[j]
            continue
        mass[i], centres[i], sds[i] = mass[i] + mass[j], centre[j], sd[j]
        group[group == j] = i
        alive[j], cheapest[j] = False, np.inf

    merged_means, merged_roots = [], []
    for i in np.flatnonzero(alive):
        members = group == i
        share = weights[members] / mass[i]
        merged_means.append(means[i] + share @ (means[members] - means[i]))
        rows = np.concatenate([roots[members], (means[members] - merged_means[-1])[:, None]], axis=1)
        merged_roots.append(np.linalg.qr((rows * np.sqrt(share)[:, None, None]).reshape(-1, len(scale)), mode="r"))
    height = max(map(len, merged_roots))
    padded = [np.pad(root, ((0, height - len(root)), (0, 0))) for root in merged_roots]
    return mass[alive], np.array(merged_means), np.array(padded)
