"""Traces what the compiler and the runtime say about generated GDL back to the Python program."""

import inspect
import linecache
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ..errors import Error

READ_IN_PYTHON = "// may feed a derived parameter"


class UsageError(Error, RuntimeError):
    """The program has misused PyGeNN's API, or asked for something that gennc lacks."""


@dataclass(frozen=True)
class Origin:
    """Where the program made something."""

    what: str
    file: str
    line: int
    code: str = ""  # the line of a code string, if it is one

    @classmethod
    def of_caller(cls, what: str) -> Self:
        frame = inspect.currentframe()
        assert frame
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            frame = frame.f_back
        return cls(what, frame.f_code.co_filename, frame.f_lineno)

    def in_code(self, argument: str, number: int, code: str) -> Self:
        what = f"line {number} of `{argument}` of {self.what}"
        return replace(self, what=what, code=code.strip())

    def __str__(self) -> str:
        """The file and line. A code string is sought in the call, and then before it."""
        lines = linecache.getlines(self.file) if self.code else []
        order = [*range(self.line - 1, len(lines)), *reversed(range(len(lines))[: self.line])]
        line = next((index + 1 for index in order if self.code in lines[index]), self.line)
        return f"{self.file}:{line}"


def without_false_alarms(warnings: str) -> str:
    """The compiler takes a parameter for unused if only a Python function reads it."""
    each = re.split(r"^(?=.*:\d+:\d+: warning: )", warnings, flags=re.MULTILINE)
    return "".join(warning for warning in each if READ_IN_PYTHON not in warning).rstrip()


def retell(error: Error, path: Path, origins: Mapping[int, Origin]) -> Error:
    """The same error, with each place in the GDL file at `path` traced to its origin."""

    def trace(found: re.Match[str]) -> str:
        origin = origins.get(int(found["line"]))
        if origin is None:
            return found[0]
        return f"{origin}: in {origin.what}:\n{found[0]}"

    place = rf"^{re.escape(str(path))}:(?P<line>\d+):\d+: "
    return type(error)(re.sub(place, trace, str(error), flags=re.MULTILINE))
