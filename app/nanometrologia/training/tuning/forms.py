"""The ways to build the classifiers' ensemble: which members are trained, and which are walked to."""

import math
from typing import Literal, get_args

Ensemble = Literal["deep", "weuq", "sweuq", "m-weuq", "m-sweuq"]
ENSEMBLES: tuple[Ensemble, ...] = get_args(Ensemble)
DEFAULT_ENSEMBLE: Ensemble = "deep"
"""Chosen by benchmarks/weuq.py."""

BRANCHES = 4
MEMBERS_PER_RESTART = 5


def parents(ensemble: Ensemble, members: int) -> list[int | None]:
    """For each member, the one that its walk starts from, or None if it is trained in full.

    Members near a trained one come first, since the first pass uses only the first few.
    """
    restarts = max(2, math.ceil(members / MEMBERS_PER_RESTART)) if ensemble.startswith("m-") else 1
    trained = members if ensemble == "deep" else restarts
    branches = trained * (BRANCHES if ensemble.endswith("sweuq") else 1)
    return [
        None if member < trained else member % trained if member < trained + branches else member - branches
        for member in range(members)
    ]
