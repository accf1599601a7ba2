"""The other simulators. Each is a module that performs one Job, in a Python that has it."""

import json
import subprocess
from collections.abc import Callable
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
    workloads: frozenset[str]
    thread_counts: Callable[[int], set[int]]  # those worth trying, given the most allowed

    def is_in(self, python: str) -> bool:
        probe = f"import importlib.util as u, sys; sys.exit(not u.find_spec({self.package!r}))"
        return (
            subprocess.run([python, "-c", probe], capture_output=True, check=False).returncode == 0
        )

    def measure(self, python: str, workload: Workload, threads: int, folder: Path) -> Measurement:
        job = json.dumps(asdict(Job(workload.model.stem, workload.defines, threads)))
        cwd = folder / self.name / f"{workload.name}-{threads}"
        return Measurement.received(run_module(python, f"peers.{self.name}", job, cwd))


STANDARD, VARIED = ({w.name for w in SUITES[suite]} for suite in ("standard", "varied"))
# On the CPU, GeNN has no procedural connectivity.
STORED = {w.name for w in SUITES["matrices"] if not w.defines["KIND"].startswith("PROCEDURAL")}
SPIKING = frozenset(STANDARD - {"softmax"})
PEERS = {
    peer.name: peer
    for peer in (
        Peer("genn", "GeNN", "pygenn", frozenset(STANDARD | VARIED | STORED), lambda _: {1}),
        Peer("brian", "Brian 2", "brian2", SPIKING, lambda most: {1, max(1, most // 2), most}),
        Peer("nest", "NEST", "nest", SPIKING, lambda most: {most}),
    )
}
