"""The twins of the models in varied/."""

import math
from itertools import pairwise

import pygenn

from ...protocol import Job
from .network import (
    Network,
    conductance,
    constants,
    convolution,
    current,
    init,
    normal,
    one_weight,
    scalars,
    sparse,
    stdp,
    uniform,
    weights,
    weights_and_delays,
    with_probability,
)


def hundred(job: Job) -> Network:
    net = Network(job, dt=0.1)
    adex = net.neuron_model(
        """const scalar current = 30.0 * (-70.6 - V) + 60.0 * exp((V + 50.4) / 2.0) - w + Isyn;
        w += dt * (4.0 * (V + 70.6) - w) / 144.0;
        V += dt * current / 281.0;""",
        "V > -40.0",
        "V = -70.6; w += b;",
        params=["b"],
        vars=scalars("V", "w"),
    )
    exc = net.population("Exc", 80, adex, b=80.5, V=-70.6, w=0.0)
    inh = net.population("Inh", 20, adex, b=0.0, V=-70.6, w=0.0)
    net.inject(exc, "GaussianNoise", mean=800.0, sd=400.0)
    net.inject(inh, "GaussianNoise", mean=650.0, sd=400.0)
    others, any_pair = sparse("FixedProbabilityNoAutapse", prob=0.2), with_probability(0.4)
    net.connect(exc, exc, weights(uniform(0, 1)), others, conductance(exc, 5, 0), delay=10)
    net.connect(exc, inh, weights(uniform(0, 1)), any_pair, conductance(inh, 5, 0), delay=10)
    net.connect(inh, exc, weights(uniform(0, 2)), any_pair, conductance(exc, 10, -80), delay=5)
    return net


def million(job: Job) -> Network:
    net = Network(job, dt=1.0)
    leaky = net.neuron_model(
        f"V = drive + (V - drive) * {math.exp(-1 / 20)} + Isyn;",
        "V >= 1.0",
        "V = 0.0;",
        vars=scalars("V") + constants("drive"),
    )
    cells = net.population("Cells", 1_000_000, leaky, V=uniform(0, 1), drive=normal(0.9, 0.1))
    rows = sparse("FixedNumberPostWithReplacement", num=8)
    net.connect(cells, cells, weights(normal(0.02, 0.05)), rows, delay=1)
    return net


def rate_layers(job: Job) -> Network:
    net = Network(job, dt=1.0)
    wave = net.neuron_model("r = 0.5 + 0.5 * sin(0.01 * t + 0.1 * id);", vars=scalars("r"))
    unit = net.neuron_model("r += (tanh(Isyn) - r) * dt / 10.0;", vars=scalars("r"))
    continuous = net.define(
        pygenn.create_weight_update_model,
        vars=constants("g"),
        pre_neuron_var_refs=scalars("r"),
        synapse_dynamics_code="addToPost(g * r);",
    )
    layers = [
        net.population(f"Layer_{i}", size, unit if i else wave, record=False, r=0.0)
        for i, size in enumerate((784, 512, 256, 10))
    ]
    for pre, post in pairwise(layers):
        scale, source = 1.5 / pre.num_neurons, {"r": pygenn.create_var_ref(pre, "r")}
        values = {"g": normal(scale, scale)}
        net.connect(pre, post, pygenn.init_weight_update(continuous, {}, values, {}, {}, source))
    net.printed["Layer_3.r"] = layers[-1], "r"
    return net


def convolutions(job: Job) -> Network:
    net = Network(job, dt=1.0)
    pixel = net.neuron_model("", "gennrand_uniform() < 0.1 * light", vars=constants("light"))
    cell = net.neuron_model("V += Isyn;", "V >= 1.0", "V -= 1.0;", vars=scalars("V"))
    pre = net.population("Image", 32 * 32 * 3, pixel, record=False, light=uniform(0, 1))
    for (pre_side, pre_channels), (side, channels) in pairwise(((32, 3), (30, 16), (28, 32))):
        post = net.population(f"Side{side}", side**2 * channels, cell, False, V=uniform(0, 1))
        diagonals = convolution(pre_side, pre_channels, side, channels)
        mean = 0.6 / (9 * pre_channels)
        net.connect(pre, post, weights(normal(mean, 0.5 * mean)), diagonals, matrix="TOEPLITZ")
        pre = post
    out = net.population("Out", 10, cell, V=uniform(0, 1))
    net.connect(pre, out, weights(normal(0.0002, 0.0002)))
    return net


def batch(job: Job) -> Network:
    """GeNN has no batches on the CPU, so one network holds the 512 instances side by side.

    That is faster than running one instance 512 times.
    """
    net, copies, alpha = Network(job, dt=1.0), 512, math.exp(-1 / 20)
    source = net.neuron_model("", "gennrand_uniform() < 0.04")
    adaptive = net.neuron_model(
        f"V = {alpha} * V + Isyn; A *= {math.exp(-1 / 200)};",
        "V >= 1.0 + 0.2 * A",
        "V = 0.0; A += 1.0;",
        vars=scalars("V", "A"),
    )
    readout = net.neuron_model(f"y = {alpha} * y + Isyn;", vars=scalars("y"))
    blocks = net.define(
        pygenn.create_sparse_connect_init_snippet,
        params=[("rows", "unsigned int"), ("columns", "unsigned int")],
        row_build_code="for (int j = 0; j < columns; j++) addSynapse(id_pre / rows * columns + j);",
        calc_max_row_len_func=lambda _pre, _post, values: int(values["columns"]),
    )
    inputs = net.population("In", 20 * copies, source, record=False)
    hidden = net.population("Hidden", 30 * copies, adaptive, V=0.0, A=0.0)
    out = net.population("Out", 4 * copies, readout, record=False, y=0.0)
    for pre, post, g in (
        (inputs, hidden, normal(0.12, 0.04)),
        (hidden, hidden, normal(-0.02, 0.02)),
        (hidden, out, normal(0.0, 0.2)),
    ):
        rows = sparse(blocks, rows=pre.num_neurons // copies, columns=post.num_neurons // copies)
        net.connect(pre, post, weights(g), rows)
    return net


def doubles(job: Job) -> Network:
    net = Network(job, dt=0.1, precision="double")
    morris_lecar = net.neuron_model(
        """const scalar m = 0.5 * (1.0 + tanh((V + 1.2) / 18.0));
        const scalar x = (V - 12.0) / 17.4;
        V += dt * (bias + Isyn + 2.0 * (-60.0 - V) + 4.0 * m * (120.0 - V)
                   + 8.0 * w * (-84.0 - V)) / 5.0;
        w += dt * 0.067 * (0.5 * (1.0 + tanh(x)) - w) * cosh(0.5 * x);""",
        "V > 0.0",
        vars=scalars("V", "w") + constants("bias"),
        auto_refractory_required=True,
    )
    decay = math.exp(-0.1 / 2)
    alpha = net.define(
        pygenn.create_postsynaptic_model,
        vars=scalars("x"),
        sim_code=f"injectCurrent(x); x = {decay} * (x + inSyn * dt / 2.0); inSyn *= {decay};",
    )
    cells = net.population(
        "Cells", 2000, morris_lecar, V=uniform(-60, -20), w=0.0, bias=uniform(38, 48)
    )
    rule = weights_and_delays(normal(-0.1, 0.5), mean=2.0, sd=1.0, min=0.0, max=5.0)
    shape = pygenn.init_postsynaptic(alpha, {}, {"x": 0.0})
    net.connect(cells, cells, rule, with_probability(0.1), shape).max_dendritic_delay_timesteps = 51
    return net


BURSTER = """
bool fire = false;
if (phase == 0) {
    const int substeps = V > 0.8 ? 4 : 1;
    for (int i = 0; i < substeps && V < 2.0; i++) {
        scalar slope = drive + Isyn - V - calcium;
        if (V > 0.5) slope += 0.1 * exp((V - 1.0) / 0.2);
        V += slope * dt / (10.0 * substeps);
    }
    if (V >= 2.0) { phase = 1; timer = 0; left = gennrand_uniform() < 0.3 ? 4 : 1; }
    else if (V < -1.0) V = -1.0;
} else if (phase == 1) {
    if (timer > 0) timer--;
    else {
        fire = true;
        calcium += 0.1;
        timer = 6;
        if (--left == 0) { phase = 2; timer = 10 + (int)(20.0 * gennrand_exponential()); }
    }
} else if (--timer <= 0) { phase = 0; V = 0.0; }
calcium *= calcium > 0.3 ? 0.99 : 0.997;
"""


def branchy(job: Job) -> Network:
    net, counters = Network(job, dt=0.5), {"phase": 0, "timer": 0, "left": 0}
    state = scalars("V", "calcium") + constants("drive") + [(name, "int") for name in counters]
    burster = net.neuron_model(BURSTER, "fire", vars=state)
    values = {"V": uniform(0, 1), "calcium": 0.0, "drive": uniform(0.7, 1.4), **counters}
    cells = net.population("Cells", 10_000, burster, True, **values)
    columns = sparse("FixedNumberPreWithReplacement", num=50)
    net.connect(cells, cells, one_weight(-0.02), columns, current(5.0), delay=2)
    return net


def no_delays(job: Job) -> Network:
    net = Network(job, dt=0.1)
    values = {"C": 0.2, "TauM": 20.0, "Ioffset": 0.2, "TauRefrac": 5.0, "V": uniform(-60, -50)}
    groups = [net.lif(f"P_{i}", size, -60.0, **values) for i, size in enumerate((4000, 1000))]
    for post in groups:
        for pre, g, tau in zip(groups, (0.0162, -0.09), (5.0, 10.0), strict=True):
            rule = weights(normal(g, 0.1 * abs(g)))
            net.connect(pre, post, rule, with_probability(0.02), current(tau))
    return net


def silent(job: Job) -> Network:
    net = Network(job, dt=0.1)
    first_spike = init("Exponential", **{"lambda": 10000.0})
    inputs = net.population("In", 1000, "Poisson", False, rate=1.0, timeStepToSpike=first_spike)
    cells = net.lif("Cells", 20_000, C=0.25, TauM=20.0, rest=-65.0, V=-65.0)
    plastic = stdp(0.001, 0.0012, 0.04, uniform(0, 0.02))
    net.connect(inputs, cells, weights(uniform(0, 0.7)), with_probability(0.01), current(5), 10)
    net.connect(cells, cells, plastic, with_probability(0.01), current(5), 15)
    return net


def volleys(job: Job) -> Network:
    net = Network(job, dt=1.0)
    quadratic = net.neuron_model(
        "V += dt * (V * (V - 1.0) / 10.0 + Isyn);", "V > 3.0", "V = -0.5;", vars=scalars("V")
    )
    pulses = net.define(
        pygenn.create_current_source_model,
        injection_code="if (fmod(t, 20.0) < 0.5 * dt) injectCurrent(5.0);",
    )
    depressing = net.define(
        pygenn.create_weight_update_model,
        vars=constants("g"),
        pre_vars=scalars("resources"),
        pre_spike_syn_code="addToPost(g * resources);",
        pre_spike_code="resources -= 0.3 * resources;",
        pre_dynamics_code="resources += (1.0 - resources) * dt / 100.0;",
    )
    cells = net.population("Cells", 20_000, quadratic, V=uniform(-0.5, 0.5))
    net.inject(cells, pulses)
    values = {"g": init("Gamma", a=2.0, b=0.001)}
    rule = pygenn.init_weight_update(depressing, {}, values, {"resources": 1.0})
    net.connect(cells, cells, rule, with_probability(0.015), delay=2)
    return net


NETWORKS = (
    *(hundred, million, rate_layers, convolutions, batch),
    *(doubles, branchy, no_delays, silent, volleys),
)
