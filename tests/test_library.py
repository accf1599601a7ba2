"""The deterministic built-in models and the functions of code blocks, against NumPy."""

import math

import numpy as np
import pytest

from harness import gdl_list, saves

DT = 0.1
STEPS = 400
DRIVE = np.linspace(0.1, 1, 19)  # leaves a tail in every vector width


def lif(state, current):
    steady = (current + 0.1) * 20 / 0.8 - 65
    free = state["RefracTime"] <= 0
    v = np.where(free, steady - math.exp(-DT / 20) * (steady - state["V"]), state["V"])
    left = np.where(free, state["RefracTime"], state["RefracTime"] - DT)
    spiked = (left <= 0) & (v >= -50)
    return {"V": np.where(spiked, -70, v), "RefracTime": np.where(spiked, 1.25, left)}, spiked


def izhikevich(state, current, d=4):
    peaked = state["V"] >= 30
    v, u = np.where(peaked, -60, state["V"]), np.where(peaked, state["U"] + d, state["U"])
    for _ in range(2):
        v = v + 0.5 * (0.04 * v * v + 5 * v + 140 - u + current) * DT
    return {"V": np.minimum(v, 30), "U": u + 0.02 * (0.2 * v - u) * DT}, v >= 29.99


def rulkov(state, current):
    v, peak = state["V"], 60 * 3 + 60 * -2.468
    below = 60 * 60 * 3 / (60 - v - 0.0165 * current) + 60 * -2.468
    new = np.select([v <= 0, (v < peak) & (state["preV"] <= 0)], [below, peak], -60)
    return {"V": new, "preV": v}, new >= peak


def traub_miles(state, current):
    v, m, h, n = (state[name] for name in "Vmhn")
    delta = DT / 25
    for _ in range(25):
        outward = m**3 * h * 7.15 * (v - 50) + n**4 * 1.43 * (v + 95) + 0.02672 * (v + 63.563)
        rates = [
            (0.32 * (-52 - v) / np.expm1((-52 - v) / 4), 0.28 * (v + 25) / np.expm1((v + 25) / 5)),
            (0.128 * np.exp((-48 - v) / 18), 4 / (np.exp((-25 - v) / 5) + 1)),
            (0.032 * (-50 - v) / np.expm1((-50 - v) / 5), 0.5 * np.exp((-55 - v) / 40)),
        ]
        m, h, n = (
            x + (a * (1 - x) - b * x) * delta for x, (a, b) in zip((m, h, n), rates, strict=True)
        )
        v = v + (current - outward) / 0.143 * delta
    return {"V": v, "m": m, "h": h, "n": n}, (v >= 0) & (state["V"] < 0)


# Parameters, initial state, the largest input, and one step of the reference.
NEURONS = {
    "LIF": (
        "C = 0.8, TauM = 20, Vrest = -65, Vreset = -70, Vthresh = -50, Ioffset = 0.1, "
        "TauRefrac = 1.25",
        {"V": -65, "RefracTime": 0},
        3,
        lif,
    ),
    "Izhikevich": ("a = 0.02, b = 0.2, c = -60, d = 4", {"V": -65, "U": -13}, 20, izhikevich),
    "IzhikevichVariable": (
        f"a = 0.02, b = 0.2, c = -60, d = {gdl_list(8 * DRIVE)}",
        {"V": -65, "U": -13},
        20,
        lambda state, current: izhikevich(state, current, 8 * DRIVE),
    ),
    "RulkovMap": (
        "Vspike = 60, alpha = 3, y = -2.468, beta = 0.0165",
        {"V": -60, "preV": -60},
        200,
        rulkov,
    ),
    "TraubMiles": (
        "gNa = 7.15, ENa = 50, gK = 1.43, EK = -95, gl = 0.02672, El = -63.563, C = 0.143",
        {"V": -60, "m": 0.0529, "h": 0.3177, "n": 0.5961},
        0.5,
        traub_miles,
    ),
}


@pytest.mark.parametrize("name", NEURONS)
def test_neuron_model(gennc, backend, name):
    parameters, initial, strongest, advance = NEURONS[name]
    values = ", ".join(f"{variable} = {value}" for variable, value in initial.items())
    run = gennc.run(
        f"""
        model neurons {{ precision = double; dt = {DT}; }}
        current_source_model Each {{ var scalar amp; injection {{ injectCurrent(amp); }} }}
        population P : {len(DRIVE)} of {name}({parameters}, {values});
        current_source Drive : Each(amp = {gdl_list(strongest * DRIVE - 1)}) -> P;
        current_source Offset : DC(amp = 1.0) -> P;
        record P.spikes;
        run {{ step({STEPS}); {saves(*(f"P.{variable}" for variable in initial))} }}
        """,
        *backend,
    )
    state = {variable: np.full(len(DRIVE), float(value)) for variable, value in initial.items()}
    spikes = []
    for step in range(STEPS):
        state, spiked = advance(state, strongest * DRIVE)
        spikes += [(step * DT, 0, neuron) for neuron in np.flatnonzero(spiked)]
    assert len(spikes) > len(DRIVE)
    assert run["P.spikes"].tolist() == spikes
    for variable, expected in state.items():
        np.testing.assert_allclose(run[f"P.{variable}"], expected, 1e-6, 1e-9, err_msg=variable)


def like_python(arguments, *names):
    """Calls of functions that the math module has too."""

    def reference(name):
        return lambda x, y, k: getattr(math, name)(*({"x": x, "y": y}[a] for a in arguments))

    return {f"{name}({', '.join(arguments)})": reference(name) for name in names}


# x runs over (0, 1), y over (-9, 9) and the integer k over -18 ... 18.
FUNCTIONS = {
    **like_python("y", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "asinh", "exp"),
    **like_python("y", "expm1", "ceil", "floor", "trunc", "fabs", "erf", "erfc"),
    **like_python("x", "asin", "acos", "atanh", "log", "log1p", "log2", "log10", "sqrt", "lgamma"),
    **like_python("xy", "atan2", "pow", "hypot", "copysign"),
    "acosh(x + 2)": lambda x, y, k: math.acosh(x + 2),
    "cbrt(y)": lambda x, y, k: np.cbrt(y),
    "exp2(y)": lambda x, y, k: 2**y,
    "tgamma(x)": lambda x, y, k: math.gamma(x),
    "fmod(y, x)": lambda x, y, k: math.fmod(y, x),
    "remainder(y, x)": lambda x, y, k: math.remainder(y, x),
    "round(k / 2.0)": lambda x, y, k: math.copysign((abs(k) + 1) // 2, k),
    "rint(k / 2.0)": lambda x, y, k: round(k / 2),
    "nearbyint(k / 2.0)": lambda x, y, k: round(k / 2),
    "nextafter(x, y) > x": lambda x, y, k: y > x,
    "fdim(x, y)": lambda x, y, k: max(x - y, 0),
    "fmax(x, y)": lambda x, y, k: max(x, y),
    "fmin(x, y)": lambda x, y, k: min(x, y),
    "fma(x, y, k)": lambda x, y, k: x * y + k,
    "ldexp(x, k)": lambda x, y, k: x * 2**k,
    "scalbn(y, k)": lambda x, y, k: y * 2**k,
    "ilogb(y)": lambda x, y, k: math.frexp(y)[1] - 1,
    "min(k, 3) * max(k, -3) + abs(k)": lambda x, y, k: min(k, 3) * max(k, -3) + abs(k),
    "clz(k)": lambda x, y, k: 32 - (k % 2**32).bit_length(),
    "k / 4 * 100 + k % 4": lambda x, y, k: int(k / 4) * 100 + math.fmod(k, 4),
    "(k >> 1) ^ (~k & 5)": lambda x, y, k: (k >> 1) ^ (~k & 5),
    "(uint8_t)k + (int)y": lambda x, y, k: k % 256 + int(y),
}


@pytest.mark.parametrize(("precision", "tolerance"), [("float", 2e-6), ("double", 1e-13)])
def test_functions(gennc, backend, precision, tolerance):
    random = np.random.default_rng(1)
    k = np.arange(-18, 19)
    x, y = random.uniform([[0.01], [-9]], [[0.99], [9]], (2, len(k))).astype(np.float32)
    numbers = range(len(FUNCTIONS))
    run = gennc.run(
        f"""
        model functions {{ precision = {precision}; }}
        neuron_model Calculator {{
            var scalar x, y, {", ".join(f"r{i} = 0" for i in numbers)};
            var int k;
            sim {{ {" ".join(f"r{i} = {call};" for i, call in enumerate(FUNCTIONS))} }}
        }}
        population P : {len(k)} of Calculator(x = {gdl_list(x)}, y = {gdl_list(y)},
                                              k = {gdl_list(k)});
        run {{ step(1); {saves(*(f"P.r{i}" for i in numbers))} }}
        """,
        *backend,
    )
    for i, (call, reference) in enumerate(FUNCTIONS.items()):
        expected = list(map(reference, x.tolist(), y.tolist(), k.tolist()))
        np.testing.assert_allclose(run[f"P.r{i}"], expected, tolerance, tolerance / 10, True, call)
