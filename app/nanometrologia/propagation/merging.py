"""Which components of a mixture to merge (the thesis's appendix D)."""

import numpy as np

_CANDIDATES = 8


def merge_groups(weights: np.ndarray, means: np.ndarray, sds: np.ndarray, count: int) -> np.ndarray:
    """A group for each component, found by merging the cheapest pair until `count` remain.

    A pair costs the weighted squared 2-Wasserstein distance from its two members to their union, summed over the
    outputs' marginals. `means` and `sds` are (components, k), in units that make the outputs comparable.
    """
    weights, shapes = weights.copy(), np.hstack([means, sds])
    norms = (shapes**2).sum(axis=1)
    groups = np.arange(len(weights))

    def best_union(i: int) -> tuple[int, float, np.ndarray]:
        """The partner of component i, the cost, and the union's means and SDs."""
        # The distance between the two members bounds the cost from below, and is one matrix product.
        least = (norms + norms[i] - 2 * (shapes @ shapes[i])) * weights / (weights + weights[i])
        least[i] = np.inf
        near = least.argpartition(min(_CANDIDATES, len(least) - 1))[:_CANDIDATES]
        near = near[np.isfinite(least[near])]
        share = (weights[near] / (weights[near] + weights[i]))[:, None]
        (own_mean, own_sd), (mean, sd) = shapes[i].reshape(2, -1), shapes[near].reshape(len(near), 2, -1).swapaxes(0, 1)
        gap = mean - own_mean
        variance = (1 - share) * own_sd**2 + share * sd**2 + share * (1 - share) * gap**2
        unions = np.hstack([own_mean + share * gap, np.sqrt(variance)])
        costs = (weights[i] * (unions - shapes[i]) ** 2 + weights[near, None] * (unions - shapes[near]) ** 2).sum(
            axis=1
        )
        best = costs.argmin()
        return near[best], costs[best], unions[best]

    # Each component remembers its last cost, which is checked again when its turn comes.
    last_cost, remaining = np.zeros(len(weights)), len(weights)
    while remaining > count:
        i = int(last_cost.argmin())
        j, cost, union = best_union(i)
        if cost > last_cost[i]:
            last_cost[i] = cost
            continue
        weights[i], shapes[i], norms[i] = weights[i] + weights[j], union, union @ union
        groups[groups == j] = i
        norms[j] = last_cost[j] = np.inf
        remaining -= 1
    return groups
