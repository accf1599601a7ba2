"""The workloads, in three suites: each is a GDL file and values for its constants."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

FOLDER = Path(__file__).resolve().parents[1]
Defines = dict[str, Any]


@dataclass(frozen=True)
class Workload:
    name: str
    file: str  # from FOLDER, without its suffix
    defines: Defines  # with DURATION in ms, or the REPEATS of its one update group
    printed: tuple[str, ...] = ()  # the variables that the run block prints
    tolerance: float | None = 0.1  # between its summary and a peer's, if they are meant to agree

    @property
    def model(self) -> Path:
        return FOLDER / f"{self.file}.gdl"

    def defining(self, defines: Defines) -> Self:
        return replace(self, defines=self.defines | defines)

    def lengthened(self, factor: float) -> Self:
        length = "REPEATS" if "REPEATS" in self.defines else "DURATION"
        return self.defining({length: max(1, round(self.defines[length] * factor))})


def varied(
    name: str, duration: int, printed: tuple[str, ...] = (), tolerance: float = 0.1
) -> Workload:
    return Workload(name, f"varied/{name}", {"DURATION": duration}, printed, tolerance)


def matrices() -> list[Workload]:
    convolutions = ("TOEPLITZ", "PROCEDURAL_KERNELG")
    kinds = ("DENSE", "DENSE_PROCEDURALG", "SPARSE", "BITMASK", "STDP", "PROCEDURAL", *convolutions)
    return [
        Workload(
            f"{kind.lower()}_{size}",
            "matrices",
            {"KIND": kind, "SIDE": side, "CHANNELS": channels, "DURATION": duration},
            tolerance=0.25 if kind in convolutions else 0.1,  # a kernel has few random weights
        )
        for kind in kinds
        for size, side, channels, duration in (
            ("small", 16, 4, 20000),
            ("large", 64, 32, 200) if kind in convolutions else ("large", 32, 16, 200),
        )
    ]


# A wider tolerance goes with a rate that differs more from seed to seed.
SUITES = {
    "standard": [
        Workload("microcircuit", "../microcircuit", {"DURATION": 1000}, tolerance=0.15),
        Workload("coba", "coba", {"DURATION": 10000}, tolerance=0.2),
        Workload("brunel", "brunel", {"DURATION": 1000}),
        # NEST depresses a weight before it sends it, which lowers the rate by an eighth.
        Workload("brunel_plastic", "brunel", {"DURATION": 1000, "PLASTIC": True}, tolerance=0.2),
        Workload("izhikevich", "izhikevich", {"DURATION": 2000}),
        # GeNN counts a spike in every step of an action potential.
        Workload("traub_miles", "traub_miles", {"DURATION": 100}, tolerance=None),
        Workload("softmax", "softmax", {"REPEATS": 500}, printed=("Second.total",)),
    ],
    "varied": [
        varied("hundred", 20000),
        varied("million", 200),
        varied("rate_layers", 1500, printed=("Layer_3.r",)),
        varied("convolutions", 1000, tolerance=0.15),
        varied("batch", 4000),
        varied("doubles", 500),
        varied("branchy", 1000),
        varied("no_delays", 4000, tolerance=0.15),
        varied("silent", 2000, tolerance=0.25),
        varied("volleys", 2000),
    ],
    "matrices": matrices(),
}
# What each name on the command line stands for.
SELECTIONS = SUITES | {w.name: [w] for suite in SUITES.values() for w in suite}
