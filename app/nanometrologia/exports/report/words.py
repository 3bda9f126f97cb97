"""The report's sentences and numbers in one language. The sentences are in en.toml and fr.toml."""

import string
import tomllib
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, Literal

from nanometrologia.metrology import LABELS, MESSAGES, STATUS_LABELS, Message, round_to_uncertainty

Language = Literal["en", "fr"]

UNKNOWN = "–"


@cache
def vocabulary(language: Language) -> dict[str, dict[str, Any]]:
    sections = tomllib.loads((Path(__file__).parent / f"{language}.toml").read_text("utf-8"))
    if language == "en":  # metrology has these already
        sections |= {"measurands": LABELS, "statuses": STATUS_LABELS, "messages": MESSAGES}
    return sections


class Words(string.Formatter):
    def __init__(self, language: Language) -> None:
        self.language = language
        self._sections = vocabulary(language)

    def __call__(self, key: str, /, **values: object) -> str:
        """The sentence at "section.name", with its values filled in."""
        section, name = key.split(".")
        return self.format(self._sections[section][name], **values)

    def section(self, name: str) -> dict[str, Any]:
        return self._sections[name]

    def message(self, message: Message) -> str:
        if self.language == "en":
            return message.text
        params = {
            name: self._phrase(value) if isinstance(value, str) else value for name, value in message.params.items()
        }
        return self(f"messages.{message.code}", **params)

    def _phrase(self, english: str) -> str:
        """A list of the names of measurands, statistics or budget terms."""
        return english

    def format_field(self, value: object, format_spec: str) -> str:
        text = format(value, format_spec)
        return self.digits(text) if isinstance(value, float) else text

    def digits(self, number: str) -> str:
        return number.replace(".", self._sections["format"]["decimal_mark"]) or UNKNOWN

    def number(self, value: float | None, format_spec: str) -> str:
        return UNKNOWN if value is None else self.digits(format(value, format_spec))

    def rounded(self, value: float | None, u: float | None) -> str:
        """The value, to the place of the second digit of its uncertainty."""
        return self.digits(round_to_uncertainty(value, u)[0])

    def time(self, moment: datetime) -> str:
        return moment.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")
