"""Propagation of a Gaussian input through a black-box function: WGMprop and two references."""

from nanometrologia.propagation.adaptive import Propagated, wgmprop
from nanometrologia.propagation.curves import propagate_curves
from nanometrologia.propagation.errors import PropagationError
from nanometrologia.propagation.mixture import Combinations, Mixture
from nanometrologia.propagation.references import Samples, monte_carlo, unscented
from nanometrologia.propagation.splitting import SplitInput

__all__ = [
    "Combinations",
    "Mixture",
    "Propagated",
    "PropagationError",
    "Samples",
    "SplitInput",
    "monte_carlo",
    "propagate_curves",
    "unscented",
    "wgmprop",
]
