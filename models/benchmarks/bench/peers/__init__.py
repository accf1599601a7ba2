"""The other simulators. Each is a module that performs one Job, in a Python that has it."""

import json
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path

from ..processes import run_module
from ..protocol import Job, Measurement
from ..workloads import SUITES, Workload


@dataclass(frozen=True)
class Peer:
    name: str
    title: str
    package: str
    threaded: bool
    workloads: tuple[str, ...]

    def is_in(self, python: str) -> bool:
        probe = f"import importlib.util as u, sys; sys.exit(not u.find_spec({self.package!r}))"
        return subprocess.run([python, "-c", probe], check=False).returncode == 0

    def measure(self, python: str, workload: Workload, threads: int, folder: Path) -> Measurement:
        job = json.dumps(asdict(Job(workload.model.stem, workload.defines, threads)))
        cwd = folder / self.name / f"{workload.name}-{threads}"
        return Measurement.received(run_module(python, f"peers.{self.name}", job, cwd))


ALL = tuple(workload.name for workload in SUITES["standard"] + SUITES["varied"])
PEERS = {peer.name: peer for peer in [Peer("genn", "GeNN", "pygenn", False, ALL)]}
