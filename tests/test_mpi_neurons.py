"""The split by neuron gives what one process does, and refuses what it cannot do."""

import re

import pytest

from campaign import load_results
from harness import Run, assert_same_results, saves
from test_cases import CASES, check_values

BY_NEURON = ("--strategy", "split=neuron")

# Each of three ranks has some of A and B, and only the last has C. Sums across targets are exact.
NEURONS = """
model mixed { dt = 1.0; batch_size = 2; }
neuron_model Counter {
    param scalar leak = 0.5;
    var scalar V = Binomial(n = 8, p = 0.5);
    var uint32_t trace = 0;
    sim {
        V = floor(leak * V) + (gennrand() % 4);
        trace = trace * 31 + (uint32_t)(int)(16 * Isyn);
    }
    threshold_condition = (trace / 8 + (uint32_t)V + id) % 7 == 0;
    reset { V = 0; }
}
population A : 200 of Counter(leak = dynamic(0.5));
population B : 330 of Counter();
population C : 5 of Counter();
record A.spikes;
record B.spikes;
record B.V;
record A.trace { every = 3; neurons = [199, 0, 70]; }
const WEIGHT = Binomial(n = 6, p = 0.5);
const SOME = FixedProbability(prob = 0.1);
"""

# Spikes take at least three steps, so ranks run apart for as long.
DELAYED = """
var_init Placed { init { value = (id_syn + row_len + id_post) % 5; } }
weight_update_model Learning {
    var scalar g;
    pre_var scalar x = 0.0;
    post_var scalar y = 0.0;
    pre_ref scalar V : READ_ONLY;
    pre_spike { x += 1.0; }
    post_spike { y += 1.0; }
    pre_spike_syn { addToPost(g + V); g = fmod(g + y + gennrand() % 3 + id_syn % 2, 9.0); }
    post_spike_syn { g = fmod(g + x + (st_pre > t - 4) + gennrand() % 2, 7.0); }
}
weight_update_model Eligible {
    var scalar e = 0.0;
    pre_ref scalar V : READ_ONLY;
    post_ref uint32_t trace : READ_ONLY;
    synapse_dynamics { e = fmod(e + V + trace % 4, 100.0); }
}
custom_update_model Shaken {
    ref scalar g;
    pre_ref scalar V : READ_ONLY;
    var scalar by_pre : REDUCE_TO_PRE_SUM, by_post : REDUCE_TO_POST_MAX, all : REDUCE_ALL_SUM;
    update { g += gennrand() % 2 + id_syn % 2; }
    update { by_pre = g; by_post = g + V; all = g; }
}
custom_update_model Pooled {
    ref scalar g : READ_ONLY;
    var scalar total : REDUCE_BATCH_SUM;
    update { total = g; }
}
custom_update_model Centred {
    ref scalar V;
    var scalar most : REDUCE_NEURON_MAX, total : REDUCE_ALL_SUM, pooled : REDUCE_BATCH_SUM;
    update { most = V; total = V; pooled = V; }
    update { V = most - V + gennrand() % 2; }
}
const DUE = StaticPulseDendriticDelay(g = WEIGHT, d = Binomial(n = 9, p = 0.5));
synapses DueA : B -> A { connectivity = SOME; weight_update = DUE; axonal_delay_steps = 3; }
synapses DueB : B -> B {
    connectivity = FixedNumberTotalWithReplacement(num = 4000);
    weight_update = DUE;
    axonal_delay_steps = 3;
}
sparse_connectivity Low { row_build { for (int i = 0; i < 20; i++) addSynapse(gennrand() % 70); } }
synapses Crowded : B -> B { connectivity = Low(); weight_update = DUE; axonal_delay_steps = 4; }
synapses Ringed : A -> B { weight_update = DUE; axonal_delay_steps = 3; }
synapses Columns : A -> B {
    connectivity = FixedNumberPreWithReplacement(num = 9);
    weight_update = Learning(g = Placed(), V = A.V);
    axonal_delay_steps = 3;
}
synapses Dense : B -> A { weight_update = Learning(g = Placed(), V = B.V); axonal_delay_steps = 4; }
synapses Few : B -> C { weight_update = Learning(g = WEIGHT, V = B.V); axonal_delay_steps = 3; }
synapses Listed : C -> B {
    connectivity = edges(pre = [4, 0, 0, 4, 2], post = [329, 130, 3, 0, 250]);
    weight_update = StaticPulse(g = [1, 2, 3, 4, 5]);
    axonal_delay_steps = 3;
}
synapses Bits : A -> B {
    matrix = BITMASK;
    connectivity = SOME;
    weight_update = StaticPulseConstantWeight(g = 2.0);
    axonal_delay_steps = 5;
}
synapses Thin : B -> A {
    matrix = BITMASK;
    connectivity = FixedNumberPostWithReplacement(num = 10);
    weight_update = StaticPulseConstantWeight(g = 1.0);
    axonal_delay_steps = 3;
}
synapses Traces : A -> B { weight_update = Eligible(V = A.V, trace = B.trace); }
custom_update OfColumns : Shaken(g = Columns.g, V = A.V) in learn;
custom_update OfDense : Shaken(g = Dense.g, V = B.V) in learn;
custom_update Pool : Pooled(g = Columns.g) in learn;
custom_update Centre : Centred(V = A.V) in learn;
record Few.g { every = 5; }
"""
DELAYED_RESULTS = """A.trace B.trace C.trace DueB.pre DueB.post DueB.g DueB.d Crowded.g Ringed.g
Columns.post Columns.g Columns.x Dense.g Listed.g Bits.post Thin.post Traces.e OfColumns.by_pre
OfColumns.by_post OfColumns.all OfDense.by_pre OfDense.by_post OfDense.all Pool.total Centre.total
Centre.pooled"""

# Here the ranks meet in the middle of each step, and after it.
IMMEDIATE = """
toeplitz_connectivity Line {
    kernel_size = [3];
    max_row_length = 3;
    diagonal_build {
        for_each_synapse {
            const int post = (int)id_pre + 60 * (int)id_diag;
            if (post < num_post) addSynapse(post, id_diag);
        }
    }
}
weight_update_model Counted {
    var scalar g : READ_ONLY;
    var int uses = 0;
    pre_spike_syn { addToPost(g); atomic_add_uses(1); }
}
weight_update_model Echo {
    var scalar g : READ_ONLY;
    pre_ref scalar V : READ_ONLY;
    pre_event_threshold_condition = V > 4;
    pre_event_syn { addToPost(g + V); addToPre(g); }
    post_spike_syn { addToPre(1.0); }
}
custom_update_model Gradient {
    pre_ref scalar V : READ_ONLY;
    var scalar total : REDUCE_TO_KERNEL_SUM;
    update { total = V; }
}
custom_update_model Capped { ref scalar V; update { V = fmin(V, 5.0); } }
custom_update_model Thinned { ref unsigned int count; update { count -= count / 4; } }
synapses Made : B -> A {
    matrix = PROCEDURAL;
    connectivity = SOME;
    weight_update = StaticPulse(g = WEIGHT);
}
synapses Band : A -> B {
    matrix = TOEPLITZ;
    connectivity = Line();
    weight_update = Counted(g = [1, 2, 3]);
}
synapses Back : A -> B { connectivity = SOME; weight_update = Echo(g = WEIGHT, V = A.V); }
synapses Both : B -> A { weight_update = Echo(g = WEIGHT, V = B.V); }
custom_update Learn : Gradient(V = A.V) -> Band in learn;
custom_update Cap : Capped(V = A.V) in after_step;
custom_update Thin : Thinned(count = Made.src_spike_count) in after_step;
record Back.pre_events;
"""
IMMEDIATE_RESULTS = "A.trace B.trace Band.uses Made.post Learn.total"

NETWORKS = {"delayed": (DELAYED, DELAYED_RESULTS), "immediate": (IMMEDIATE, IMMEDIATE_RESULTS)}


def model_of(name):
    groups, results = NETWORKS[name]
    steps = "step(23); update(learn); A.leak = 0.25; step(20); update(learn); step(7);"
    return f'{NEURONS}{groups}run {{ {steps} {saves(*results.split())} printf("done\\n"); }}'


def results_in(gennc):
    return Run("", load_results(gennc.folder / "out"))


@pytest.mark.mpi
@pytest.mark.parametrize("network", NETWORKS)
def test_ranks_give_the_results_of_one_process(gennc, network):
    reference = gennc.run(model_of(network))
    assert all(any(values.tobytes()) for values in reference.saved.values())
    for ranks, threads in [(2, 2), (3, 1)]:
        run = gennc.run(model_of(network), *BY_NEURON, "--threads", threads, ranks=ranks)
        assert run.stdout == "done\n"
        assert_same_results(run, reference)

    # A run that cannot print fails, and leaves its checkpoint from midway.
    command = ["run", "model.gdl", "--mpi", *BY_NEURON, "--quiet", "--results=out"]
    failing = ["sh", "-c", '! "$@" >/dev/full', "sh", gennc.program]
    gennc.mpirun(3, *failing, *command, "--overwrite", "--checkpoint-every=31")
    gennc.mpirun(2, gennc.program, *command, "--resume")
    assert_same_results(results_in(gennc), reference)


UNSPLITTABLE = ("connectivity_update", "growing_from_nothing", "transpose")
SPLITTABLE = [
    case
    for folder in ("core", "modelling", "reductions")
    for case in sorted((CASES / folder).glob("*.gdl"))
    if case.stem not in UNSPLITTABLE
]


@pytest.mark.mpi
@pytest.mark.repeat
@pytest.mark.parametrize("case", SPLITTABLE, ids=lambda path: path.stem)
def test_cases(gennc, case):
    for ranks in (2, 3):
        check_values(gennc, case, *BY_NEURON, ranks=ranks)


@pytest.mark.mpi
def test_the_earliest_fault_ends_all_ranks_and_keeps_earlier_spikes(gennc):
    model = gennc.write(
        "model.gdl",
        """
        model faulty { dt = 1.0; }
        neuron_model Frail {
            sim {
                assert(id != 3 || t < 6);
                assert(id != 190 || t < 5);
            }
            threshold_condition = id % 100 == 0;
        }
        population P : 200 of Frail();
        record P.spikes;
        run { step(20); }
        """,
    )
    stderr = gennc("run", model, "--quiet", "--results=out", ranks=3, status=1).stderr
    assert re.findall(r"model.gdl:(\d+):\d+: error", stderr) == ["6"]
    spikes = results_in(gennc)["P.spikes"]
    assert [(spike[0], spike[-1]) for spike in spikes.tolist()] == [
        (time, neuron) for time in range(5) for neuron in (0, 100)
    ]


@pytest.mark.mpi
def test_bytes_sent_follow_the_formula(gennc):
    """The first of two ranks has 64 neurons of P, of which 8 fire in each step."""
    steps, window, batch_size = 20000, 5, 3
    source = f"""
        model counted {{ dt = 1.0; batch_size = {batch_size}; }}
        neuron_model Steady {{
            var scalar V = 0.0;
            sim {{ V += 1.0; }}
            threshold_condition = id % 8 == 0;
        }}
        weight_update_model Graded {{
            pre_ref scalar V : READ_ONLY;
            pre_spike_syn {{ addToPost(V); }}
        }}
        population P : 128 of Steady();
        synapses S : P -> P {{ weight_update = Graded(V = P.V); axonal_delay_steps = {window}; }}
        run {{ step({steps}); }}
    """
    stderr = gennc("run", gennc.write("model.gdl", source), *BY_NEURON, ranks=2).stderr
    sent = int(re.search(r"sent by the first rank: (\d+) bytes", stderr)[1])
    formula = 4 / window + 4 * batch_size + 4 * 8 * batch_size + 64 * 4 * batch_size
    # Building the network, the search for NaN and the pacing of the run add a little.
    assert formula <= sent / steps < 1.005 * formula


@pytest.mark.mpi
def test_nan_on_another_rank_is_found(gennc):
    source = """
        neuron_model Falling { var scalar V = 1.0; sim { V = sqrt(V - 2 * (id == 150)); } }
        population P : 200 of Falling();
        run { step(3); }
    """
    stderr = gennc("run", gennc.write("model.gdl", source), "--quiet", ranks=2, status=1).stderr
    assert re.search(r"P\.V.*NaN", stderr)
    assert "150" in stderr


REFUSED = {
    "`R` rewires synapses": """
        custom_connectivity_update_model Prune {
            row_update { for_each_synapse { remove_synapse(); } }
        }
        synapses T : P -> P { connectivity = OneToOne(); weight_update = StaticPulse(g = 1.0); }
        custom_connectivity_update R : Prune() -> T in prune;
    """,
    "`U` transposes a matrix": """
        synapses T : P -> P { weight_update = StaticPulse(g = 0.0); }
        custom_update U : Transpose(variable = transpose(S.g, T.g)) in copy;
    """,
    "`Q` has code that prints or writes to an array": """
        neuron_model Loud { sim { printf("here"); } }
        population Q : 2 of Loud();
    """,
    "`T` has code that prints or writes to an array": """
        weight_update_model Marked { array uint32_t flags; pre_spike_syn { atomic_or(flags, 1u); } }
        synapses T : P -> P { weight_update = Marked(flags = zeros(1)); }
    """,
    "`U` has code that prints or writes to an array": """
        custom_update_model Kept { ref scalar g; array scalar last; update { last[0] = g; } }
        custom_update U : Kept(g = S.g, last = zeros(1)) in keep;
    """,
    "`T.g` has an initialiser that prints": """
        var_init Loud { init { printf("here"); value = 1.0; } }
        synapses T : P -> P { weight_update = StaticPulse(g = Loud()); }
    """,
}


@pytest.mark.quick
@pytest.mark.parametrize("reason", REFUSED)
def test_what_cannot_be_split_is_refused_by_name(gennc, reason):
    network = """
        population P : 2 of Poisson(rate = 10.0, timeStepToSpike = 0.0);
        synapses S : P -> P { weight_update = StaticPulse(g = 1.0); }
    """
    model = gennc.write("model.gdl", network + REFUSED[reason])
    gennc("check", model)
    stderr = gennc("check", model, "--mpi", status=1).stderr
    assert f"error: the model cannot be split by neuron, since {reason}" in stderr


@pytest.mark.quick
def test_explain_shares_out_only_the_synapses(gennc):
    source = """
        neuron_model Idle { var scalar V = 0.0; }
        population P : 1000 of Idle();
        synapses S : P -> P { weight_update = StaticPulse(g = 1.0); }
    """
    text = gennc("explain", gennc.write("model.gdl", source), "--mpi").stdout
    assert "memory of a rank: 8 kB, and its part of 4 MB of synapses" in text
    assert "on 4 ranks: 1.01 MB" in text
