"""Recorded variables."""

import numpy as np

MODEL = """
    model recorded {{ dt = 1.0; batch_size = 2; }}
    neuron_model Counter {{ var int n = 0; sim {{ n += 1 + id + 1000 * batch; }} }}
    weight_update_model Ageing {{ var double age; synapse_dynamics {{ age += 1.0; }} }}
    custom_update_model Greatest {{
        ref int n;
        var int most : REDUCE_ALL_MAX;
        update {{ most = n; }}
    }}
    custom_update_model Clear {{ ref int n; update {{ n = 0; }} }}
    population P : 700 of Counter();
    synapses S : P -> P {{
        connectivity = edges(pre = [2, 0, 1], post = [0, 0, 0]);
        weight_update = Ageing(age = [100, 200, 300]);
    }}
    custom_update U : Greatest(n = P.n) in after_step;
    custom_update C : Clear(n = P.n) in clear;
    {}
"""
RATES = 1 + np.arange(700) + 1000 * np.arange(2)[:, None]


def test_samples_follow_their_steps(gennc, backend):
    source = MODEL.format("""
        record P.n { every = 3; neurons = [699, 4, 4]; }
        record S.age { every = 4; }
        record U.most;
        run { step(2); step(4); update(clear); t = 0; step(4); }
        """)
    run = gennc.run(source, *backend)
    assert (
        run["P.n.record"].tolist() == np.multiply.outer([3, 6, 3], RATES[:, [699, 4, 4]]).tolist()
    )
    assert run["S.age.record"].tolist() == [[[104, 204, 304]] * 2, [[108, 208, 308]] * 2]
    assert run["U.most.record"].tolist() == [1700 * n for n in (1, 2, 3, 4, 5, 6, 1, 2, 3, 4)]


def test_long_recordings_stream_to_disk(gennc):
    run = gennc.run(MODEL.format("record P.n; record S.age { every = 999; } run { step(500); }"))
    assert np.array_equal(run["P.n.record"], np.multiply.outer(np.arange(1, 501), RATES))
    assert run["S.age.record"].shape == (0, 2, 3)
