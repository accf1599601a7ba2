"""The twin of matrices.gdl."""

import pygenn

from ...protocol import Job
from .network import (
    Network,
    convolution,
    init,
    one_weight,
    stdp,
    uniform,
    weights,
    with_probability,
)

DRIVE, DENSITY = 60.0, 0.1
BUMP = """const scalar distance = ((scalar)id_pre - (scalar)id_post) / num_post;
value = peak * exp(-distance * distance);"""


def matrices(job: Job) -> Network:
    net = Network(job, dt=1.0)
    kind, side, channels = (job.defines[name] for name in ("KIND", "SIDE", "CHANNELS"))
    size = side * side * channels
    pre = net.population("In", size, "Poisson", False, rate=20.0, timeStepToSpike=uniform(0, 50))
    post = net.lif("Out", size, C=1.0, TauM=20.0, rest=-70.0, Vthresh=-51.0, V=-70.0)
    of_all, of_some, pairs = DRIVE / size, DRIVE / size / DENSITY, with_probability(DENSITY)
    match kind:
        case "DENSE":
            net.connect(pre, post, weights(uniform(0, 2 * of_all)))
        case "DENSE_PROCEDURALG":
            bump = net.define(pygenn.create_var_init_snippet, params=["peak"], var_init_code=BUMP)
            net.connect(pre, post, weights(init(bump, peak=1.2 * of_all)), matrix=kind)
        case "SPARSE":
            net.connect(pre, post, weights(uniform(0, 2 * of_some)), pairs)
        case "BITMASK":
            net.connect(pre, post, one_weight(of_some), pairs, matrix=kind)
        case "TOEPLITZ":
            rule = weights(uniform(0, 2 * DRIVE / (9 * channels)))
            net.connect(pre, post, rule, convolution(side, channels, side, channels), matrix=kind)
        case "STDP":
            rule = stdp(0.001 * of_some, 0.001 * of_some, 2 * of_some, uniform(0, 2 * of_some))
            net.connect(pre, post, rule, pairs)
    return net
