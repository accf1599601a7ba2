"""The standard workloads for Brian 2, as a standalone C++ program in single precision."""

import math
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

import brian2
from brian2 import NeuronGroup, Synapses, ms

from ..protocol import Job, Measurement, peak_mib, rate
from . import potjans_diesmann as circuit

# Brian's own flags are -O3 -ffast-math -march=native. Its program writes every array to disk as it
# ends, so these lines take the times and the memory before that.
PROBES = {
    "before_start": "const auto started = std::chrono::steady_clock::now();",
    "before_network_run": "const auto constructed = std::chrono::steady_clock::now();",
    "after_network_run": """
        using seconds = std::chrono::duration<double>;
        std::ofstream("times") << seconds(constructed - started).count() << " "
                               << seconds(std::chrono::steady_clock::now() - constructed).count();
        std::ofstream("status") << std::ifstream("/proc/self/status").rdbuf();""",
}


class Network:
    """All populations are parts of one group, which Brian updates in one loop."""

    def __init__(self, cells: NeuronGroup, sizes: dict[str, int]) -> None:
        self.cells, self.spikes = cells, brian2.SpikeMonitor(cells)
        self.network = brian2.Network(cells, self.spikes)
        ends = zip(sizes, sizes.values(), accumulate(sizes.values()), strict=True)
        self.ranges = {name: slice(end - size, end) for name, size, end in ends}
        self.parts = [cells[indices] for indices in self.ranges.values()]

    def connect(
        self, pre: NeuronGroup, post: NeuronGroup, p: float | str, **code: object
    ) -> Synapses:
        synapses = Synapses(pre, post, **code)
        synapses.connect(j=f"k for k in sample(N_post, p={p})")
        self.network.add(synapses)
        return synapses

    def measure(self, job: Job) -> Measurement:
        measurement, folder, device = Measurement(), Path("output"), brian2.get_device()
        for slot, code in PROBES.items():
            device.insert_code(slot, code)
        with measurement.timing("compile"):
            self.network.run(job.duration * ms, namespace={})
            device.build(str(folder), run=False)
        device.run(with_output=False)
        construct, simulate = map(float, (folder / "times").read_text().split())
        measurement.seconds |= {"construct": construct, "simulate": simulate}
        measurement.peak_mib = peak_mib(folder / "status")
        for name, indices in self.ranges.items():
            counts = self.spikes.count[indices]
            measurement.summary[name] = rate(int(counts.sum()), len(counts), job.duration)
        return measurement


def poisson_count(mean: float) -> str:
    """Code that draws `arrivals` from one uniform number, faster than Brian's own samplers."""
    chances = (math.exp(-mean) * mean**k / math.factorial(k) for k in range(round(8 + 3 * mean)))
    terms = " + ".join(f"int(u > {bound})" for bound in accumulate(chances))
    return f"u = rand()\narrivals = {terms}\n"


def coba(job: Job) -> Network:
    equations = """
    dv/dt = (-40 - v - ge * v - gi * (v + 80)) / (20 * ms) : 1 (unless refractory)
    dge/dt = -ge / (5 * ms) : 1
    dgi/dt = -gi / (10 * ms) : 1"""
    cells = NeuronGroup(
        4000, equations, "euler", threshold="v > -50", reset="v = -60", refractory=5.1 * ms
    )
    cells.v = "-60 + 10 * rand()"
    net = Network(cells, {"P_0": 3200, "P_1": 800})
    for pre, code in zip(net.parts, ("ge += 0.4", "gi += 5.1"), strict=True):
        net.connect(pre, cells, 0.02, on_pre=code, delay=0.8 * ms)
    return net


def brunel(job: Job) -> Network:
    plastic = job.defines.get("PLASTIC")
    equations, reset = "dv/dt = -v / (20 * ms) : 1 (unless refractory)", "v = 10"
    if plastic:  # a trace in each neuron is cheaper than two in each synapse
        equations, reset = f"{equations}\ndx/dt = -x / (20 * ms) : 1", f"{reset}; x += 1"
    cells = NeuronGroup(
        10_000, equations, "euler", threshold="v > 20", reset=reset, refractory=2.1 * ms
    )
    cells.v = "20 * rand()"
    cells.run_regularly(poisson_count(2.0) + "v += 0.1 * arrivals", when="before_thresholds")
    net = Network(cells, {"P_0": 8000, "P_1": 2000})
    exc, inh = net.parts
    net.connect(exc, inh if plastic else cells, 0.1, on_pre="v += 0.1", delay=0.8 * ms)
    net.connect(inh, cells, 0.1, on_pre="v -= 0.5", delay=0.8 * ms)
    if plastic:
        rule = {
            "model": "g : 1",
            "on_pre": "v += g; g = clip(g - 0.0202 * g * x_post, 0, 0.3)",
            "on_post": "g = clip(g + 0.01 * (0.3 - g) * x_pre, 0, 0.3)",
        }
        net.connect(exc, exc, 0.1, delay=0.8 * ms, **rule).g = 0.1
    return net


def izhikevich(job: Job) -> Network:
    brian2.defaultclock.dt = 1 * ms
    equations = "v : 1\nu : 1\nI : 1\n" + "".join(f"{x} : 1 (constant)\n" for x in ("a", "d", "sd"))
    cells = NeuronGroup(100_000, equations, threshold="v >= 30", reset="v = -65; u += d")
    half_step = "v += 0.5 * (0.04 * v * v + 5 * v + 140 - u + I)\n"
    cells.run_regularly(f"I += sd * randn()\n{2 * half_step}u += a * (0.2 * v - u)\nI = 0")
    cells.v, cells.u = -65, -13
    net = Network(cells, {"P_0": 80_000, "P_1": 20_000})
    for pre, values in zip(net.parts, ((0.02, 8, 5, 0.5), (0.1, 2, 2, -1)), strict=True):
        pre.a, pre.d, pre.sd, strongest = values
        synapses = net.connect(pre, cells, 0.01, model="g : 1", on_pre="I += g")
        synapses.g = f"{strongest} * rand()"
    return net


def traub_miles(job: Job) -> Network:
    brian2.defaultclock.dt = 0.1 * ms / 25
    equations = """
    dv/dt = (0.2 - 7.15 * m**3 * h * (v - 50) - 1.43 * n**4 * (v + 95) - leak) / (0.143 * ms) : 1
    leak = 0.02672 * (v + 63.563) : 1
    dm/dt = (1.28 / exprel((-52 - v) / 4) * (1 - m) - 1.4 / exprel((v + 25) / 5) * m) / ms : 1
    dh/dt = (0.128 * exp((-48 - v) / 18) * (1 - h) - 4 / (exp((-25 - v) / 5) + 1) * h) / ms : 1
    dn/dt = (0.16 / exprel((-50 - v) / 5) * (1 - n) - 0.5 * exp((-55 - v) / 40) * n) / ms : 1"""
    cells = NeuronGroup(4096, equations, "euler", threshold="v >= 0", refractory="v >= 0")
    cells.v, cells.m, cells.h, cells.n = "-70 + 15 * rand()", 0.0529324, 0.3176767, 0.5961207
    return Network(cells, {"P": 4096})


def connect_circuit(net: Network, post: int) -> None:
    """Brian compiles six files for a set of synapses, so one set has all of a target's sources."""
    incoming = [p for p in circuit.projections() if p.post == post]
    sources, target = list(net.ranges.values()), net.parts[post]

    def by_source(figure: Callable[[circuit.Projection], float]) -> str:
        return " + ".join(
            f"{figure(p)} * int(i >= {sources[p.pre].start} and i < {sources[p.pre].stop})"
            for p in incoming
        )

    chance = by_source(lambda p: p.synapses / circuit.SIZES[p.pre] / len(target))
    synapses = net.connect(net.cells, target, chance, model="g : 1", on_pre="I += g")
    synapses.g = f"{by_source(lambda p: p.weight)} + ({by_source(lambda p: p.weight_sd)}) * randn()"
    spread = f"clip(1 + 0.5 * randn(), 0, {circuit.LONGEST_DELAY})"
    synapses.delay = f"({by_source(lambda p: p.delay)}) * {spread} * ms"


def microcircuit(job: Job) -> Network:
    """Brian draws each pair once at most, so its probabilities give the same mean counts."""
    equations = """
    dv/dt = (-65 - v) / (10 * ms) + I / (0.25 * ms) : 1 (unless refractory)
    dI/dt = -I / (0.5 * ms) : 1"""
    size, refractory = sum(circuit.SIZES), 2.1 * ms
    cells = NeuronGroup(
        size, equations, "exact", threshold="v >= -50", reset="v = -65", refractory=refractory
    )
    cells.v = "-58 + 5 * randn()"
    net = Network(cells, {f"P_{i}": size for i, size in enumerate(circuit.SIZES)})
    for post, (part, hertz) in enumerate(zip(net.parts, circuit.BACKGROUND_RATES, strict=True)):
        code = poisson_count(hertz * 1e-4) + f"I += {circuit.WEIGHT} * arrivals"
        net.network.add(part.run_regularly(code))
        connect_circuit(net, post)
    return net


def main() -> None:
    job = Job.from_command_line()
    brian2.set_device("cpp_standalone", build_on_run=False)
    brian2.prefs.core.default_float_dtype = brian2.float32
    brian2.prefs.codegen.cpp.headers = ["<chrono>"]
    brian2.prefs.devices.cpp_standalone.openmp_threads = job.threads if job.threads > 1 else 0
    brian2.seed(1)
    job.choose(coba, brunel, izhikevich, traub_miles, microcircuit).measure(job).send()


if __name__ == "__main__":
    main()
