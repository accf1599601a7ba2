"""What the compiler does to passes and loops for speed must leave their results alone."""

import numpy as np
import pytest

from harness import assert_same_results, gdl_list, saves

STEPS = 5


def feedback_model(size, batch, assertion=""):
    """What a softmax makes of one step's voltages drives the next step."""
    return f"""
        model feedback {{ precision = double; dt = 1.0; batch_size = {batch}; }}
        neuron_model Cell {{
            var scalar V = 0.0, p = 0.0, age = 0.0;
            sim {{ V = 0.5 * V + p + sin(id + 0.7 * batch + t); }}
        }}
        custom_update_model Softmax {{
            ref scalar x : READ_ONLY, p;
            var scalar peak : REDUCE_NEURON_MAX, total : REDUCE_NEURON_SUM;
            update {{ peak = x; {assertion} }}
            update {{ total = exp(x - peak); }}
            update {{ p = exp(x - peak) / total; }}
        }}
        custom_update_model Age {{ ref scalar age; update {{ age += t; }} }}
        population Out : {size} of Cell();
        population Other : 700 of Cell();
        custom_update Normalise : Softmax(x = Out.V, p = Out.p) in after_step;
        custom_update Older : Age(age = Out.age) in after_step;
        record Out.p;
        run {{ step(2); step({STEPS - 2}); {saves("Out.age", "Other.V")} }}"""


def expected_probabilities(size, batch):
    v, p, history = 0, 0, []
    for t in range(STEPS):
        v = 0.5 * v + p + np.sin(np.arange(size) + 0.7 * np.arange(batch)[:, None] + t)
        p = np.exp(v) / np.exp(v).sum(1, keepdims=True)
        history.append(p)
    return np.array(history)


@pytest.mark.parametrize(("size", "batch"), [(10, 67), (300, 3)])
def test_a_softmax_runs_within_the_step(gennc, backend, size, batch):
    source = feedback_model(size, batch)
    options = (*backend, "--strategy=launch=graph")
    explained = gennc("explain", gennc.write("m.gdl", source), *options).stdout
    assert "after_step, fused with the step" in explained
    run = gennc.run(source, *options, env={"GENNC_SIMT_RACES": "1"})
    np.testing.assert_allclose(run["Out.p.record"], expected_probabilities(size, batch), rtol=1e-12)
    assert (run["Out.age"] == sum(range(STEPS + 1))).all()


@pytest.mark.parametrize("batch", [1, 3, 12])
def test_fusion_and_threads_change_no_bit(gennc, batch):
    source = feedback_model(20000, batch)
    reference = gennc.run(source, "--strategy=fusion=apart", "--threads=1")
    for threads in (1, 2, 3):
        assert_same_results(gennc.run(source, f"--threads={threads}"), reference)


def test_a_fault_in_a_fused_pass_keeps_the_steps_before_it(gennc):
    source = feedback_model(10, 8, "assert(t < (batch == 5 ? 4.0 : 5.0));")
    result = gennc("run", gennc.write("m.gdl", source), "--results=out", "--threads=2", status=1)
    assert "assertion failed" in result.stderr
    kept = np.load(gennc.folder / "out/Out.p.record.npy")
    np.testing.assert_allclose(kept, expected_probabilities(10, 8)[:3], rtol=1e-12)


@pytest.mark.parametrize(
    ("term", "lanes", "expected"),
    [
        ("1", "batch", lambda batch, neuron: 1),
        ("id", "vector", lambda batch, neuron: neuron),
        ("batch", "vector", lambda batch, neuron: batch),
        ("bias", "vector", lambda batch, neuron: 10 * neuron),
        ("gain", "vector", lambda batch, neuron: 100 * batch),
    ],
)
def test_lanes_run_across_instances_only_if_the_code_cannot_tell(gennc, term, lanes, expected):
    batch, neuron = np.indices((9, 3))
    source = f"""
        model m {{ batch_size = 9; }}
        neuron_model Holder {{ var int x, bias : READ_ONLY, gain : READ_ONLY_SHARED_NEURON; }}
        custom_update_model Add {{
            ref int x, bias : READ_ONLY, gain : READ_ONLY;
            var int total : REDUCE_ALL_SUM;
            update {{ x += {term}; total = x; }}
        }}
        population P : 3 of Holder(x = {gdl_list(batch * neuron)}, bias = [0, 10, 20],
                                   gain = {gdl_list(100 * batch[:, 0])});
        custom_update U : Add(x = P.x, bias = P.bias, gain = P.gain) in all;
        run {{ update(all); {saves("P.x", "U.total")} }}"""
    assert f"lanes={lanes}" in gennc.strategies(source)
    run, x = gennc.run(source), batch * neuron + expected(batch, neuron)
    assert run["P.x"].tolist() == x.tolist()
    assert run["U.total"] == x.sum()


@pytest.mark.parametrize("lanes", ["vector", "one"])
def test_a_long_batch_of_doubles_loses_nothing(gennc, lanes):
    source = """
        model m { precision = double; batch_size = 60000; }
        neuron_model Holder { var scalar x = [0.1, INFINITY]; }
        custom_update_model Sum {
            ref scalar x : READ_ONLY;
            var scalar total : REDUCE_BATCH_SUM;
            update { total = x; }
        }
        population P : 2 of Holder();
        custom_update U : Sum(x = P.x) in all;
        run { update(all); save(U.total); }"""
    total = gennc.run(source, f"--strategy=lanes={lanes}")["U.total"]
    np.testing.assert_allclose(total, [6000, np.inf], rtol=4e-16)


def test_an_unrolled_loop_gives_what_the_loop_does(gennc, backend):
    source = f"""
        neuron_model Counter {{
            array int most;
            var int n = 0, rest = 0, same_n = 0, same_rest = 0;
            sim {{
                int count = 0, step = 1, left = id;
                while (left > step && count < 6) {{
                    const int taken = step + left % 2;
                    left -= taken;
                    step *= 2;
                    count++;
                }}
                n = count + 10 * step;
                rest = left;

                const int limit = most[0];
                for (count = 0, step = 1, left = id; left > step && count < limit; count++) {{
                    left -= step + left % 2;
                    step *= 2;
                }}
                same_n = count + 10 * step;
                same_rest = left;
            }}
        }}
        population P : 150 of Counter(most = [6]);
        run {{ step(1); {saves("P.n", "P.rest", "P.same_n", "P.same_rest")} }}"""
    run = gennc.run(source, *backend)
    assert set(run["P.n"] % 10) == set(range(7))
    assert run["P.n"].tolist() == run["P.same_n"].tolist()
    assert run["P.rest"].tolist() == run["P.same_rest"].tolist()


@pytest.mark.parametrize("targets", [37, 600])
def test_dense_rows_in_bands(gennc, targets):
    weights = np.random.default_rng(1).integers(-9, 10, (41, targets))
    source = f"""
        model m {{ dt = 1.0; }}
        neuron_model Source {{ threshold_condition = id % 5 != 0; }}
        neuron_model Sink {{ var scalar own = 0.0, sum = 0.0; sim {{ own = id % 3; sum = Isyn; }} }}
        weight_update_model Twice {{
            var scalar w;
            post_ref scalar own : READ_ONLY;
            pre_spike_syn {{ addToPost(w); if (w > 0.0) addToPost(own * id_pre); }}
            synapse_dynamics {{ w += own; }}
        }}
        population A : 41 of Source();
        population B : {targets} of Sink();
        synapses S : A -> B {{ weight_update = Twice(w = {gdl_list(weights)}, own = B.own); }}
        run {{ step(2); {saves("S.w", "B.sum")} }}"""
    run, own, pre = gennc.run(source), np.arange(targets) % 3, np.arange(41)[:, None]
    weights += own
    assert run["S.w"].tolist() == weights.tolist()
    given = (weights + (weights > 0) * own * pre) * (pre % 5 != 0)
    assert run["B.sum"].tolist() == given.sum(0).tolist()


@pytest.mark.parametrize(
    "wiring",
    [
        "",
        "connectivity = FixedProbability(prob = 0.3);",
        "matrix = PROCEDURAL; connectivity = FixedProbability(prob = 0.3);",
    ],
    ids=["dense", "sparse", "procedural"],
)
def test_rows_inputs_and_draws_can_follow_a_step(gennc, wiring):
    source = f"""
        model m {{ dt = 1.0; batch_size = 6; }}
        neuron_model Cell {{
            var scalar V = 0.0, pull = 0.0;
            sim {{ V = 0.9 * V + Isyn + gennrand_uniform() - 0.001 * pull; }}
            threshold_condition = V > 2.0;
            reset {{ V = 0.0; }}
        }}
        custom_update_model Gather {{
            pre_ref scalar x : READ_ONLY;
            post_ref scalar pull : REDUCE_SUM;
            update {{ pull = x; }}
        }}
        custom_update_model Jitter {{ ref scalar x; update {{ x += 0.01 * gennrand_uniform(); }} }}
        population P : 90 of Cell();
        synapses S : P -> P {{
            {wiring} weight_update = StaticPulse(g = 0.01); postsynaptic = ExpCurr(tau = 3.0);
            axonal_delay_steps = 2;
        }}
        custom_update G : Gather(x = P.V, pull = P.pull) -> S in after_step;
        custom_update J : Jitter(x = S.out_post) in after_step;
        record P.spikes;
        run {{ step(7); step(23); {saves("P.V", "P.pull")} }}"""
    assert "fused with the step" in gennc("explain", gennc.write("m.gdl", source)).stdout
    reference = gennc.run(source, "--strategy=fusion=apart", "--threads=1")
    assert len(reference["P.spikes"]) > 0
    for threads in (1, 3, 4):
        assert_same_results(gennc.run(source, f"--threads={threads}"), reference)
