"""What the harness asks of a simulator's process, and what comes back, as JSON."""

import json
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self


@dataclass(frozen=True)
class Job:
    """One run of a peer, which builds in its working folder."""

    network: str  # the name of the GDL file that it is to match
    defines: dict[str, Any]
    threads: int

    @property
    def duration(self) -> float:
        return float(self.defines["DURATION"])

    @classmethod
    def from_command_line(cls) -> Self:
        return cls(**json.loads(sys.argv[1]))


@dataclass
class Measurement:
    seconds: dict[str, float] = field(default_factory=dict)  # to compile, construct and simulate
    peak_mib: float = 0.0
    # Each recorded population's rate in Hz, and the mean of each printed variable.
    summary: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def timing(self, phase: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[phase] = time.perf_counter() - start

    def note_peak_memory(self) -> None:
        # getrusage would count the parent's memory from before the exec.
        status = Path("/proc/self/status").read_text()
        self.peak_mib = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024

    def send(self) -> None:
        print(json.dumps(asdict(self)))

    @classmethod
    def received(cls, output: str) -> Self:
        return cls(**json.loads(output.splitlines()[-1]))


def rate(spikes: int, neurons: int, duration: float) -> float:
    """In Hz, for a duration in ms."""
    return 1000 * spikes / neurons / duration
