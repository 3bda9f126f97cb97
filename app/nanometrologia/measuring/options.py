"""Checks the arguments of `measure`, and reads a method file."""

import json
import os
import tomllib
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from nanometrologia.measuring.errors import InvalidOption
from nanometrologia.metrology import Limit, Method

AnyPath = str | os.PathLike[str]

_MAX_METHOD_BYTES = 1_000_000


def check_choice(option: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise InvalidOption(f"{option} is {value!r}. Choose one of {', '.join(map(repr, choices))}.")


def read_method(path: Path) -> Method:
    form = "JSON" if path.suffix.lower() == ".json" else "TOML"
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(_MAX_METHOD_BYTES + 1)
        if len(data) > _MAX_METHOD_BYTES:
            raise InvalidOption(f"{path} is over 1 MB, so it is not a method file.")
        text = data.decode("utf-8-sig")
        if not text.strip():
            raise InvalidOption(f"The method in {path} is empty. Leave it out to use the default method.")
        settings = json.loads(text, object_pairs_hook=_without_repeats) if form == "JSON" else tomllib.loads(text)
        return Method.model_validate(settings)
    except ValidationError as error:
        raise InvalidOption(
            "\n  ".join([f"The method in {path} is not valid.", *map(_fault, error.errors())])
        ) from None
    except OSError as error:
        raise InvalidOption(f"The method in {path} cannot be opened: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidOption(f"The method in {path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise InvalidOption(
            f"The method in {path} is not valid {form}: {error}. "
            "Write numbers with a decimal point, and text in quotes."
        ) from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """JSON would keep the last of two values in silence."""
    settings: dict[str, object] = {}
    for name, value in pairs:
        if name in settings:
            raise ValueError(f"{name} is given twice")
        settings[name] = value
    return settings


def _fault(fault: ErrorDetails) -> str:
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] != "extra_forbidden":
        cause = fault["msg"].removeprefix("Value error, ")
        is_value = place and not isinstance(fault["input"], dict)
        return f"{place} = {fault['input']!r}: {cause}." if is_value else cause
    name = str(fault["loc"][-1])
    if place != name and name in Method.model_fields:
        return f"{name} is not part of the limit. In TOML, put it above [limit]."
    known = list(Method.model_fields if place == name else Limit.model_fields)
    return f"{place} is not a setting. Use {' or '.join(get_close_matches(name.lower(), known, 1) or known)}."
