"""The report's sentences and numbers in one language. The sentences are in en.toml and fr.toml."""

import re
import tomllib
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, Literal

from nanometrologia.metrology import (
    LABELS,
    MESSAGES,
    RULE_LABELS,
    STATUS_LABELS,
    UNLIKENESS_LABELS,
    Message,
    Sentences,
    round_to_uncertainty,
)

Language = Literal["en", "fr"]

UNKNOWN = "–"

_CODED_PARAMS = {"terms": "terms", "statistic": "statistics", "measurand": "measurands"}
"""The parameters of messages that are lists of codes, and the section that has their words."""
_NUMBER = re.compile(r"[\d. ×]+")


@cache
def vocabulary(language: Language) -> dict[str, dict[str, Any]]:
    sections = tomllib.loads((Path(__file__).parent / f"{language}.toml").read_text("utf-8"))
    if language == "en":  # metrology has these already
        sections |= {
            "measurands": LABELS,
            "statuses": STATUS_LABELS,
            "counting_rules": RULE_LABELS,
            "unlikeness": UNLIKENESS_LABELS,
            "messages": MESSAGES,
        }
    return sections


class Words(Sentences):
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
        params = dict(message.params)
        for name, section in _CODED_PARAMS.items():
            if name in params:
                text = ", ".join(self(f"{section}.{code}") for code in str(params[name]).split(", "))
                params[name] = text.lower() if section == "terms" else text
        if "allowed" in params:
            params["allowed"] = self.digits(str(params["allowed"]).replace(", ", "\N{NO-BREAK SPACE}; "))
        return self(f"messages.{message.code}", **params)

    def phrase(self, english: str) -> str:
        """Words that came with an image, such as where its scale is from. Those with no translation stay English."""
        for template, translation in self._sections.get("phrases", {}).items():
            if found := re.fullmatch("(.+?)".join(map(re.escape, template.split("{}"))), english):
                parts = (self.digits(part) if _NUMBER.fullmatch(part) else part for part in found.groups())
                return translation.format(*parts)
        return english

    def format_field(self, value: object, format_spec: str) -> str:
        text = super().format_field(value, format_spec)
        return self.digits(text) if isinstance(value, float) else text

    def digits(self, number: str) -> str:
        return number.replace(".", self._sections["format"]["decimal_mark"]) or UNKNOWN

    def number(self, value: float | None, format_spec: str) -> str:
        return UNKNOWN if value is None else self.format_field(float(value), format_spec)

    def rounded(self, value: float | None, u: float | None) -> str:
        """The value, to the place of the second digit of its uncertainty."""
        return self.digits(round_to_uncertainty(value, u)[0])

    def time(self, moment: datetime) -> str:
        return moment.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")
