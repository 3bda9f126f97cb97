"""The fonts of reports and overlays. None comes from the system, so every machine prints the same page."""

from pathlib import Path


def text_font() -> Path:
    """DejaVu Sans, which comes with matplotlib."""
    import matplotlib

    return Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans.ttf"


def font_folders() -> list[Path]:
    """Where DejaVu Sans is, and Droid Sans Fallback, which has Chinese, Japanese and Korean."""
    return [text_font().parent, Path(__file__).parent]
