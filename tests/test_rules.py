"""The edge of the language: what is refused, and cases near it that must come out right.

Most diagnostics are under cases/errors and golden/diagnostics. docs/from-genn.md lists the cases.
"""

import numpy as np
import pytest

from harness import saves

NETWORK = """
model rules { dt = 1.0; batch_size = 2; }
neuron_model Cell {
    var scalar V = 0.0, bias : READ_ONLY = 0.0, gain : READ_ONLY_SHARED_NEURON = 1.0;
    array int table = [1];
    threshold_condition = t == id;
}
custom_update_model Copy { ref scalar x; var scalar own = 0.0; update { own = x; } }
population A : 2 of Cell();
population B : 2 of Cell();
"""
PULSE = "weight_update = StaticPulse(g = 1.0);"


def update(members, code, arguments, over=""):
    return f"""custom_update_model M {{ {members} update {{ {code} }} }}
               synapses S : A -> B {{ {PULSE} }}
               custom_update U : M({arguments}) {over} in all;"""


def synapses(model, arguments="", settings=""):
    return f"""weight_update_model M {{ {model} }}
               synapses S : A -> B {{ weight_update = M({arguments}); {settings} }}"""


REFUSED = {
    "name_starts_with_digit": ("neuron_model M { var scalar 2x; }", "2x"),
    "model_defined_twice": ("neuron_model Cell {}", "Cell"),
    "integer_precision": ("model m { precision = int; }", "double"),
    "integer_time": ("model m { time_precision = int; }", "double"),
    "number_for_array": ("population C : 1 of Cell(table = 1);", "takes a list"),
    "array_of_other_type": (update("array_ref scalar x;", "", "x = A.table", "-> A"), "has int"),
    "array_as_variable": (update("ref int x;", "", "x = A.table"), "array_ref"),
    "input_written": ("neuron_model M { input scalar x = 0.0; sim { x = 1.0; } }", "`x`"),
    "isyn_written": ("neuron_model M { sim { Isyn = 1.0; } }", "`Isyn`"),
    "derived_written": ("neuron_model M { derived scalar x = 1.0; sim { x++; } }", "`x`"),
    "broadcast_read": (update("ref scalar x : BROADCAST;", "x = x;", "x = A.V"), "BROADCAST"),
    "broadcast_added_to": (update("ref scalar x : BROADCAST;", "x += 1;", "x = A.V"), "`x`"),
    "broadcast_lacks_axis": (
        update("ref scalar x : BROADCAST, y;", "x = y;", "x = A.gain, y = A.V"),
        "lacks the neuron axis",
    ),
    "source_writes_neuron": (
        "current_source_model M { ref scalar V; injection { V = 1.0; } }",
        "`V`",
    ),
    "postsynaptic_writes_neuron": (
        "postsynaptic_model M { ref scalar V; sim { V = 1.0; } }",
        "`V`",
    ),
    "synapse_writes_neuron": (
        synapses("post_ref scalar V; pre_spike_syn { V = 1.0; }", "V = B.V"),
        "`V`",
    ),
    "spike_code_writes_neuron": (
        synapses("pre_ref scalar V; pre_spike { V = 1.0; }", "V = A.V"),
        "`V`",
    ),
    "source_refers_elsewhere": (
        "current_source_model M { ref scalar V; } current_source I : M(V = B.V) -> A;",
        "must point into `A`",
    ),
    "synapse_refers_elsewhere": (synapses("pre_ref scalar V;", "V = B.V"), "must point into `A`"),
    "unknown_post_input": (synapses("", "", "post_target_var = V;"), "no input `V`"),
    "unknown_pre_input": (synapses("", "", "pre_target_var = V;"), "no input `V`"),
    "no_dendritic_slots": (synapses("", "", "max_dendritic_delay_timesteps = 0;"), "at least 1"),
    "cycle_of_updates": (
        "custom_update U : Copy(x = W.own) in all; custom_update W : Copy(x = U.own) in all;",
        "lead back",
    ),
    "two_synapse_groups": (
        update("ref scalar x, y;", "", "x = S.g, y = T.g") + f"synapses T : A -> B {{ {PULSE} }}",
        "synapses of `T`",
    ),
    "shared_by_synapses_in_update": (
        update("var scalar x : READ_ONLY_SHARED_NEURON = 0.0;", "", "", "-> S"),
        "neuron axis",
    ),
    "broadcast_delay_over_synapses": (
        update("var scalar x : BROADCAST_DELAY = 0.0;", "", "", "-> S"),
        "neuron axis",
    ),
    "shared_by_synapses": (
        synapses("var scalar x : READ_ONLY_SHARED_NEURON = 0.0;"),
        "READ_ONLY_SHARED_NEURON",
    ),
    "transpose_to_other_type": (
        synapses("var int g : READ_ONLY = 0;")
        + f"""synapses T : B -> A {{ {PULSE} }}
              custom_update U : Transpose(variable = transpose(T.g, S.g)) in all;""",
        "types differ",
    ),
    "post_event_on_bitmask": (
        synapses(
            "post_event_threshold_condition = true; post_event_syn {}",
            settings="matrix = BITMASK; connectivity = OneToOne();",
        ),
        "BITMASK",
    ),
    "toeplitz_without_row_length": (
        "toeplitz_connectivity M { kernel_size = [1]; diagonal_build {} }",
        "max_row_length",
    ),
    "toeplitz_without_code": (
        "toeplitz_connectivity M { kernel_size = [1]; max_row_length = 1; }",
        "diagonal_build",
    ),
    "rows_and_columns": ("sparse_connectivity M { row_build {} col_build {} }", "col_build"),
    "bound_on_dense_rows": (synapses("", "", "max_connections = 2;"), "DENSE"),
}


@pytest.mark.parametrize("name", REFUSED)
@pytest.mark.quick
def test_refused(gennc, name):
    source, cause = REFUSED[name]
    model = gennc.write("m.gdl", source if source.startswith("model") else NETWORK + source)
    lines = gennc("check", model, status=1).stderr.splitlines()
    errors = [line.split(": error: ")[1] for line in lines if ": error: " in line]
    assert errors
    assert all(cause in error for error in errors), errors


def check(gennc, backend, source, script, wanted):
    run = gennc.run(f"{NETWORK} {source} run {{ {script} {saves(*wanted)} }}", *backend)
    assert {name: run[name].tolist() for name in wanted} == wanted


def test_one_update_reaches_delays_of_several_groups(gennc, backend):
    source = """
        weight_update_model Peek {
            pre_ref scalar V : READ_ONLY;
            var scalar sum = 0.0;
            synapse_dynamics { sum += V; }
        }
        neuron_model Tally { var scalar V = 0.0; sim { V += t * Isyn; } }
        custom_update_model Set { ref scalar a, b, c, d; update { a = 1; b = 2; c = 1; d = 100; } }
        population C : 2 of Tally();
        synapses FromA : A -> A { weight_update = Peek(V = A.V); axonal_delay_steps = 1; }
        synapses FromB : B -> B { weight_update = Peek(V = B.V); axonal_delay_steps = 4; }
        for (int i = 0; i < 2; i++) {
            synapses Late[i] : A -> C {
                weight_update = StaticPulseDendriticDelay(g = 0.0, d = 0);
                max_dendritic_delay_timesteps = 2 + 3 * i;
            }
        }
        custom_update U : Set(a = A.V, b = B.V,
                              c = Late[0].den_delay, d = Late[1].den_delay) in all;
    """
    wanted = {
        "FromA.sum": np.full((2, 2, 2), 1 * (6 - 1)).tolist(),
        "FromB.sum": np.full((2, 2, 2), 2 * (6 - 4)).tolist(),
        "C.V": np.full((2, 2), 1 * (2 + 2) + 100 * (2 + 5)).tolist(),
    }
    check(gennc, backend, source, "step(3); update(all); step(6);", wanted)


def test_one_update_transposes_twice_and_reduces(gennc, backend):
    source = """
        weight_update_model Pair { var scalar g = 0.0; var double h = 0.0; }
        custom_update_model Mirror {
            ref scalar g;
            ref double h;
            var scalar total : REDUCE_ALL_SUM;
            update { total = g; }
            update { h = 1e10d * total + id_pre; }
        }
        synapses Forth : A -> B { weight_update = Pair(g = [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]); }
        synapses Back : B -> A { weight_update = Pair(); }
        custom_update U : Mirror(g = transpose(Forth.g, Back.g),
                                 h = transpose(Forth.h, Back.h)) in all;
    """
    g = np.arange(1, 9).reshape(2, 2, 2).swapaxes(1, 2)
    wanted = {"Back.g": g.tolist(), "Back.h": [[[36e10, 36e10 + 1]] * 2] * 2}
    check(gennc, backend, source, "update(all);", wanted)


def test_reductions_at_the_edge(gennc, backend):
    source = """
        custom_update_model Edge {
            ref scalar x : READ_ONLY, copy : REDUCE_SUM, shared : REDUCE_SUM;
            var scalar some : REDUCE_NEURON_MIN;
            update { copy = x; shared = x; if (id == 1) some = x; }
        }
        custom_update_model Unbatched {
            ref scalar x : READ_ONLY;
            var scalar sum : REDUCE_BATCH_SUM;
            update { sum = x; }
        }
        custom_update_model Into { ref scalar x, sum : REDUCE_SUM; update { sum = x; } }
        weight_update_model Peek {
            pre_ref scalar gain : READ_ONLY;
            var scalar sum = 0.0;
            synapse_dynamics { sum += gain; }
        }
        population C : 2 of Cell(V = [[1, 2], [3, 4]], bias = [5, 6]);
        synapses S : A -> B { weight_update = Peek(gain = A.gain); axonal_delay_steps = 2; }
        custom_update E : Edge(x = C.V, copy = B.V, shared = A.gain) in all;
        custom_update U : Unbatched(x = C.bias) in all;
        custom_update Holder : Copy(x = B.gain) in never;
        custom_update I : Into(x = C.V, sum = Holder.own) in all;
    """
    wanted = {
        "B.V": [[1, 2], [3, 4]],
        "E.some": [2, 4],
        "U.sum": [5, 6],
        "Holder.own": [3, 7],
        "S.sum": [[[3 + 3 * gain] * 2] * 2 for gain in (3, 7)],
    }
    check(gennc, backend, source, "step(1); update(all); step(5);", wanted)


def test_delays_hold_without_spike_code(gennc, backend):
    source = """
        neuron_model Twice { threshold_condition = t == 1.0 || t == 4.0; }
        neuron_model Still { var scalar V = 7.0; }
        weight_update_model Watch {
            pre_var scalar kept = 0.0;
            post_ref scalar V : READ_ONLY;
            var scalar before = 0.0, sum = 0.0, voltage = 0.0;
            synapse_dynamics { before += fmax(prev_st_pre, 0.0); sum += kept; voltage += V; }
        }
        custom_update_model Set { ref scalar x; update { x = 1.0; } }
        population C : 1 of Twice();
        population D : 1 of Still();
        synapses S : C -> D {
            weight_update = Watch(V = D.V);
            axonal_delay_steps = 2;
            back_prop_delay_steps = 3;
        }
        custom_update U : Set(x = S.kept) in all;

        weight_update_model First {
            var scalar seen = 0.0;
            synapse_dynamics { if (seen == 0.0 && st_post >= 0.0) seen = t; }
        }
        synapses Back : D -> A { weight_update = First(); back_prop_delay_steps = 3; }
    """
    # The spikes arrive at 4 and 7, and are the previous one in steps 5 to 7, and 8 to 10.
    sums = {"S.before": 3 * 4 + 3 * 7, "S.sum": 10 - 2, "S.voltage": 11 * 7}
    wanted = {name: [[[value]]] * 2 for name, value in sums.items()}
    wanted["Back.seen"] = [[[4, 5]]] * 2
    check(gennc, backend, source, "step(1); update(all); step(10);", wanted)


def test_host_code_knows_both_sizes(gennc, backend):
    source = """
        custom_connectivity_update_model Sizes {
            pre_var int seen = 0;
            host_update { seen[0] = num_pre; seen[1] = num_post; }
        }
        population C : 7 of Cell();
        synapses S : A -> C { connectivity = Uninitialised(); weight_update = StaticPulse(g = 0); }
        custom_connectivity_update U : Sizes() -> S in all;
    """
    check(gennc, backend, source, "update(all);", {"U.seen": [2, 7]})


def test_each_side_of_a_loop_has_its_own_events_and_random_numbers(gennc, backend):
    source = """
        weight_update_model Sides {
            var int forth = 0, back = 0;
            pre_var int drawn = 0;
            post_var int spiked = 0;
            pre_dynamics { drawn += gennrand_uniform() > 0.0; }
            post_spike { spiked += gennrand_uniform() > 0.0; }
            pre_event_threshold_condition = t < gennrand_uniform();
            post_event_threshold_condition = t < 3.0;
            pre_event_syn { forth++; }
            post_event_syn { back++; }
            post_spike_syn { back += 10; }
        }
        synapses S : A -> A { connectivity = OneToOne(); weight_update = Sides(); }
    """
    counts = {"S.forth": 1, "S.back": 13, "S.drawn": 5, "S.spiked": 1}
    wanted = {name: [[count] * 2] * 2 for name, count in counts.items()}
    check(gennc, backend, source, "step(5);", wanted)


@pytest.mark.parametrize(
    "extra",
    ["", "custom_update U : Nothing() -> P in after_step;"],
    ids=["in_the_step", "in_a_pass"],
)
def test_samples_before_a_fault_are_kept(gennc, backend, extra):
    source = f"""
        model faulty {{ dt = 1.0; }}
        neuron_model Counter {{ var int n = 0, m = 0; sim {{ assert(t < 150.0); m = ++n; }} }}
        custom_update_model Nothing {{ update {{}} }}
        population P : 1 of Counter(); {extra}
        record P.n;
        record P.m {{ every = 70; }}
        run {{ step(400); }}"""
    result = gennc("run", gennc.write("m.gdl", source), "--results=out", *backend, status=1)
    assert "assertion failed" in result.stderr
    assert np.load(gennc.folder / "out/P.n.record.npy").ravel().tolist() == list(range(1, 151))
    assert np.load(gennc.folder / "out/P.m.record.npy").ravel().tolist() == [70, 140]


FROZEN = f"""
sparse_connectivity Listed {{ array int target; row_build {{ addSynapse(target[id_pre]); }} }}
{NETWORK}
synapses S : A -> B {{ matrix = PROCEDURAL; connectivity = Listed(target = host()); {PULSE} }}
"""


def test_an_array_that_procedural_rows_need_cannot_change(gennc):
    package = pytest.importorskip("gennc", reason="the Python package was not built")
    name = "S.connectivity.target"
    with package.load(gennc.write("m.gdl", FROZEN), arrays={name: [1, 0]}) as sim:
        with pytest.raises(package.ArgumentError, match=f"`{name}` cannot change, since synapses"):
            sim[name] = [0, 0]
        sim.step(3)
        assert sim["S.post"].tolist() == [1, 0]


LOOKED_UP = """
var_init From { array int table; init { CODE value = table[0]; } }
synapses S : A -> B {
    matrix = DENSE_PROCEDURALG;
    weight_update = StaticPulseDendriticDelay(g = 1.0, d = From(table = host()));
}
"""


def test_an_array_that_procedural_values_need_cannot_change(gennc):
    package = pytest.importorskip("gennc", reason="the Python package was not built")
    model = gennc.write("m.gdl", NETWORK + LOOKED_UP.replace("CODE", ""))
    with package.load(model, arrays={"S.d.table": [2]}) as sim:
        with pytest.raises(package.ArgumentError, match="cannot change"):
            sim["S.d.table"] = [20]
        assert sim["S.d.table"].tolist() == [2]


def test_a_procedural_initialiser_cannot_write_its_array(gennc):
    model = gennc.write("m.gdl", NETWORK + LOOKED_UP.replace("CODE", "table[0]++;"))
    assert "initialiser of `S.d` cannot write `table`" in gennc("check", model, status=1).stderr
