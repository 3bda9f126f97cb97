"""People's text, as both databases can keep it."""

from typing import Annotated

from pydantic import StringConstraints

_NO_NUL = r"^[^\x00]*$"

Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200, pattern=_NO_NUL)]
Name = Annotated[Line, StringConstraints(min_length=1)]
Text = Annotated[str, StringConstraints(max_length=10_000, pattern=_NO_NUL)]
LongLine = Annotated[str, StringConstraints(max_length=1000, pattern=_NO_NUL)]
