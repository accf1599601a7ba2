"""How time per event and bytes per synapse change when a workload has more neurons.

Each neuron keeps its number of synapses, and so its rate. An event is a spike's arrival at a
synapse, taking every neuron to have the mean number. Without synapses, the figures are per neuron.
"""

import os
from typing import NamedTuple

from .peers import potjans_diesmann as circuit
from .protocol import Measurement
from .report import Table, figure
from .workloads import Workload

TABLE = Table(
    ["Workload", "Neurons"],
    ["Simulate, s", "ns an event", "Growth", "Peak MiB", "Bytes a synapse", "Growth"],
)
USABLE_MEMORY = 0.7


class Size(NamedTuple):
    populations: tuple[int, ...]
    fan_out: float


SIZES = {
    "microcircuit": Size(
        circuit.SIZES, sum(p.synapses for p in circuit.projections()) / sum(circuit.SIZES)
    ),
    "coba": Size((3200, 800), 80),
    "brunel": Size((8000, 2000), 1000),
    "izhikevich": Size((80_000, 20_000), 1000),
    "traub_miles": Size((4096,), 0),
    "softmax": Size((1_000_000,), 0),
}


def affordable(factor: int, peak_mib: float) -> int:
    memory_mib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**20
    return max(1, min(factor, int(USABLE_MEMORY * memory_mib / peak_mib)))


def grown(workload: Workload, factor: int) -> Workload:
    sizes = [factor * size for size in SIZES[workload.model.stem].populations]
    if workload.name != "microcircuit":
        return workload.defining({"N": sum(sizes)})
    probabilities = [[1 - (1 - p) ** (1 / factor) for p in row] for row in circuit.PROBABILITIES]
    return workload.defining({"SIZE": sizes, "PROBABILITY": probabilities})


def unit_costs(workload: Workload, factor: int, run: Measurement) -> tuple[float, float]:
    """Nanoseconds an event, and bytes a synapse."""
    populations, fan_out = SIZES[workload.model.stem]
    elements = factor * sum(populations) * (fan_out or 1)
    events = elements
    if fan_out:
        hertz = sum(n * r for n, r in zip(populations, run.summary.values(), strict=True))
        events = factor * hertz * workload.defines["DURATION"] / 1000 * fan_out
    return 1e9 * run.seconds["simulate"] / events, run.peak_mib * 2**20 / elements


def row(workload: Workload, factor: int, run: Measurement, usual: Measurement) -> str:
    time, space = unit_costs(workload, factor, run)
    usual_time, usual_space = unit_costs(workload, 1, usual)
    figures = [run.seconds["simulate"], time, time / usual_time]
    figures += [run.peak_mib, space, space / usual_space]
    neurons = factor * sum(SIZES[workload.model.stem].populations)
    return TABLE.row([workload.name, f"{neurons:,} ({factor}x)"], [*map(figure, figures)])
