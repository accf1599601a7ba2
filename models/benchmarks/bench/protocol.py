"""What the harness asks of a simulator's process, and what comes back, as JSON."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

Network = TypeVar("Network")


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

    def choose(self, *builders: Callable[[Self], Network]) -> Network:
        """Calls the function that is named after the network."""
        return next(build for build in builders if build.__name__ == self.network)(self)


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

    def send(self) -> None:
        print(json.dumps(asdict(self)))

    @classmethod
    def received(cls, output: str) -> Self:
        return cls(**json.loads(output.splitlines()[-1]))


def peak_mib(status: Path = Path("/proc/self/status")) -> float:
    # getrusage would count the parent's memory from before the exec.
    return int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]) / 1024


def rate(spikes: int, neurons: int, duration: float) -> float:
    """In Hz, for a duration in ms."""
    return 1000 * spikes / neurons / duration
