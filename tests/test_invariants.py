"""What must not change a result: threads, the size of steps, strategies and unrelated groups."""

import itertools

import numpy as np
import pytest

from harness import CUDA, assert_same_results, needs_avx2, saves

STEPS = 90
PAIRS = list(itertools.product(range(3), repeat=2))

NOISY = """
model noisy { dt = 0.5; }
const STEPS = 200;
const STRIDE = STEPS;
const SHORTEST = 3;
const STRANGER = false;
const EVERY_STEP = false;

const CELL = LIF(C = 1.0, TauM = 20.0, Vrest = -60.0, Vreset = -62.0, Vthresh = -50.0,
                 Ioffset = 0.6, TauRefrac = 2.0, V = Uniform(min = -60.0, max = -50.0),
                 RefracTime = 0.0);
const DELAY = NormalClippedDelay(mean = 3.0, sd = 2.0, min = 0.0, max = 9.0);
const SIZE = [2100, 517, 333];

weight_update_model Unreliable {
    var scalar g;
    pre_spike_syn { if (gennrand_uniform() < 0.5) { addToPost(g); g *= 0.99; } }
}
custom_update_model Centre {
    ref scalar x;
    var scalar total : REDUCE_NEURON_SUM, across : REDUCE_BATCH_SUM;
    update { total = x; across = x; }
    update { x += 0.01 * (total / num_neurons - x) + 0.01 * gennrand_normal(); }
}

// Like the others, and sends and receives their spikes, but nothing of it reaches them.
if (STRANGER) {
    population Aside : 700 of CELL;
    current_source AsideNoise : GaussianNoise(mean = 0.2, sd = 2.0) -> Aside;
    for (int from = 0; from < 2; from++) {
        synapses ToAside[from] : P[from] -> Aside {
            connectivity = FixedProbability(prob = 0.03);
            weight_update = StaticPulseDendriticDelay(g = Normal(mean = 0.1, sd = 0.1), d = DELAY);
            postsynaptic = ExpCurr(tau = 5.0);
            axonal_delay_steps = from ? SHORTEST + 1 : 0;
        }
    }
}

for (int to = 0; to < 3; to++) {
    population P[to] : SIZE[to] of CELL;
    current_source Noise[to] : GaussianNoise(mean = 0.2, sd = 2.0) -> P[to];
    current_source Train[to] : PoissonExp(weight = 0.1, tauSyn = 2.0, rate = 900.0 + 100 * to,
                                          current = 0.0) -> P[to];
    record P[to].spikes;
    for (int from = 0; from < 2; from++) {
        synapses S[from][to] : P[from] -> P[to] {
            connectivity = FixedProbability(prob = 0.03);
            weight_update = StaticPulseDendriticDelay(
                g = Normal(mean = from ? -0.3 : 0.06, sd = 0.02), d = DELAY);
            postsynaptic = ExpCurr(tau = 5.0);
            axonal_delay_steps = SHORTEST + from;
        }
    }
}
synapses Dense : P[2] -> P[1] {
    weight_update = StaticPulseDendriticDelay(g = Uniform(min = 0.0, max = 0.003), d = DELAY);
    postsynaptic = ExpCond(tau = 3.0, E = -80.0, V = P[1].V);
    axonal_delay_steps = SHORTEST + 9;
}
synapses Plastic : P[2] -> P[0] {
    connectivity = FixedNumberPreWithReplacement(num = 10);
    weight_update = Unreliable(g = Exponential(lambda = 0.5));
    axonal_delay_steps = SHORTEST;
}
if (EVERY_STEP) { custom_update Mean : Centre(x = P[0].V) in after_step; }
else { custom_update Mean : Centre(x = P[0].V) in finish; }

run {
    for (int done = 0; done < STEPS; done += STRIDE) step(STRIDE);
    FINISH
    save(P[0].V); save(P[1].V); save(P[2].V); save(Train[0].current);
    save(Plastic.g); save(S[0][1].g); save(S[0][1].d); save(Mean.total); save(Mean.across);
}
"""

SETTINGS = {
    "delayed": (),
    "undelayed": ("-DSHORTEST=0", "-Dprecision=double"),
    "batched": ("-Dbatch_size=3",),
    "after_step": ("-Dbatch_size=2", "-DEVERY_STEP=true"),
}


@pytest.fixture(params=SETTINGS)
def noisy(request, gennc):
    """Runs the noisy network, whose sums round differently in any other order."""
    finish = "" if request.param == "after_step" else "update(finish);"

    def run(*options):
        result = gennc.run(NOISY.replace("FINISH", finish), *SETTINGS[request.param], *options)
        assert all(len(result[f"P_{i}.spikes"]) > 300 for i in range(3))
        return result

    return run


def test_threads(noisy):
    reference = noisy("--threads=1")
    for threads in (2, 3, 5):
        assert_same_results(noisy(f"--threads={threads}"), reference)


@pytest.mark.repeat
@pytest.mark.parametrize("change", ["-DSTRIDE=1", "-DSTRANGER=true", "--strategy=targets=wide"])
def test_change_is_invisible(noisy, change):
    assert_same_results(noisy(change, "--threads=2"), noisy("--threads=1"))


def test_seed(gennc):
    model = NOISY.replace("FINISH", "")
    first, other = gennc.run(model), gennc.run(model, "--seed=2")
    assert_same_results(gennc.run(model, "-Dseed=2"), other)
    assert not np.array_equal(first["P_0.V"], other["P_0.V"])
    assert not np.array_equal(first["S_0_1.g"][:100], other["S_0_1.g"][:100])


class ExactNetwork:
    """A random network whose every value is a multiple of 1/64, so that no sum rounds."""

    def __init__(self, seed, sizes, batches, shortest):
        random = np.random.default_rng(seed)
        self.sizes, self.batches = sizes, batches
        self.axonal = {pair: shortest + int(random.choice([0, 0, 0, 2, 17])) for pair in PAIRS}

    def connectivity(self, source, target):
        if source == target == 2:
            return ""
        pairs = self.sizes[source] * self.sizes[target]
        per_row = min(12, 12 * self.sizes[target] // self.sizes[source] + 1)
        snippets = [
            f"FixedProbability(prob = {per_row * self.sizes[source] / pairs})",
            f"FixedNumberTotalWithReplacement(num = {per_row * self.sizes[source]})",
            "FixedNumberPreWithReplacement(num = 2)",
        ]
        return f"connectivity = {snippets[(source + target) % 3]};"

    def source(self):
        groups, names = "", [f"P[{i}].V" for i in range(3)]
        for i, size in enumerate(self.sizes):
            groups += f"population P[{i}] : {size} of Cell(); record P[{i}].spikes;\n"
        for (i, j), delay in self.axonal.items():
            connectivity = self.connectivity(i, j)
            pulse = "StaticPulse(g = WEIGHT)"
            names += [f"S{i}{j}.g"] + [f"S{i}{j}.pre", f"S{i}{j}.post"] * bool(connectivity)
            if i != 1:
                pulse = "StaticPulseDendriticDelay(g = WEIGHT, d = Whole(low = 0, high = 11))"
                names.append(f"S{i}{j}.d")
            groups += (
                f"synapses S{i}{j} : P[{i}] -> P[{j}] {{ {connectivity} weight_update = {pulse}; "
                f"axonal_delay_steps = {delay}; }}\n"
            )
        return f"""
            model exact {{ dt = 1.0; batch_size = {self.batches}; }}
            var_init Whole {{
                param int low, high;
                param scalar unit = 1.0;
                init {{ value = (low + (int)(gennrand() % (high - low + 1))) * unit; }}
            }}
            const WEIGHT = Whole(low = -20, high = 20, unit = 1.0 / 64);
            neuron_model Cell {{
                var scalar V = 0.0;
                sim {{ V += Isyn + (1 + (id + 5 * batch) % 13) / 64.0; }}
                threshold_condition = V >= 2.0;
                reset {{ V -= 2.0; }}
            }}
            {groups}
            run {{ step(7); step({STEPS - 7}); {saves(*names)} }}
            """

    def deliver(self, run, pair, spiked, inputs):
        """Adds the effects of this step's spikes to `inputs`, whose first slot is the next step."""
        name = "S{}{}".format(*pair)
        weights = run[f"{name}.g"]
        if weights.ndim == 2:
            pre, post = np.indices(weights.shape).reshape(2, -1)
        else:
            pre, post = run[f"{name}.pre"], run[f"{name}.post"]
        delays = run.saved.get(f"{name}.d", np.zeros(weights.shape, int)).ravel()
        batch, synapse = np.nonzero(spiked[:, pre])
        slots = delays[synapse].astype(int) + self.axonal[pair]
        np.add.at(inputs, (slots, batch, post[synapse]), weights.ravel()[synapse])

    def check(self, run):
        """Simulates the connectivity that `run` saved, and compares."""
        batch = np.arange(self.batches)[:, None]
        drives = [(1 + (np.arange(size) + 5 * batch) % 13) / 64 for size in self.sizes]
        voltages = [np.zeros(drive.shape) for drive in drives]
        inputs = [np.zeros((STEPS + 40, *drive.shape), np.float32) for drive in drives]
        spikes = [[] for _ in self.sizes]
        for step, i in itertools.product(range(STEPS), range(3)):
            voltages[i] += inputs[i][step] + drives[i]
            spiked = voltages[i] >= 2
            voltages[i][spiked] -= 2
            spikes[i].append(np.insert(np.argwhere(spiked), 0, step, axis=1))
            for j in range(3):
                self.deliver(run, (i, j), spiked, inputs[j][step + 1 :])
        for i, size in enumerate(self.sizes):
            recorded = run[f"P_{i}.spikes"]
            assert len(recorded) > size
            columns = [recorded[field] for field in ("time", "batch", "neuron")]
            np.testing.assert_array_equal(np.stack(columns, 1), np.concatenate(spikes[i]))
            np.testing.assert_array_equal(run[f"P_{i}.V"], voltages[i].squeeze())


NETWORKS = {
    "single": ExactNetwork(1, (2000, 777, 70), batches=1, shortest=0),
    "batched": ExactNetwork(2, (1025, 1500, 33), batches=3, shortest=4),
}
networks = pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)


@networks
@pytest.mark.parametrize(
    "strategy",
    [
        "lanes=vector",
        "lanes=one",
        "targets=wide",
        "storage=apart",
        "delivery=on_arrival",
        pytest.param("delivery=when_due", marks=pytest.mark.quick),
    ],
)
def test_strategy_against_numpy(gennc, network, strategy):
    source, option = network.source(), f"--strategy={strategy}"
    if strategy == "storage=apart":
        assert "storage=joined" in gennc.strategies(source) - gennc.strategies(source, option)
    else:
        assert strategy in gennc.strategies(source, option)
    run = gennc.run(source, option, "--threads=3")
    network.check(run)
    assert_same_results(gennc.run(source, "--threads=1"), run)


@networks
@needs_avx2
@pytest.mark.repeat
def test_avx2_builds_and_runs_the_same_network(gennc, network):
    source = network.source()
    assert_same_results(gennc.run(source, "--arch=x86-64-v3"), gennc.run(source))


@pytest.mark.parametrize("targets", ["narrow", "wide"])
def test_more_targets_than_a_block_holds(gennc, targets):
    network = ExactNetwork(3, (600, 70_001, 40), batches=1, shortest=1)
    source, option = network.source(), f"--strategy=targets={targets}"
    assert f"targets={targets}" in gennc.strategies(source, option)
    run = gennc.run(source, option, "--threads=1")
    network.check(run)
    assert_same_results(gennc.run(source, option, "--threads=3"), run)


@networks
@pytest.mark.cuda
def test_cuda_builds_and_runs_the_same_network(gennc, network):
    source = network.source()
    assert_same_results(gennc.run(source, *CUDA), gennc.run(source))
