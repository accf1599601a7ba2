"""Random numbers, and the built-in models that draw them, have the right distributions.

Seeds are fixed, and the bounds are so wide that a right generator passes with nearly any seed.
"""

import math

import numpy as np
import pytest

from harness import saves

SAMPLES = 20_000


def assert_follows(samples, cdf, label):
    """Kolmogorov's test, at a level of about 1e-5. `cdf` may be a step function."""
    values, counts = np.unique(samples, return_counts=True)
    distance = np.abs(np.cumsum(counts) / samples.size - [cdf(float(v)) for v in values]).max()
    assert distance * math.sqrt(samples.size) < 2.5, label


def assert_uncorrelated(first, second, label):
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 5 / math.sqrt(first.size), label


def uniform(low, high):
    return lambda x: (x - low) / (high - low)


def normal(mean, sd):
    return lambda x: (1 + math.erf((x - mean) / sd / math.sqrt(2))) / 2


def clipped(cdf, low, high):
    return lambda x: (cdf(min(x, high)) - cdf(low)) / (cdf(high) - cdf(low))


def counts(log_mass, most):
    table = np.cumsum([math.exp(log_mass(k)) for k in range(most + 1)])
    return lambda x: table[round(x)]


def poisson(mean):
    return counts(lambda k: k * math.log(mean) - mean - math.lgamma(k + 1), int(2 * mean) + 50)


def binomial(n, p):
    def log_mass(k):
        ways = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
        return ways + k * math.log(p) + (n - k) * math.log1p(-p)

    return counts(log_mass, n)


def erlang(shape, scale):
    return lambda x: (
        1 - sum(math.exp(-x / scale) * (x / scale) ** k / math.factorial(k) for k in range(shape))
    )


DRAWS = {
    "gennrand()": uniform(0, 2**32),
    "gennrand() % 8": lambda x: (x + 1) / 8,
    "gennrand_uniform()": uniform(0, 1),
    "gennrand_normal()": normal(0, 1),
    "gennrand_exponential()": erlang(1, 1),
    "gennrand_log_normal(0.5, 0.25)": lambda x: normal(0.5, 0.25)(math.log(x)),
    "gennrand_gamma(0.5)": lambda x: math.erf(math.sqrt(x)),
    "gennrand_gamma(4 * one)": erlang(4, 1),
    "gennrand_binomial(12, 0.3)": binomial(12, 0.3),
    "gennrand_binomial(5000, 0.9 * one)": binomial(5000, 0.9),
    "gennrand_poisson(0.05)": poisson(0.05),
    "gennrand_poisson(2.3)": poisson(2.3),
    "gennrand_poisson(2.3 * one)": poisson(2.3),
    "gennrand_poisson(400.0)": poisson(400),
    "gennrand_poisson(400.0 * one)": poisson(400),
}


@pytest.mark.parametrize("precision", ["float", "double"])
def test_draws(gennc, backend, precision):
    """Draws are also independent between neurons, batch instances, steps and call sites."""
    numbers = range(len(DRAWS))
    code = " ".join(f"before{i} = x{i}; x{i} = {call};" for i, call in enumerate(DRAWS))
    run = gennc.run(
        f"""
        model draws {{ precision = {precision}; batch_size = 2; }}
        neuron_model Drawer {{
            var scalar one = 1;
            var double {", ".join(f"x{i} = 0, before{i} = 0" for i in numbers)};
            sim {{ {code} }}
        }}
        population P : {SAMPLES // 2} of Drawer();
        run {{ step(2); {saves(*(f"P.{name}{i}" for i in numbers for name in ("x", "before")))} }}
        """,
        *backend,
    )
    for i, (call, cdf) in enumerate(DRAWS.items()):
        x = run[f"P.x{i}"]
        assert_follows(x, cdf, call)
        assert_uncorrelated(x[0], x[1], call)
        assert_uncorrelated(x, run[f"P.before{i}"], call)
        for distance in (1, 16, 64):
            assert_uncorrelated(x[:, distance:], x[:, :-distance], call)
        for other in range(i):
            assert_uncorrelated(x, run[f"P.x{other}"], call)


INITIALISERS = {
    "Uniform(min = -2.0, max = 5.0)": uniform(-2, 5),
    "Normal(mean = 1.0, sd = 3.0)": normal(1, 3),
    "NormalClipped(mean = 1.0, sd = 2.0, min = 0.0, max = 2.5)": clipped(normal(1, 2), 0, 2.5),
    "NormalClippedDelay(mean = 1.5, sd = 0.75, min = 0.1, max = 3.0)": (
        lambda steps: clipped(normal(15, 7.5), 1, 30)(steps + 0.5)
    ),
    "Exponential(lambda = 4.0)": erlang(1, 4),
    "Gamma(a = 3.0, b = 0.5)": erlang(3, 0.5),
    "Binomial(n = 20.7, p = 0.6)": binomial(20, 0.6),
}


def test_initialisers(gennc, backend):
    numbers = range(len(INITIALISERS))
    members = f"var scalar {', '.join(f'x{i}' for i in numbers)}, fixed, blank;"
    values = "".join(f"x{i} = {call}, " for i, call in enumerate(INITIALISERS))
    values += "fixed = Constant(constant = 2.5), blank = Uninitialised()"
    names = [*(f"x{i}" for i in numbers), "fixed", "blank"]
    run = gennc.run(
        f"""
        model initialisers {{ dt = 0.1; batch_size = 2; }}
        neuron_model Holder {{ {members} }}
        weight_update_model Held {{ {members} }}
        neuron_model Empty {{}}
        population P : {SAMPLES} of Holder({values});
        population Q : 150 of Empty();
        synapses S : Q -> Q {{ weight_update = Held({values}); }}
        run {{ {saves(*(f"{group}.{name}" for group in "PS" for name in names))} }}
        """,
        *backend,
    )
    for group in "PS":
        for i, (call, cdf) in enumerate(INITIALISERS.items()):
            first, second = run[f"{group}.x{i}"]
            assert_follows(first, cdf, f"{group}: {call}")
            np.testing.assert_array_equal(first, second)
        assert_uncorrelated(run[f"{group}.x0"][0], run[f"{group}.x1"][0], group)
        assert set(run[f"{group}.fixed"].flat) == {2.5}
        assert set(run[f"{group}.blank"].flat) == {0}


def test_connectivity(gennc, backend):
    sources, targets = 500, 700
    snippets = {
        "Chance": "FixedProbability(prob = 0.1)",
        "Never": "FixedProbability(prob = 0.0)",
        "Always": "FixedProbability(prob = 1.0)",
        "NoSelf": "FixedProbabilityNoAutapse(prob = 0.3)",
        "PerRow": "FixedNumberPostWithReplacement(num = 40)",
        "PerColumn": "FixedNumberPreWithReplacement(num = 30)",
        "Total": "FixedNumberTotalWithReplacement(num = 20000)",
        "Same": "OneToOne()",
    }
    groups = "".join(
        f"synapses {name} : A -> {'A' if name in ('NoSelf', 'Same') else 'B'} "
        f"{{ connectivity = {call}; weight_update = StaticPulseConstantWeight(g = 1.0); }}\n"
        for name, call in snippets.items()
    )
    run = gennc.run(
        f"""
        neuron_model Silent {{ threshold_condition = false; }}
        population A : {sources} of Silent();
        population B : {targets} of Silent();
        {groups}
        run {{ {saves(*(f"{name}.{end}" for name in snippets for end in ("pre", "post")))} }}
        """,
        *backend,
    )
    matrix = {name: np.zeros((sources, targets), int) for name in snippets}
    for name in snippets:
        np.add.at(matrix[name], (run[f"{name}.pre"], run[f"{name}.post"]), 1)

    assert matrix["Chance"].max() == 1
    assert_follows(matrix["Chance"].sum(1), binomial(targets, 0.1), "rows")
    assert_follows(matrix["Chance"].sum(0), binomial(sources, 0.1), "columns")
    assert not matrix["Never"].any()
    assert (matrix["Always"] == 1).all()
    assert (matrix["Same"] == np.eye(sources, targets)).all()

    assert not matrix["NoSelf"].diagonal().any()
    assert_follows(matrix["NoSelf"].sum(1), binomial(sources - 1, 0.3), "rows without autapses")
    for side in (-1, 1):
        assert_follows(matrix["NoSelf"].diagonal(side), binomial(1, 0.3), "beside the diagonal")

    assert (matrix["PerRow"].sum(1) == 40).all()
    assert_follows(matrix["PerRow"].sum(0), binomial(40 * sources, 1 / targets), "targets")
    assert (matrix["PerColumn"].sum(0) == 30).all()
    assert_follows(matrix["PerColumn"].sum(1), binomial(30 * targets, 1 / sources), "sources")
    assert matrix["Total"].sum() == 20000
    assert_follows(matrix["Total"].sum(1), binomial(20000, 1 / sources), "shares of rows")
    assert_follows(matrix["Total"].sum(0), binomial(20000, 1 / targets), "shares of columns")


def test_random_inputs(gennc, backend):
    run = gennc.run(
        """
        model inputs { dt = 0.5; }
        neuron_model Meter {
            var scalar now = 0.0, before = 0.0;
            sim { before = now; now = Isyn; }
        }
        population Noisy : 5000 of Meter();
        current_source Noise : GaussianNoise(mean = 2.0, sd = 3.0) -> Noisy;
        population Driven : 5000 of Meter();
        current_source Train : PoissonExp(weight = 2.0, tauSyn = 4.0, rate = 3000.0, current = 0.0)
            -> Driven;
        population Sources : 5000 of Poisson(rate = 200.0, timeStepToSpike = 0.0);
        population Quiet : 10 of Poisson(rate = 0.0, timeStepToSpike = 0.0);
        record Sources.spikes;
        record Quiet.spikes;
        run { step(50); save(Noisy.now); save(Driven.now); save(Driven.before); }
        """,
        *backend,
    )
    assert_follows(run["Noisy.now"], normal(2, 3), "GaussianNoise")

    decay = math.exp(-0.5 / 4)
    arrivals = (run["Driven.now"] - decay * run["Driven.before"]) / (2 * (1 - decay) * 4 / 0.5)
    np.testing.assert_allclose(arrivals, np.rint(arrivals), atol=1e-4)
    assert_follows(np.rint(arrivals), poisson(1.5), "PoissonExp")

    spikes = run["Sources.spikes"]
    _, first = np.unique(spikes["neuron"], return_index=True)
    waits = clipped(erlang(1, 5), 0, 25)
    assert_follows(spikes["time"][first], lambda time: waits(time + 0.5), "Poisson")
    assert len(spikes) == pytest.approx(5000 * 0.2 * 25, rel=0.03)
    assert len(run["Quiet.spikes"]) == 0
