"""Starts the processes that do the measuring."""

import os
import shlex
import subprocess
from collections.abc import Iterable
from pathlib import Path

from .workloads import FOLDER

Output = subprocess.CompletedProcess[str]


class RunError(Exception):
    pass


def run(*command: str | Path, cwd: Path, **variables: str) -> Output:
    cwd.mkdir(parents=True, exist_ok=True)
    result = subprocess.run(
        command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        words = shlex.join(map(str, command))
        raise RunError(f"{words} ended with status {result.returncode}:\n{result.stderr}")
    return result


def run_module(
    python: str, module: str, argument: str, cwd: Path, packages: Iterable[Path] = ()
) -> str:
    """Runs one of this package's modules in any Python, and returns its output."""
    inherited = map(Path, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    path = os.pathsep.join(str(folder.absolute()) for folder in (FOLDER, *packages, *inherited))
    return run(python, "-B", "-m", f"bench.{module}", argument, cwd=cwd, PYTHONPATH=path).stdout
