"""Has pip build gennc with configure and make, and put the products in the wheel."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.builders.sdist import SdistBuilder


def copy_sources(checkout: str, tree: Path) -> None:
    """Takes what git does not ignore, so that no earlier build is used or disturbed."""
    for file in SdistBuilder(checkout).recurse_included_files():
        copy = tree / file.relative_path
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file.path, copy)


def make_package(tree: Path) -> Path:
    for command in (
        ["autoreconf", "--install"],
        ["./configure", "--enable-python", "--disable-tests", f"PYTHON={sys.executable}"],
        ["make", f"--jobs={len(os.sched_getaffinity(0))}"],
    ):
        if "/" not in command[0] and not shutil.which(command[0]):
            sys.exit(f"{command[0]} is missing; README.md lists what building gennc needs")
        subprocess.run(command, cwd=tree, env={"CFLAGS": "-O2", **os.environ}, check=True)
    package = tree / "site-packages/gennc"
    (package / ".dirstamp").unlink()  # automake's
    return package


class AutotoolsBuild(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            sys.exit("To work on gennc, build it with make and set PYTHONPATH=build/site-packages.")
        self.tree = tempfile.TemporaryDirectory()
        copy_sources(self.root, Path(self.tree.name))
        package = make_package(Path(self.tree.name))
        build_data.update(
            tag=f"cp311-abi3-{sysconfig.get_platform().replace('-', '_')}",
            pure_python=False,
            force_include={str(package): "gennc"},
            # A second copy, so that the command starts without Python.
            shared_scripts={str(package / "gennc"): "gennc"},
        )

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.tree.cleanup()
