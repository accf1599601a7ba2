"""Every block and name of a weight update model, against the timing rules written out in NumPy.

All values are small whole numbers, so that any order of summation gives the same bits.
"""

import numpy as np
import pytest

from harness import CUDA, assert_same_results, needs_avx2, saves

STEPS, KICK, LONGEST = 40, 17, 5
TIMES = [
    f"{prev}{kind}_{side}"
    for prev in ("", "prev_")
    for kind in ("st", "set")
    for side in ("pre", "post")
]
NEVER = -5
WEIGHTED_TIMES = " + ".join(
    f"{i + 1} * ((int)fmax({name}, {NEVER}.0) + 9)" for i, name in enumerate(TIMES)
)

MODELS = f"""
neuron_model Cell {{
    var int V = 3, total = 0, back = 0;
    input scalar returned = 0.0;
    sim {{
        total = (total * 3 + (int)Isyn) % 1009;
        back = (back * 3 + (int)returned) % 1009;
        V = (V * 5 + id + batch + total) % 23;
    }}
    threshold_condition = V % 4 == 0;
    reset {{ V += 2; }}
}}
postsynaptic_model Counting {{
    var int seen = 1;
    sim {{ injectCurrent(inSyn); seen = (seen + (int)inSyn) % 7; inSyn = 0.0; }}
}}
weight_update_model Rule {{
    param bool looks_back, feeds_pre;
    var int w = 1;
    pre_var int x = 2;
    post_var int y = 4;
    pre_ref int Vpre : READ_ONLY;
    post_ref int Vpost : READ_ONLY;
    psm_ref int seen : READ_ONLY;
    pre_dynamics {{ x = (x + Vpre + (int)fmax(st_pre, {NEVER}.0) + 9) % 11; }}
    post_dynamics {{ y = (y + Vpost + seen) % 13; }}
    pre_spike {{ x += Vpre; }}
    post_spike {{ y += (int)fmax(st_post, {NEVER}.0) + 9; }}
    pre_event_threshold_condition = (Vpre + x) % 3 == 0;
    post_event_threshold_condition = y % 2 == 0 && t - set > 2.0;
    synapse_dynamics {{
        w = (w * 2 + {WEIGHTED_TIMES}) % 101;
        addToPost(w % 2);
    }}
    pre_event_syn {{ w = (w * 3 + Vpre) % 101; addToPostDelay(w, id_post % 3); }}
    pre_spike_syn {{
        const int old = looks_back ? Vpost[(id_pre + w) % {LONGEST + 1}] + y[2] : 0;
        w = (w * 5 + y + Vpost + old) % 101;
        addToPost(w);
        if (feeds_pre) addToPre(w);
    }}
    post_event_syn {{ w = (w * 7 + seen + id_pre) % 101; }}
    post_spike_syn {{ w = (w * 11 + x + id_post) % 101; if (feeds_pre) addToPre(w); }}
}}
custom_update_model Kick {{ ref int V; update {{ V += 1; }} }}
custom_update_model Overwrite {{ ref int x : BROADCAST; update {{ x = id % 5; }} }}
"""


class Past:
    """A variable's value at the end of each step."""

    def __init__(self, shape, first):
        self.first = np.full(shape, first)
        self.now = self.first.copy()
        self.ends = []

    def at(self, step):
        return self.first if step < 0 else self.now if step >= len(self.ends) else self.ends[step]


class Cells:
    def __init__(self, batches, size):
        shape = (batches, size)
        self.ids, self.batch = np.arange(size), np.arange(batches)[:, None]
        self.V, self.st, self.fired = Past(shape, 3), Past(shape, NEVER), Past(shape, False)
        self.total, self.back = np.zeros((2, *shape), int)

    def integrate(self, forward, returned):
        self.total = (self.total * 3 + forward) % 1009
        self.back = (self.back * 3 + returned) % 1009
        self.V.now = (self.V.now * 5 + self.ids + self.batch + self.total) % 23
        self.fired.now = self.V.now % 4 == 0

    def reset(self, k):
        self.V.now = self.V.now + 2 * self.fired.now
        self.st.now = np.where(self.fired.now, k, self.st.now)


def reference(pre, post, sizes, batches, a, b, looks_back, feeds_pre):
    A, B = Cells(batches, sizes[0]), Cells(batches, sizes[1])
    left, right = A.total.shape, B.total.shape
    x, y, seen = Past(left, 2), Past(right, 4), Past(right, 1)
    events, event_times = (
        (Past(left, False), Past(right, False)),
        (Past(left, NEVER), Past(right, NEVER)),
    )
    pasts = [A.V, A.st, A.fired, B.V, B.st, B.fired, x, y, seen, *events, *event_times]
    w = np.ones((batches, len(pre)), int)
    waiting = np.zeros((STEPS + 3, *right), int)
    rows = np.arange(batches)[:, None]

    for k in range(STEPS):
        if k == KICK:
            A.V.now, B.V.now = A.V.now + 1, B.V.now + 1
            x.first = x.now = np.broadcast_to(A.ids % 5, left)
            x.ends = [x.now] * len(x.ends)

        def source(past, older=0, k=k):
            return past.at(k - 1 - a - older)[:, pre]

        def target(past, older=0, k=k):
            return past.at(k - 1 - b - older)[:, post]

        times = []
        for older in (0, 1):
            for pair in ((A.st, B.st), event_times):
                for fired, delay in ((source(pair[0], older), a), (target(pair[1], older), b)):
                    times.append(np.where(fired == NEVER, NEVER, fired + delay + 1))
        w = (w * 2 + sum((i + 1) * (time + 9) for i, time in enumerate(times))) % 101
        np.add.at(waiting, (k, rows, post), w % 2)

        w = np.where(source(events[0]), (w * 3 + source(A.V)) % 101, w)
        np.add.at(waiting, (k + post % 3, rows, post), w * source(events[0]))

        voltages = np.array([target(B.V, d - b) for d in range(LONGEST + 1)])
        old = np.take_along_axis(voltages, (pre + w)[None] % (LONGEST + 1), 0)[0] + target(y, 2 - b)
        w = np.where(source(A.fired), (w * 5 + target(y) + target(B.V) + looks_back * old) % 101, w)
        np.add.at(waiting, (k, rows, post), w * source(A.fired))
        returned = np.zeros(left, int)
        np.add.at(returned, (rows, pre), w * source(A.fired) * feeds_pre)

        w = np.where(target(events[1]), (w * 7 + target(seen) + pre) % 101, w)
        w = np.where(target(B.fired), (w * 11 + source(x) + post) % 101, w)
        np.add.at(returned, (rows, pre), w * target(B.fired) * feeds_pre)

        for past in pasts if k > 0 else ():
            past.ends.append(past.now)
        seen.now = (seen.now + waiting[k]) % 7
        A.integrate(0, returned)
        B.integrate(waiting[k], 0)
        x.now = (x.now + A.V.now + A.st.now + 9) % 11
        y.now = (y.now + B.V.now + seen.now) % 13
        events[0].now = (A.V.now + x.now) % 3 == 0
        events[1].now = (y.now % 2 == 0) & (k - event_times[1].now > 2)
        for event, time in zip(events, event_times, strict=True):
            time.now = np.where(event.now, k, time.now)
        x.now = x.now + A.V.now * A.fired.now
        y.now = y.now + (B.st.now + 9) * B.fired.now
        A.reset(k)
        B.reset(k)
    return {"S.w": w, "S.x": x.now, "S.y": y.now, "A.back": A.back, "B.total": B.total}


def network(gennc, is_dense, batches, a, b, looks_back, feeds_pre):
    """The model, and what it should save."""
    sizes = (70, 130) if is_dense else (200, 150)
    pairs = np.arange(sizes[0] * sizes[1])
    if not is_dense:
        pairs = np.random.default_rng(5).choice(pairs, 4000)
    pre, post = np.divmod(pairs, sizes[1])
    np.save(gennc.folder / "pre.npy", pre)
    np.save(gennc.folder / "post.npy", post)
    edges = 'connectivity = edges(pre = file("pre.npy"), post = file("post.npy"));'
    wanted = reference(pre, post, sizes, batches, a, b, looks_back, feeds_pre)
    source = f"""
        model plastic {{ dt = 1.0; batch_size = {batches}; }} {MODELS}
        population A : {sizes[0]} of Cell();
        population B : {sizes[1]} of Cell();
        synapses S : A -> B {{
            {"" if is_dense else edges}
            postsynaptic = Counting();
            weight_update = Rule(looks_back = {looks_back}, feeds_pre = {feeds_pre}, Vpre = A.V,
                                 Vpost = B.V, seen = S.psm.seen);
            axonal_delay_steps = {a};
            back_prop_delay_steps = {b};
            max_dendritic_delay_timesteps = {LONGEST};
            pre_target_var = returned;
        }}
        custom_update KickA : Kick(V = A.V) in kick;
        custom_update KickB : Kick(V = B.V) in kick;
        custom_update Forget : Overwrite(x = S.x) in kick;
        run {{ step({KICK}); update(kick); step({STEPS - KICK}); {saves(*wanted)} }}
        """
    return source, wanted


networks = pytest.mark.parametrize(
    "shape",
    [
        # dense, batches, axonal delay, back-propagation delay, x[d], addToPre
        (0, 1, 0, 0, 0, 0),
        (0, 1, 4, 1, 1, 0),
        (0, 3, 1, 6, 1, 1),
        (1, 1, 0, 2, 1, 1),
        (1, 2, 7, 0, 0, 0),
    ],
    ids=str,
)


def check(gennc, shape, *options):
    source, wanted = network(gennc, *shape)
    run = gennc.run(source, *options, env={"GENNC_SIMT_RACES": "1"})
    for name, values in wanted.items():
        np.testing.assert_array_equal(run[name].ravel(), values.ravel(), err_msg=name)


@networks
def test_timing_with_any_number_of_threads(gennc, shape):
    for threads in (1, 2, 3):
        check(gennc, shape, "--threads", threads)


@networks
@pytest.mark.repeat
@pytest.mark.parametrize(
    "option", ["--strategy=lanes=one", pytest.param("--arch=x86-64-v3", marks=needs_avx2)]
)
def test_timing_with_other_lanes(gennc, shape, option):
    check(gennc, shape, option, "--threads", 2)


@networks
@pytest.mark.cuda
@pytest.mark.parametrize(
    ("launch", "delivery"), [("graph", "by_source"), ("persistent", "by_target")]
)
def test_timing_on_cuda(gennc, shape, launch, delivery):
    check(gennc, shape, *CUDA, f"--strategy=launch={launch}", f"--strategy=delivery={delivery}")


def learner(wiring):
    return f"""
        model learner {{ dt = 1.0; }}
        weight_update_model Noisy {{
            var scalar g;
            post_ref scalar V : READ_ONLY;
            synapse_dynamics {{ addToPre(1e-4 * g * V); }}
            pre_spike_syn {{ addToPost(g); addToPre(0.01 * g); }}
            post_spike_syn {{ g += 0.01 * gennrand_normal(); addToPre(0.02 * g); }}
        }}
        const WEIGHTS = Uniform(min = 0.0, max = 0.2);
        population P : 500 of Izhikevich(a = 0.02, b = 0.2, c = -65.0, d = 8.0,
                                         V = -65.0, U = -13.0);
        current_source Noise : GaussianNoise(mean = 5.0, sd = 10.0) -> P;
        synapses S : P -> P {{ {wiring} weight_update = Noisy(g = WEIGHTS, V = P.V); }}
        synapses T : P -> P {{
            {wiring}
            weight_update = STDP(tauPlus = 20.0, tauMinus = 20.0, Aplus = 0.01, Aminus = 0.012,
                                 Wmin = 0.0, Wmax = 0.2, g = WEIGHTS);
            axonal_delay_steps = 2;
        }}
        run {{ step(150); {saves("P.V", "S.g", "T.g")} }}
        """


@pytest.mark.parametrize("wiring", ["", "connectivity = FixedProbability(prob = 0.2);"])
def test_rounding_does_not_depend_on_threads(gennc, wiring):
    one = gennc.run(learner(wiring), "--threads", 1)
    assert np.isfinite(one["P.V"]).all()
    assert (one["T.g"] == 0).any()
    for threads in (2, 5):
        assert_same_results(gennc.run(learner(wiring), "--threads", threads), one)
