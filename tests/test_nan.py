"""State that becomes NaN ends the run. test_python_nan.py has the rules of the API."""

import numpy as np
import pytest

NOWHERE, NEURONS, DENSE, SPARSE, KERNEL, REDUCTION, REMOVED = range(7)
# What goes wrong and when is data, so that one build serves every test.
MODEL = f"""
model spoilt {{ dt = 0.5; batch_size = 2; }}
const PLAN = file("plan.npy");  // where, the step, and how many steps to run

neuron_model Cell {{
    array int64_t plan;
    var scalar V = 1.0, echo = 0.0, unknown = Unknown(), endless = INFINITY;
    sim {{
        if (plan[0] == {NEURONS} && t == plan[1] * dt && id >= 2 && batch == 1) V = sqrt(-V);
        echo = V;
        unknown += 1.0;
        endless -= endless;
    }}
    threshold_condition = id == 3;
}}
var_init Unknown {{ init {{ value = sqrt(id == 17 ? -1.0 : 1.0); }} }}
weight_update_model Rule {{
    param int own;
    array int64_t plan;
    var double g : READ_WRITE = 1.0;
    pre_spike_syn {{ if (plan[0] == own && id_post == 1) g = log(-g); }}
}}
toeplitz_connectivity Pair {{
    kernel_size = [2];
    max_row_length = 2;
    diagonal_build {{ for_each_synapse {{ addSynapse(id_diag, id_diag); }} }}
}}
weight_update_model Shared {{
    array int64_t plan;
    var scalar g = 1.0;
    pre_spike_syn {{ if (plan[0] == {KERNEL} && id_post == 1) atomic_add_g(log(-g)); }}
}}
custom_update_model Sum {{
    array int64_t plan;
    ref scalar V : READ_ONLY;
    var scalar total : REDUCE_ALL_SUM;
    update {{ total = plan[0] == {REDUCTION} ? sqrt(-V) : V; }}
}}
custom_connectivity_update_model Prune {{
    row_update {{ for_each_synapse {{ remove_synapse(); }} }}
}}

population P : 40 of Cell(plan = PLAN);
synapses Dense : P -> P {{ weight_update = Rule(own = {DENSE}, plan = PLAN); }}
const EDGES = edges(pre = [5, 3, 0], post = [0, 1, 2]);
synapses Sparse : P -> P {{
    connectivity = EDGES; weight_update = Rule(own = {SPARSE}, plan = PLAN);
}}
synapses Pruned : P -> P {{
    connectivity = EDGES; weight_update = Rule(own = {REMOVED}, plan = PLAN);
}}
synapses Kernel : P -> P {{
    matrix = TOEPLITZ; connectivity = Pair(); weight_update = Shared(plan = PLAN);
}}
custom_update Total : Sum(V = P.echo, plan = PLAN) in finish;
custom_connectivity_update Cut : Prune() -> Pruned in finish;
record P.spikes;
run {{ step(P.plan[2]); update(finish); }}
"""


def write_plan(folder, where, when=1, steps=2):
    np.save(folder / "plan.npy", [where, when, steps])


def run(gennc, plan, *options, status):
    write_plan(gennc.folder, *plan)
    gennc.write("spoilt.gdl", MODEL)
    arguments = "run", "spoilt.gdl", "--quiet", "--results=out", "--overwrite", *options
    return gennc(*arguments, status=status).stderr


def test_the_message_names_the_place(gennc, backend):
    synapse = "at the synapse from neuron 3 to neuron 1 in batch instance 0 (the first of 2 "
    places = {
        NEURONS: "`P.V` has become NaN at neuron 2 in batch instance 1 (the first of 38 ",
        DENSE: f"`Dense.g` has become NaN {synapse}",
        SPARSE: f"`Sparse.g` has become NaN {synapse}",
        KERNEL: "`Kernel.g` has become NaN at entry 1 of the kernel in batch instance 0",
        REDUCTION: "`Total.total` has become NaN, ",
    }
    for where, place in places.items():
        message = run(gennc, [where], *backend, status=1)
        assert place in message
        assert "from t = 0 (after 0 steps) to t = 1 (after 2)" in message
        assert ("also in `P.echo`, `Total.total`\n" in message) == (where == NEURONS)
        assert len(np.load(gennc.folder / "out/P.spikes.npy")) == 4


def test_what_began_so_or_is_gone_is_no_fault(gennc, backend):
    for where in (NOWHERE, REMOVED):
        assert run(gennc, [where], *backend, status=0) == ""


@pytest.mark.parametrize(
    ("plan", "times"),
    [
        ((NEURONS, 1500), "from t = 512 (after 1024 steps) to t = 1024 (after 2048)"),
        ((NEURONS, 40000), "from t = 16384 (after 32768 steps) to t = 24576 (after 49152)"),
    ],
)
def test_a_long_run_stops_early(gennc, plan, times):
    for threads in (1, 3):
        assert times in run(gennc, (*plan, 10**15), "--threads", threads, status=1)


def test_synapses_are_searched_too(gennc):
    assert "`Dense.g` has become NaN" in run(gennc, (DENSE, 0, 10**15), "--threads=1", status=1)


def test_nan_can_be_allowed(gennc):
    source = """model meant { allow_nan = true; }
        neuron_model Cell { var scalar V = -1.0; sim { V = sqrt(V); } }
        population P : 1 of Cell();
        run { step(1); save(P.V); }"""
    assert np.isnan(gennc.run(source)["P.V"]).all()
