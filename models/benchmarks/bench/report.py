"""Medians of repeated runs, their agreement, and the table that compares them."""

import math
import statistics
from collections.abc import Iterator

from .protocol import Measurement
from .workloads import Workload

PHASES = ("compile", "construct", "simulate")
COLUMNS = (
    ("Workload", 24),
    ("Simulator", 18),
    *(column for phase in PHASES for column in ((f"{phase.title()}, s", 0), ("Ratio", 0))),
    ("Peak MiB", 0),
    ("Ratio", 0),
    ("Rates in Hz, or means", 0),
)


def row(cells: list[str]) -> str:
    padded = [
        cell.ljust(width) if width else cell.rjust(len(title))
        for cell, (title, width) in zip(cells, COLUMNS, strict=True)
    ]
    return f"| {' | '.join(padded)} |"


HEADING = row([title for title, _ in COLUMNS]) + "\n" + "|---" * len(COLUMNS) + "|"


def median(runs: list[Measurement]) -> Measurement:
    seconds = {
        phase: statistics.median(r.seconds[phase] for r in runs) for phase in runs[0].seconds
    }
    return Measurement(seconds, statistics.median(r.peak_mib for r in runs), runs[0].summary)


def costs(measurement: Measurement) -> list[float]:
    """Seconds in each phase, then memory; 0 for what was not measured."""
    return [*(measurement.seconds.get(phase, 0) for phase in PHASES), measurement.peak_mib]


def figure(value: float) -> str:
    return "" if not value else f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def rows(name: str, ours: dict[str, Measurement], peers: dict[str, Measurement]) -> Iterator[str]:
    """Each of gennc's ratios is the least cost among the peers over its own."""
    least = [
        min(filter(None, (costs(peer)[i] for peer in peers.values())), default=0)
        for i in range(len(PHASES) + 1)
    ]
    for title, measurement in (ours | peers).items():
        cells = [name, title]
        for cost, best in zip(costs(measurement), least, strict=True):
            cells += [figure(cost), figure(best / cost) if cost and title in ours else ""]
        yield row([*cells, " ".join(figure(x) or "0" for x in measurement.summary.values())])


def disagreements(
    workload: Workload, ours: dict[str, Measurement], peers: dict[str, Measurement]
) -> Iterator[str]:
    """gennc's routes must agree to the digits printed, and peers within the tolerance."""
    first, reference = next(iter(ours.items()))
    for title, measurement in (ours | peers).items():
        tolerance = 1e-6 if title in ours else workload.tolerance
        for name, expected in reference.summary.items():
            value = measurement.summary[name]
            if tolerance and not math.isclose(value, expected, rel_tol=tolerance):
                yield f"{workload.name}: {name} is {expected:.4g} in {first}, {value:.4g} in {title}"
