"""Runs gennc and other commands as a user would, and reads what they print and save."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

TESTS = Path(__file__).resolve().parent
ROOT = TESTS.parent

# Tells a sanitizer's report from an error in the model, which also exits with 1 by default.
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "exitcode=99:allocator_may_return_null=1",
    "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1",
}
# Open MPI on this machine alone, with more ranks than cores, as whichever user runs the tests.
MPI_OPTIONS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_orte_execute_quiet": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}
# Open MPI leaves memory behind, in plugins that it has unloaded.
LEAKY = {"ASAN_OPTIONS": SANITIZER_OPTIONS["ASAN_OPTIONS"] + ":detect_leaks=0"}
CUDA = ("--backend", "cuda")
needs_avx2 = pytest.mark.skipif(
    "avx2" not in Path("/proc/cpuinfo").read_text().split(), reason="this processor lacks AVX2"
)


@dataclass
class Run:
    """What a model printed, and its result files by name."""

    stdout: str
    saved: dict

    def __getitem__(self, name):
        return self.saved[name]


class Workspace:
    """An empty folder to work in. Calling it runs gennc there."""

    def __init__(self, program, folder, environment):
        self.program = program
        self.folder = folder
        self.environment = environment

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def execute(self, *command, status=0, env=None, cwd=None):
        """Runs a command, which must exit with `status`."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS"))}
        result = subprocess.run(
            [str(word) for word in command],
            cwd=cwd or self.folder,
            env=inherited | SANITIZER_OPTIONS | MPI_OPTIONS | self.environment | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        assert result.returncode == status, (
            f"{result.args} exited with {result.returncode}, not {status}:\n"
            f"{result.stdout[-4000:]}{result.stderr[-4000:]}"
        )
        return result

    def __call__(self, *arguments, ranks=None, **how):
        if ranks:
            return self.mpirun(ranks, self.program, *arguments, "--mpi", **how)
        if "--mpi" in arguments:
            how["env"] = LEAKY | (how.get("env") or {})
        return self.execute(self.program, *arguments, **how)

    def mpirun(self, ranks, *command, env=None, **how):
        return self.execute("mpirun", "-n", ranks, *command, env=LEAKY | (env or {}), **how)

    def run(self, source, *options, env=None, ranks=None):
        """Runs GDL text, or the model at a path."""
        model = source if isinstance(source, Path) else self.write("model.gdl", source).name
        options = ("--quiet", "--warnings=hide", "--results=out", "--overwrite", *options)
        result = self("run", model, *options, env=env, ranks=ranks)
        assert result.stderr == ""
        files = sorted((self.folder / "out").glob("*.npy"))
        return Run(result.stdout, {file.stem: np.load(file) for file in files})

    def strategies(self, source, *options):
        """Every DECISION=NAME that `gennc explain` shows."""
        text = self("explain", self.write("model.gdl", source).name, *options).stdout
        return set(re.findall(r"^ +(\w+=\w+):", text, re.MULTILINE))


def parse_values(text):
    """The nested lists of a printed variable."""
    text = re.sub(r"-?\bnan\b", "NaN", re.sub(r"\binf\b", "Infinity", text))
    return json.loads(text)


def gdl_list(values):
    return json.dumps(np.asarray(values).tolist())


def saves(*names):
    return "".join(f"save({name}); " for name in names)


def assert_same_results(run, reference):
    """The two runs saved the same files, bit for bit."""
    assert reference.saved
    assert run.saved.keys() == reference.saved.keys()
    for name, expected in reference.saved.items():
        np.testing.assert_array_equal(run[name], expected, err_msg=name)
        assert run[name].tobytes() == expected.tobytes(), name
