"""Turns a model into a shared library, by way of the gennc command and its cache."""

import json
import os
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .errors import ArgumentError, CompileError

StrPath = str | os.PathLike[str]
Define = str | bool | int | float | np.generic | os.PathLike[str]

_COMMAND = Path(__file__).with_name("gennc")
_EXIT_USAGE = 2


@dataclass(frozen=True)
class Build:
    """A model's library, and what NAME.json says of the model."""

    library: Path
    manifest: dict[str, Any]


def _define(name: str, value: Define) -> str:
    if "=" in name:
        raise ArgumentError(f"`{name}` is not a name that a model can define")
    if isinstance(value, bool | np.bool_):
        value = "true" if value else "false"
    return f"-D{name}={value}"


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
    library = Path(os.fsdecode(result.stdout).removesuffix("\n"))
    manifest = library.with_name(library.stem.removeprefix("lib") + ".json")
    return Build(library, json.loads(manifest.read_bytes()))
