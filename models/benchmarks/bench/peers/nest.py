"""The standard workloads for NEST, from its built-in models, which work in double precision."""

import nest
from nest import NodeCollection

from ..protocol import Job, Measurement, peak_mib, rate
from . import potjans_diesmann as circuit

Populations = dict[str, NodeCollection]


def compact(synapse_model: str = "static_synapse") -> str:
    """The variant with 16-bit targets, if they reach all of a thread's neurons."""
    fits = nest.network_size / nest.local_num_threads < 65_000
    return f"{synapse_model}_hpc" if fits else synapse_model


def connect(pre: NodeCollection, post: NodeCollection, in_degree: int, **synapse: object) -> None:
    """NEST draws a fixed number of sources much faster than it tries each pair."""
    rule = {"rule": "fixed_indegree", "indegree": in_degree}
    nest.Connect(pre, post, rule, {"synapse_model": compact(), "delay": 0.8} | synapse)


def drive(cells: NodeCollection, hertz: float, weight: float) -> None:
    source = nest.Create("poisson_generator", params={"rate": hertz})
    nest.Connect(source, cells, syn_spec={"weight": weight, "delay": 0.8})


def coba(job: Job) -> Populations:
    values = {"C_m": 200.0, "g_L": 10.0, "E_L": -60.0, "I_e": 200.0, "V_th": -50.0, "t_ref": 5.0}
    values |= {"V_reset": -60.0, "E_ex": 0.0, "E_in": -80.0, "tau_syn_ex": 5.0, "tau_syn_in": 10.0}
    cells = nest.Create("iaf_cond_exp", 4000, values | {"V_m": nest.random.uniform(-60.0, -50.0)})
    exc, inh = cells[:3200], cells[3200:]
    # The rate depends on the spread of the in-degrees here, so each pair is tried.
    for pre, weight in ((exc, 4.0), (inh, -51.0)):
        synapse = {"synapse_model": compact(), "weight": weight, "delay": 0.8}
        nest.Connect(pre, cells, {"rule": "pairwise_bernoulli", "p": 0.02}, synapse)
    return {"P_0": exc, "P_1": inh}


def brunel(job: Job) -> Populations:
    values = {"tau_m": 20.0, "E_L": 0.0, "V_th": 20.0, "V_reset": 10.0, "t_ref": 2.0}
    cells = nest.Create("iaf_psc_delta", 10_000, values | {"V_m": nest.random.uniform(0.0, 20.0)})
    exc, inh = cells[:8000], cells[8000:]
    drive(cells, 20_000.0, 0.1)
    recurrent = compact()
    if job.defines.get("PLASTIC"):
        recurrent = compact("stdp_synapse_hom")
        nest.SetDefaults(recurrent, {"lambda": 0.01, "alpha": 2.02, "Wmax": 0.3})
    connect(exc, exc, 800, weight=0.1, synapse_model=recurrent)
    connect(exc, inh, 800, weight=0.1)
    connect(inh, cells, 200, weight=-0.5)
    return {"P_0": exc, "P_1": inh}


def izhikevich(job: Job) -> Populations:
    nest.resolution = 1.0
    values = {"b": 0.2, "c": -65.0, "V_m": -65.0, "U_m": -13.0, "consistent_integration": False}
    exc = nest.Create("izhikevich", 80_000, values | {"a": 0.02, "d": 8.0})
    inh = nest.Create("izhikevich", 20_000, values | {"a": 0.1, "d": 2.0})
    for post, sd in ((exc, 5.0), (inh, 2.0)):
        nest.Connect(nest.Create("noise_generator", params={"std": sd, "dt": 1.0}), post)
        connect(exc, post, 800, weight=nest.random.uniform(0.0, 0.5), delay=1.0)
        connect(inh, post, 200, weight=nest.random.uniform(-1.0, 0.0), delay=1.0)
    return {"P_0": exc, "P_1": inh}


def traub_miles(job: Job) -> Populations:
    """NEST chooses its own substeps."""
    values = {"g_Na": 7150.0, "E_Na": 50.0, "g_K": 1430.0, "E_K": -95.0, "g_L": 26.72}
    values |= {"E_L": -63.563, "C_m": 143.0, "V_T": -65.0, "I_e": 200.0}
    values |= {"Act_m": 0.0529324, "Inact_h": 0.3176767, "Act_n": 0.5961207}
    values |= {"V_m": nest.random.uniform(-70.0, -55.0)}
    return {"P": nest.Create("hh_cond_exp_traub", 4096, values)}


def microcircuit(job: Job) -> Populations:
    values = {"C_m": 250.0, "tau_m": 10.0, "E_L": -65.0, "V_reset": -65.0, "V_th": -50.0}
    values |= {"t_ref": 2.0, "tau_syn_ex": 0.5, "tau_syn_in": 0.5}
    values |= {"V_m": nest.random.normal(-58.0, 5.0)}
    groups = [nest.Create("iaf_psc_exp", size, values) for size in circuit.SIZES]
    for group, hertz in zip(groups, circuit.BACKGROUND_RATES, strict=True):
        drive(group, hertz, 1000 * circuit.WEIGHT)
    for p in circuit.projections():
        delay = nest.math.redraw(nest.random.normal(p.delay, p.delay / 2), 0.05, p.longest_delay)
        weight = nest.random.normal(1000 * p.weight, 1000 * p.weight_sd)
        synapse = {"synapse_model": compact(), "weight": weight, "delay": delay}
        rule = {"rule": "fixed_total_number", "N": p.synapses}
        nest.Connect(groups[p.pre], groups[p.post], rule, synapse)
    return {f"P_{i}": group for i, group in enumerate(groups)}


def main() -> None:
    job, measurement = Job.from_command_line(), Measurement()
    nest.verbosity = nest.VerbosityLevel.ERROR
    nest.local_num_threads = job.threads
    with measurement.timing("construct"):
        populations = job.choose(coba, brunel, izhikevich, traub_miles, microcircuit)
        recorders = {name: nest.Create("spike_recorder") for name in populations}
        for name, cells in populations.items():
            nest.Connect(cells, recorders[name])
        nest.Prepare()
    with measurement.timing("simulate"):
        nest.Run(job.duration)
    measurement.peak_mib = peak_mib()
    for name, cells in populations.items():
        measurement.summary[name] = rate(recorders[name].n_events, len(cells), job.duration)
    measurement.send()


if __name__ == "__main__":
    main()
