"""Rounding for display."""


def round_to_uncertainty(value: float | None, u: float | None) -> tuple[str, str]:
    """The value and its uncertainty as text: two significant digits of `u`, and the value to the same place.

    Without an uncertainty the value keeps three significant digits.

    >>> round_to_uncertainty(187.349, 2.449)
    ('187.3', '2.4')
    """
    if value is None:
        return "", ""
    # Formatting finds the exponent after rounding, so that 0.0996 becomes 0.10 and not 0.100.
    places = 1 - int(f"{u:.1e}".split("e")[1]) if u else 2 - int(f"{value:.2e}".split("e")[1])

    def text(number: float) -> str:
        return f"{round(number, places):z.{max(places, 0)}f}"

    return text(value), text(u) if u else ""
