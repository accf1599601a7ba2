"""The workloads, in three suites: each is a GDL file and values for its constants."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

FOLDER = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Workload:
    name: str
    model: Path
    defines: dict[str, Any]
    printed: list[str] = field(default_factory=list)  # the variables that the run block prints
    tolerance: float | None = 0.1  # of the summary against a peer's, if they are meant to agree

    def lengthened(self, factor: float) -> Self:
        length = "REPEATS" if "REPEATS" in self.defines else "DURATION"
        value = max(1, round(self.defines[length] * factor))
        return replace(self, defines=self.defines | {length: value})


def workload(path: str, duration: int, **settings: Any) -> Workload:
    model = FOLDER / f"{path}.gdl"
    return Workload(model.stem, model, {"DURATION": duration}, **settings)


def matrices() -> list[Workload]:
    convolutions = ("TOEPLITZ", "PROCEDURAL_KERNELG")
    kinds = ("DENSE", "DENSE_PROCEDURALG", "SPARSE", "BITMASK", "STDP", "PROCEDURAL", *convolutions)
    return [
        Workload(
            f"{kind.lower()}_{size}",
            FOLDER / "matrices.gdl",
            {"KIND": kind, "SIDE": side, "CHANNELS": channels, "DURATION": duration},
        )
        for kind in kinds
        for size, side, channels, duration in (
            ("small", 16, 4, 20000),
            ("large", 64, 32, 200) if kind in convolutions else ("large", 32, 16, 200),
        )
    ]


SUITES = {
    "standard": [
        workload("../microcircuit", 1000),
        workload("coba", 10000, tolerance=0.2),
        workload("brunel", 1000),
        Workload("brunel_plastic", FOLDER / "brunel.gdl", {"DURATION": 1000, "PLASTIC": True}),
        workload("izhikevich", 2000),
        # GeNN's TraubMiles loses digits where gennc's takes a series.
        workload("traub_miles", 100, tolerance=None),
        Workload("softmax", FOLDER / "softmax.gdl", {"REPEATS": 500}, ["Second.total"]),
    ],
    "varied": [
        workload("varied/hundred", 20000),
        workload("varied/million", 200),
        workload("varied/rate_layers", 1500, printed=["Layer_3.r"]),
        workload("varied/convolutions", 1000, tolerance=0.15),
        workload("varied/batch", 4000),
        workload("varied/doubles", 500),
        workload("varied/branchy", 1000),
        workload("varied/no_delays", 4000),
        workload("varied/silent", 2000, tolerance=0.25),
        workload("varied/volleys", 2000),
    ],
    "matrices": matrices(),
}
# What each name on the command line stands for.
SELECTIONS = SUITES | {w.name: [w] for suite in SUITES.values() for w in suite}
