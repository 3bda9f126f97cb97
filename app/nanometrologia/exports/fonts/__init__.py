"""The fonts of reports and overlays. None comes from the system, so every machine prints the same page.

DejaVu has Latin, Greek, Cyrillic, Arabic and Hebrew; Droid Sans Fallback has Chinese, Japanese and Korean.
"""

from pathlib import Path

FONT_FOLDER = Path(__file__).parent
TEXT_FONT = FONT_FOLDER / "DejaVuSans.ttf"
