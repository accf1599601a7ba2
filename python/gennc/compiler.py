"""Turns a model into a shared library, by way of the gennc command and its cache."""

import json
import math
import os
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .errors import ArgumentError, CompileError

StrPath = str | os.PathLike[str]
Define = ArrayLike | os.PathLike[str]

_COMMAND = Path(__file__).with_name("gennc")
_EXIT_USAGE = 2


@dataclass(frozen=True)
class Build:
    """A model's library, and what NAME.json says of the model, and the compiler's warnings."""

    library: Path
    manifest: dict[str, Any]
    warnings: str = ""


def _as_gdl(value: object) -> str:
    match value:
        case np.ndarray() | np.generic():
            return _as_gdl(value.tolist())
        case list() | tuple() | range():
            return f"[{', '.join(map(_as_gdl, value))}]"
        case bool():
            return "true" if value else "false"
        case float() if not math.isfinite(value):
            return str(value).upper().replace("INF", "INFINITY")
        case _:
            return str(value)


def _define(name: str, value: Define) -> str:
    if "=" in name:
        raise ArgumentError(f"`{name}` is not a name that a model can define")
    return f"-D{name}={_as_gdl(value)}"


def build(
    path: StrPath,
    backend: str = "c",
    defines: Mapping[str, Define] | None = None,
    import_paths: Iterable[StrPath] = (),
    strategies: Mapping[str, str] | None = None,
) -> Build:
    """Compiles and builds the model, unless the cache has it already."""
    options = [f"--backend={backend}"]
    options += [_define(name, value) for name, value in (defines or {}).items()]
    options += [word for folder in import_paths for word in ("-I", os.fspath(folder))]
    options += [f"--strategy={decision}={name}" for decision, name in (strategies or {}).items()]
    result = subprocess.run(
        [_COMMAND, "build", *options, "--", path],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    diagnostics = result.stderr.decode(errors="replace").rstrip()
    if result.returncode == _EXIT_USAGE:
        raise ArgumentError(diagnostics)
    if result.returncode != 0:
        raise CompileError(diagnostics or f"gennc ended with status {result.returncode}")
    library = Path(os.fsdecode(result.stdout).removesuffix("\n")).absolute()
    manifest = library.with_name(library.stem.removeprefix("lib") + ".json")
    return Build(library, json.loads(manifest.read_bytes()), diagnostics)
