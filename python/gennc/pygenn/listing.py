"""GDL text under construction: names, literals, and lines that know their origin in Python."""

import math
import re
import textwrap
from collections.abc import Iterable

from .diagnostics import Origin
from .snippets import Number
from .types import DTYPES, PRECISIONS

_WIDTH = 100
_C_KEYWORDS = """auto break case const continue default do else enum extern for goto if inline
    register restrict return sizeof static struct switch typedef union void volatile while
    _Bool _Complex _Imaginary"""
_RESERVED = {*_C_KEYWORDS.split(), *DTYPES, *PRECISIONS, "true", "false", "for_each_synapse"}


class Namespace:
    """Gives out distinct identifiers, each as close as may be to the name that was asked for."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {*_RESERVED, *taken}

    def claim(self, name: str) -> str:
        stem = re.sub(r"\W", "_", name, flags=re.ASCII)
        identifier = stem = stem if re.match(r"\D", stem) else f"_{stem}"
        count = 1
        while identifier in self._taken:
            count += 1
            identifier = f"{stem}_{count}"
        self._taken.add(identifier)
        return identifier


def literal(value: Number) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if math.isfinite(value):
        return repr(value)
    return "(INFINITY - INFINITY)" if math.isnan(value) else repr(value).replace("inf", "INFINITY")


class Listing:
    def __init__(self) -> None:
        self._lines: list[tuple[str, Origin | None]] = []

    def add(self, line: str = "", origin: Origin | None = None) -> None:
        self._lines.append((line.rstrip(), origin))

    def add_call(self, head: str, arguments: list[str], tail: str, origin: Origin) -> None:
        """On one line if it fits, and otherwise with a line for each argument."""
        line = f"{head}({', '.join(arguments)}){tail}"
        if len(line) <= _WIDTH or not arguments:
            self.add(line, origin)
            return
        indent = head.removesuffix(head.lstrip())
        self.add(f"{head}(", origin)
        for argument in arguments:
            self.add(f"{indent}    {argument},", origin)
        self.add(f"{indent}){tail}", origin)

    def add_code(self, head: str, code: str, tail: str, origins: list[Origin]) -> None:
        """A code string in a definition, with the origin of each of its lines."""
        lines = list(zip(textwrap.dedent(code).split("\n"), origins, strict=True))
        filled = [index for index, (line, _) in enumerate(lines) if line.strip()]
        lines = lines[filled[0] : filled[-1] + 1]
        first, origin = lines[0]
        if len(lines) == 1 and "//" not in first:
            self.add(f"    {head} {first.strip()}{tail}", origin)
            return
        self.add(f"    {head}", origin)
        for line, origin in lines:
            self.add(f"        {line}", origin)
        self.add(f"    {tail.strip()}", origin)

    def extend(self, other: "Listing") -> None:
        self._lines += other._lines

    def add_paragraph(self, other: "Listing") -> None:
        if other._lines:
            self.add()
            self.extend(other)

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line, _ in self._lines)

    @property
    def origins(self) -> dict[int, Origin]:
        """By line number."""
        return {n: origin for n, (_, origin) in enumerate(self._lines, 1) if origin}
