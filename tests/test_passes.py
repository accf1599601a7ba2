"""Deferral, runs of diagonals and cohorts change no bit, and `explain` says what rules one out."""

import re

import numpy as np
import pytest

from harness import assert_same_results, saves

TRACES = """
    model traces {{ dt = 1.0; batch_size = {batch}; }}
    neuron_model Cell {{
        var scalar V = Uniform(min = 0.0, max = 1.0), trace = 0.0;
        var uint8_t count = 0;
        var scalar gain : READ_ONLY = 1.0;
        sim {{ V += 0.1 * gennrand_uniform() + Isyn; trace *= 0.9; }}
        threshold_condition = V > 1.0;
        reset {{ V = 0.0; trace += 1.0; count++; }}
    }}
    weight_update_model Eligible {{
        param scalar decay;
        var scalar w : READ_ONLY = Normal(mean = 0.0, sd = 0.01);
        var scalar e = 0.0;
        var double sum = 0.0;
        pre_ref scalar trace : READ_ONLY;
        post_ref scalar V : READ_ONLY, gain : READ_ONLY;
        post_ref uint8_t count : READ_ONLY;
        pre_spike_syn {{ addToPost(w); {on_spike} }}
        synapse_dynamics {{
            e = decay * e + trace * V * gain + w * count;
            sum += e * t + gennrand_uniform() + id_pre;
            {each_step}
        }}
    }}
    custom_update_model Raise {{ ref scalar x; update {{ x += 0.25; }} }}
    population A : {pre} of Cell();
    population B : {post} of Cell();
    synapses S : A -> B {{
        weight_update = Eligible(decay = dynamic(0.9), trace = A.trace, V = B.V, gain = B.gain,
                                 count = B.count);
        {settings}
    }}
    custom_update Voltage : Raise(x = B.V) in voltage;
    custom_update Gain : Raise(x = B.gain) in gain;
    custom_update Eligibility : Raise(x = S.e) in eligibility;
    {more}
    run {{
        step(5); update(voltage); step(40); update(gain); step(7); update(eligibility); step(3);
        S.decay = 0.5; step(18); t = 0; step(9);
        {saves}
    }}"""


def traces(batch=1, pre=70, post=150, **parts):
    blank = dict.fromkeys(("on_spike", "each_step", "settings", "more"), "")
    return TRACES.format(
        batch=batch, pre=pre, post=post, saves=saves("S.e", "S.sum"), **blank | parts
    )


@pytest.mark.parametrize(
    "source",
    [
        traces(),
        traces(pre=17, post=2000),
        traces(batch=3),
        traces(batch=4, more="custom_update Always : Raise(x = A.trace) in after_step;"),
    ],
    ids=["whole rows", "pieces of rows", "blocks of a batch", "instances apart"],
)
def test_deferred_dynamics_change_no_bit(gennc, source):
    assert "dynamics=deferred" in gennc.strategies(source)
    reference = gennc.run(source, "--strategy=dynamics=each_step", "--threads=1")
    assert np.all(reference["S.sum"] != 0)
    for threads in (1, 2):
        assert_same_results(gennc.run(source, f"--threads={threads}"), reference)


def refusals(gennc, source):
    explained = gennc("explain", gennc.write("m.gdl", source)).stdout
    return dict(re.findall(r"not (\w+), since (.*)", explained))


@pytest.mark.quick
@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        ({"each_step": "addToPost(e);"}, "it feeds neurons"),
        ({"each_step": "assert(e < 9);"}, "it has a check that may stop the run"),
        ({"on_spike": "addToPost(e);"}, "other code uses `S.e` in every step"),
        ({"settings": "axonal_delay_steps = 2;"}, "it sees its neurons with a delay"),
        (
            {"batch": 2, "more": "custom_update Always : Raise(x = B.gain) in after_step;"},
            "other code uses `B.gain` in every step",
        ),
    ],
)
def test_dynamics_that_matter_now_are_not_deferred(gennc, parts, reason):
    assert refusals(gennc, traces(**parts))["deferred"] == reason


def convolution(connectivity, pre, post, snippet=""):
    return f"""
        model convolution {{ dt = 1.0; }}
        neuron_model Cell {{
            var scalar V = Uniform(min = 0.0, max = 1.0);
            sim {{ V += Isyn; }}
            threshold_condition = gennrand_uniform() < 0.3;
        }}
        custom_update_model Gradient {{
            pre_ref scalar x : READ_ONLY;
            post_ref scalar y : READ_ONLY;
            var scalar total : REDUCE_TO_KERNEL_SUM;
            update {{ total = x * y; }}
        }}
        {snippet}
        population A : {pre} of Cell();
        population B : {post} of Cell();
        synapses S : A -> B {{
            matrix = TOEPLITZ;
            connectivity = {connectivity};
            weight_update = StaticPulse(g = Normal(mean = 0.0, sd = 1.0));
        }}
        custom_update G : Gradient(x = A.V, y = B.V) -> S in learn;
        run {{ step(6); update(learn); {saves("B.V", "G.total")} }}"""


def conv2d(channels):
    sizes = (
        "conv_kh = 3, conv_kw = 2, conv_ih = 6, conv_iw = 7, conv_ic = 2, conv_oh = 4, conv_ow = 6"
    )
    return convolution(f"Conv2D({sizes}, conv_oc = {channels})", 84, 24 * channels)


def band(code):
    snippet = f"""toeplitz_connectivity Band {{
        kernel_size = [60]; max_row_length = 60;
        diagonal_build {{ for_each_synapse {{ {code} }} }}
    }}"""
    return convolution("Band()", 50, 200, snippet)


# A run's first lanes lie before the first target, or before the kernel.
CLIPPED = """const int place = id_diag % 20, post = 3 * id_pre + id_diag / 20 + place - 9;
             if (post >= 0 && place >= 4) addSynapse(post, place - 4);"""


@pytest.mark.parametrize(
    "source", [conv2d(3), conv2d(40), band(CLIPPED)], ids=["3", "40", "clipped"]
)
def test_runs_of_diagonals_change_no_bit(gennc, source):
    assert "diagonals=runs" in gennc.strategies(source)
    reference = gennc.run(source, "--strategy=diagonals=flat", "--threads=1")
    for threads in (1, 3):
        assert_same_results(gennc.run(source, f"--threads={threads}"), reference)


@pytest.mark.quick
def test_explain_says_what_ruled_out_a_strategy(gennc):
    assert (
        "more with `id_diag`" in refusals(gennc, band("addSynapse(id_diag, id_diag / 2);"))["runs"]
    )
    assert (
        "does not divide" in refusals(gennc, band("addSynapse(id_diag % 7, id_diag / 7);"))["runs"]
    )
    sparse = traces(settings="connectivity = FixedProbability(prob = 0.9);")
    assert refusals(gennc, sparse) == {
        "deferred": "its matrix is not dense",
        "joined": "its synapses do more than pass on spikes",
    }


def test_cohorts_change_no_bit(gennc):
    source = """
        model tiny { dt = 1.0; batch_size = 70; }
        neuron_model Cell {
            var scalar V = 0.0;
            sim { V = 0.9 * V + 0.3 * gennrand_uniform() + Isyn; }
            threshold_condition = V > 1.0;
            reset { V = 0.0; }
        }
        population A : 5 of Cell();
        population B : 11 of Cell();
        record B.spikes;
        const SOME = FixedProbability(prob = 0.5);
        const WEIGHT = Uniform(min = 0.0, max = 0.2);
        synapses Dense : A -> B { weight_update = StaticPulse(g = WEIGHT); axonal_delay_steps = 2; }
        synapses Due : B -> A {
            connectivity = SOME;
            weight_update = StaticPulseDendriticDelay(g = WEIGHT, d = Binomial(n = 5, p = 0.5));
        }
        synapses Learning : B -> B {
            connectivity = SOME;
            weight_update = STDP(tauPlus = 20.0, tauMinus = 20.0, Aplus = 0.01, Aminus = 0.01,
                                 Wmin = 0.0, Wmax = 0.2, g = WEIGHT);
        }
        run { step(100); save(A.V); save(B.V); save(Learning.g); }
        """
    one_by_one = gennc.run(source, "--threads=70")
    assert len(np.unique(one_by_one["B.spikes"]["batch"])) == 70
    for threads in 1, 3:
        assert_same_results(gennc.run(source, f"--threads={threads}"), one_by_one)
