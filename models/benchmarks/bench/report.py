"""Medians of repeated runs, their agreement, and the table that compares them."""

import math
import statistics
from collections.abc import Iterator
from typing import NamedTuple

from .protocol import Measurement
from .workloads import Workload

PHASES = ("compile", "construct", "simulate")
Runs = dict[str, Measurement]  # by the simulator's title


class Table(NamedTuple):
    """Markdown that lines up on a terminal too, a row at a time."""

    labels: list[str]
    figures: list[str]

    def row(self, labels: list[str], figures: list[str]) -> str:
        cells = [label.ljust(23) for label in labels]
        cells += [x.rjust(len(title)) for x, title in zip(figures, self.figures, strict=True)]
        return f"| {' | '.join(cells)} |"

    def heading(self) -> str:
        return f"{self.row(*self)}\n{'|---' * len(self.labels + self.figures)}|"


COSTS = [*(f"{phase.title()}, s" for phase in PHASES), "Peak MiB"]
TABLE = Table(
    ["Workload", "Simulator"],
    [*(title for cost in COSTS for title in (cost, "Ratio")), "Rates in Hz, or means"],
)


def median(runs: list[Measurement]) -> Measurement:
    phases = runs[0].seconds
    seconds = {phase: statistics.median(run.seconds[phase] for run in runs) for phase in phases}
    return Measurement(seconds, statistics.median(run.peak_mib for run in runs), runs[0].summary)


def costs(measurement: Measurement) -> list[float]:
    """The values of COSTS, with 0 for what was not measured."""
    return [*(measurement.seconds.get(phase, 0) for phase in PHASES), measurement.peak_mib]


def figure(value: float) -> str:
    return "" if not value else f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def rows(name: str, ours: Runs, peers: Runs) -> Iterator[str]:
    """Each of gennc's ratios is the least cost among the peers over its own."""
    least = [
        min(filter(None, (costs(peer)[i] for peer in peers.values())), default=0)
        for i in range(len(COSTS))
    ]
    for title, measurement in (ours | peers).items():
        cells = []
        for cost, best in zip(costs(measurement), least, strict=True):
            cells += [figure(cost), figure(best / cost) if cost and title in ours else ""]
        summary = " ".join(figure(value) or "0" for value in measurement.summary.values())
        yield TABLE.row([name, title], [*cells, summary])


def disagreements(workload: Workload, ours: Runs, peers: Runs) -> Iterator[str]:
    """gennc's routes must agree to the digits printed, and peers within the tolerance."""
    first, reference = next(iter(ours.items()))
    for title, measurement in (ours | peers).items():
        tolerance = 1e-6 if title in ours else workload.tolerance
        for name, expected in reference.summary.items():
            value = measurement.summary[name]
            if tolerance and not math.isclose(value, expected, rel_tol=tolerance):
                values = f"{expected:.7g} in {first} and {value:.7g} in {title}"
                yield f"{workload.name}: {name} is {values}"
