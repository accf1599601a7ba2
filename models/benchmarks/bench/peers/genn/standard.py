"""The twins of the standard workloads."""

import math
from itertools import product

import pygenn

from ...protocol import Job
from .. import potjans_diesmann as circuit
from .network import (
    Network,
    conductance,
    current,
    init,
    normal,
    one_weight,
    scalars,
    sparse,
    uniform,
    weights,
    weights_and_delays,
    with_probability,
)

COUNTED = [("V", "scalar"), ("wait", "int")]


def microcircuit(job: Job) -> Network:
    net = Network(job, dt=0.1)
    groups = [
        net.lif(f"P_{i}", size, C=0.25, TauM=10.0, rest=-65.0, V=normal(-58, 5))
        for i, size in enumerate(circuit.SIZES)
    ]
    for group, hertz in zip(groups, circuit.BACKGROUND_RATES, strict=True):
        net.inject(group, "PoissonExp", weight=circuit.WEIGHT, tauSyn=0.5, rate=hertz, current=0.0)
    for p in circuit.projections():
        low, high = (0.0, 1e30) if p.weight > 0 else (-1e30, 0.0)
        g = init("NormalClipped", mean=p.weight, sd=p.weight_sd, min=low, max=high)
        rule = weights_and_delays(g, mean=p.delay, sd=p.delay / 2, min=0.0, max=p.longest_delay)
        pairs = sparse("FixedNumberTotalWithReplacement", num=p.synapses)
        group = net.connect(groups[p.pre], groups[p.post], rule, pairs, current(0.5))
        # One length for all lets GeNN merge the groups' buffers.
        group.max_dendritic_delay_timesteps = 44
    return net


def coba(job: Job) -> Network:
    net = Network(job, dt=0.1)
    cell = net.neuron_model(
        "if (wait == 0) V += (dt / 20.0) * ((-60.0 - V) + Isyn + 20.0); else wait--;",
        "V > -50.0",
        "V = -60.0; wait = 50;",
        vars=COUNTED,
    )
    exc = net.population("P_0", 3200, cell, V=uniform(-60, -50), wait=0)
    inh = net.population("P_1", 800, cell, V=uniform(-60, -50), wait=0)
    pairs = with_probability(0.02)
    for post in (exc, inh):
        net.connect(exc, post, one_weight(0.4), pairs, conductance(post, 5, 0), delay=8)
        net.connect(inh, post, one_weight(5.1), pairs, conductance(post, 10, -80), delay=8)
    return net


def brunel(job: Job) -> Network:
    net = Network(job, dt=0.1)
    # GeNN has no Poisson variate. Inverting the distribution takes only one draw.
    cell = net.neuron_model(
        f"""scalar rest = gennrand_uniform(), chance = {math.exp(-2)};
        int arrivals = 0;
        for (; rest > chance && arrivals < 16; chance *= 2.0 / arrivals) {{
            rest -= chance;
            arrivals++;
        }}
        if (wait > 0) wait--; else V += Isyn + 0.1 * arrivals - V * (dt / 20.0);""",
        "V > 20.0",
        "V = 10.0; wait = 20;",
        vars=COUNTED,
    )
    stdp = net.define(
        pygenn.create_weight_update_model,
        vars=scalars("g"),
        pre_vars=scalars("x"),
        post_vars=scalars("y"),
        pre_spike_syn_code="addToPost(g); g = fmax(0.0, g - 0.0202 * g * y);",
        post_spike_syn_code="g = fmin(0.3, g + 0.01 * (0.3 - g) * x);",
        pre_spike_code="x += 1.0;",
        post_spike_code="y += 1.0;",
        pre_dynamics_code=f"x *= {math.exp(-0.1 / 20)};",
        post_dynamics_code=f"y *= {math.exp(-0.1 / 20)};",
    )
    exc = net.population("P_0", 8000, cell, V=uniform(0, 20), wait=0)
    inh = net.population("P_1", 2000, cell, V=uniform(0, 20), wait=0)
    for pre, post in product((exc, inh), repeat=2):
        rule = one_weight(0.1 if pre is exc else -0.5)
        if job.defines.get("PLASTIC") and pre is post is exc:
            rule = pygenn.init_weight_update(stdp, {}, {"g": 0.1}, {"x": 0.0}, {"y": 0.0})
        net.connect(pre, post, rule, with_probability(0.1), delay=8)
    return net


def izhikevich(job: Job) -> Network:
    net, shared = Network(job, dt=1.0), {"b": 0.2, "c": -65.0, "V": -65.0, "U": -13.0}
    exc = net.population("P_0", 80_000, "Izhikevich", True, a=0.02, d=8.0, **shared)
    inh = net.population("P_1", 20_000, "Izhikevich", True, a=0.1, d=2.0, **shared)
    for post, noise in ((exc, 5.0), (inh, 2.0)):
        net.inject(post, "GaussianNoise", mean=0.0, sd=noise)
        net.connect(exc, post, weights(uniform(0, 0.5)), with_probability(0.01))
        net.connect(inh, post, weights(uniform(-1, 0)), with_probability(0.01))
    return net


def traub_miles(job: Job) -> Network:
    net = Network(job, dt=0.1)
    values = {"gNa": 7.15, "ENa": 50.0, "gK": 1.43, "EK": -95.0, "gl": 0.02672, "El": -63.563}
    values |= {"C": 0.143, "m": 0.0529324, "h": 0.3176767, "n": 0.5961207}
    cells = net.population("P", 4096, "TraubMiles", True, V=uniform(-70, -55), **values)
    net.inject(cells, "DC", amp=0.2)
    return net


def softmax(job: Job) -> Network:
    net, access = Network(job, dt=1.0), pygenn.CustomUpdateVarAccess
    state = [(name, "scalar", pygenn.VarAccess.READ_ONLY_DUPLICATE) for name in "XY"]
    readout = net.neuron_model("", vars=state)
    cells = net.population("P", 1_000_000, readout, record=False, X=uniform(-5, 5), Y=0.0)
    references = {"x": pygenn.create_var_ref(cells, "X"), "y": pygenn.create_var_ref(cells, "Y")}
    members = [("x", "scalar", pygenn.VarAccessMode.READ_ONLY)]

    def add_update(code: str, result: str = "", mode: object = None) -> pygenn.CustomUpdate:
        group = f"Update{len(net.update_groups)}"  # GeNN orders only separate groups
        own = [(result, "scalar", mode)] if result else []
        model = net.define(
            pygenn.create_custom_update_model, update_code=code, vars=own, var_refs=list(members)
        )
        bound = {name: references[name] for name, *_ in members}
        values = {result: 0.0} if result else {}
        update = net.model.add_custom_update(group, group, model, {}, values, bound)
        net.update_groups.append(group)
        if result:
            references[result] = pygenn.create_var_ref(update, result)
            members.append((result, "scalar", pygenn.VarAccessMode.READ_ONLY))
        return update

    add_update("peak = x;", "peak", access.REDUCE_NEURON_MAX)
    total = add_update("total = exp(x - peak);", "total", access.REDUCE_NEURON_SUM)
    members.append(("y", "scalar", pygenn.VarAccessMode.READ_WRITE))
    add_update("y = exp(x - peak) / total;")
    net.printed["Second.total"] = total, "total"
    return net


NETWORKS = (microcircuit, coba, brunel, izhikevich, traub_miles, softmax)
