"""Runs a workload in gennc: from the command line, or a step at a time from C or Python."""

import json
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .processes import Output, run, run_module
from .protocol import Measurement, rate
from .workloads import FOLDER, Workload

ROUTES = {"command": "gennc", "c": "gennc, C API", "python": "gennc, Python"}
FIGURES = re.compile(r"construct (\S+) s, simulate (\S+) s.*peak memory: (\S+) MiB", re.DOTALL)


@dataclass(frozen=True)
class Gennc:
    command: Path
    options: list[str]
    threads: int  # 0 leaves the choice to gennc

    def __call__(self, verb: str, workload: Workload, folder: Path, *options: str) -> Output:
        defines = [f"-D{name}={json.dumps(value)}" for name, value in workload.defines.items()]
        words = [verb, str(workload.model), *defines, *self.options, *options]
        return run(self.command, *words, cwd=folder, GENNC_CACHE=str(folder / "gennc"))


class BuiltModel:
    """A workload, compiled in `folder` unless it is there already."""

    def __init__(self, gennc: Gennc, workload: Workload, folder: Path) -> None:
        self.gennc, self.workload, self.folder = gennc, workload, folder
        self.building = Measurement()
        with self.building.timing("compile"):
            self.library = Path(gennc("build", workload, folder).stdout.removesuffix("\n"))
        name = self.library.stem.removeprefix("lib")
        self.manifest = json.loads(self.library.with_name(f"{name}.json").read_text())

    def measure(self, route: str) -> Measurement:
        runner = {"command": self.by_command, "c": self.by_c, "python": self.by_python}[route]
        with tempfile.TemporaryDirectory() as results:
            measurement, output = runner(results)
            measurement.summary = self.rates(Path(results)) | printed_means(output)
        measurement.seconds |= self.building.seconds
        return measurement

    def by_command(self, results: str) -> tuple[Measurement, str]:
        threads = [f"--threads={self.gennc.threads}"] if self.gennc.threads else []
        done = self.gennc("run", self.workload, self.folder, f"--results={results}", *threads)
        construct, simulate, peak = map(float, FIGURES.findall(done.stderr)[0])
        return Measurement({"construct": construct, "simulate": simulate}, peak), done.stdout

    def by_c(self, results: str) -> tuple[Measurement, str]:
        client, source = self.folder / "step_client", Path(__file__).with_name("step_client.c")
        headers = FOLDER.parents[1] / "runtime/include"
        run("cc", "-O2", "-I", headers, source, "-ldl", "-o", client, cwd=self.folder)
        arguments = [f"{self.manifest['name']}_model", results, str(self.gennc.threads)]
        output = run(client, self.library, *arguments, cwd=self.folder).stdout
        return Measurement.received(output), output

    def by_python(self, results: str) -> tuple[Measurement, str]:
        order = {
            "library": str(self.library),
            "manifest": self.manifest,
            "defines": self.workload.defines,
            "printed": self.workload.printed,
            "threads": self.gennc.threads,
            "results": results,
        }
        packages = [self.gennc.command.with_name("site-packages")]  # in a build tree
        output = run_module(sys.executable, "step_client", json.dumps(order), self.folder, packages)
        return Measurement.received(output), output

    def rates(self, results: Path) -> dict[str, float]:
        return {
            population["name"]: rate(
                len(np.load(results / f"{population['name']}.spikes.npy", mmap_mode="r")),
                population["size"] * self.manifest["batch_size"],
                self.workload.defines["DURATION"],
            )
            for population in self.manifest["populations"]
            if population["recorded"]
        }


def printed_means(output: str) -> dict[str, float]:
    lines = re.findall(r"^(\S+) = (.*)$", output, re.MULTILINE)
    return {name: float(np.mean(json.loads(values))) for name, values in lines}
