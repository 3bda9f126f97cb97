"""Measure TiO2 particle sizes in SEM images, with their uncertainty."""

__version__ = "0.1.0"
