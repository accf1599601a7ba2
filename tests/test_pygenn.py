"""gennc.pygenn: models, groups and references, through to what they compute."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gennc import pygenn as g

LISTENER = g.create_neuron_model(
    "listener", vars=[("heard", "scalar")], sim_code="heard += Isyn;", reset_code="heard = 0.0;"
)
AT_ONCE = g.create_neuron_model("at_once", threshold_condition_code="t == 0.0")
DOUBLE = g.create_custom_update_model("double", var_refs=[("x", "scalar")], update_code="x *= 2;")
DELTA = g.init_postsynaptic("DeltaCurr")


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = g.GeNNModel("float", "net")
    model.dt = 1.0
    return model


def start(model, steps=0, **options):
    model.build()
    model.load(**options)
    for _ in range(steps):
        model.step_time()


def pair(model, sources, targets):
    return (
        model.add_neuron_population("pre", sources, AT_ONCE),
        model.add_neuron_population("post", targets, LISTENER, {}, {"heard": 0.0}),
    )


def pulses(weights):
    return g.init_weight_update("StaticPulse", {}, {"g": weights})


def test_parameters_of_every_kind(model):
    cell = g.create_neuron_model(
        "cell",
        params=["tau", ("count", "int"), ("on", g.types.Bool), "limit"],
        derived_params=[("half", lambda pars, dt: pars["tau"] / 2 + dt)],
        vars=[("x", "scalar"), ("whole", "uint8_t")],
        extra_global_params=[("table", "int*")],
        additional_input_vars=[("gain", "scalar", 100.0)],
        sim_code="x = on ? fmin(limit, half + count + table[id] + gain) : 0.0;",
    )
    params = {"tau": np.float32(4), "count": 2.9, "on": 1, "limit": np.inf}
    cells = model.add_neuron_population("P", 2, cell, params, {"x": None, "whole": [1.9, 2]})
    model.add_current_source("I", "DC", cells, {"amp": 1000}).target_var = "gain"
    model.build()
    cells.extra_global_params["table"].set_init_values([10, 20])
    model.load()
    model.step_time()
    assert_array_equal(cells.vars["x"].values, [1115, 1125])
    assert_array_equal(cells.vars["whole"].values, np.array([1, 2], np.uint8), strict=True)
    assert cells.params["count"].value == 2.9


@pytest.mark.parametrize("batch_size", [1, 3])
def test_shapes_follow_the_access_modes(model, batch_size):
    model.batch_size = batch_size
    holder = g.create_neuron_model("holder", vars=[(a.name, "scalar", a) for a in g.VarAccess])
    first = {a.name: [1.0] for a in g.VarAccess}
    cells = model.add_neuron_population("P", 4, holder, {}, first)
    modes = [a for a in g.CustomUpdateVarAccess if a.name.startswith(("READ", "REDUCE_NEURON_S"))]
    keeper = g.create_custom_update_model(
        "keeper",
        vars=[(a.name, "scalar", a) for a in modes],
        var_refs=[("x", "scalar", g.VarAccessMode.READ_ONLY)],
        update_code="REDUCE_NEURON_SUM = x;",
    )
    refs = {"x": g.create_var_ref(cells, "READ_WRITE")}
    update = model.add_custom_update("U", "go", keeper, {}, {a.name: 0 for a in modes}, refs)
    start(model)
    model.custom_update("go")
    batch = (batch_size,) if batch_size > 1 else ()
    assert [v.view.shape for v in cells.vars.values()] == [
        (*batch, 4),
        (4,),
        (*batch, 4),
        (*batch, 1),
    ]
    assert {name: v.view.shape for name, v in update.vars.items()} == {
        "READ_WRITE": (*batch, 4),
        "READ_ONLY": (*batch, 4),
        "READ_ONLY_SHARED": (4,),
        "READ_ONLY_SHARED_NEURON": (*batch, 1),
        "REDUCE_NEURON_SUM": (*batch, 1),
    }
    assert (update.vars["REDUCE_NEURON_SUM"].view == 4).all()


def test_given_synapses_are_sorted_with_their_values(model):
    pre, post = pair(model, 2, 3)
    group = model.add_synapse_population("S", "SPARSE", pre, post, pulses([1, 2, 4]), DELTA)
    group.set_sparse_connections([1, 0, 0], [0, 2, 1])
    model.add_custom_update("U", "go", DOUBLE, var_refs={"x": g.create_wu_var_ref(group, "g")})
    start(model)
    assert_array_equal(group.get_sparse_pre_inds(), [0, 0, 1])
    assert_array_equal(group.get_sparse_post_inds(), [1, 2, 0])
    assert_array_equal(group.vars["g"].values, [4, 2, 1])
    assert group.max_connections == 2
    group.vars["g"].values = [5, 6, 7]
    model.custom_update("go")
    model.step_time()
    model.step_time()
    assert_array_equal(post.vars["heard"].values, [14, 10, 12])
    with pytest.raises(g.UsageError, match="use `values`"):
        _ = group.vars["g"].view


def test_snippets_with_arrays_build_the_network(model):
    pre, post = pair(model, 3, 3)
    look_up = g.create_sparse_connect_init_snippet(
        "look_up", extra_global_params=[("to", "int*")], row_build_code="addSynapse(to[id_pre]);"
    )
    by_source = g.create_var_init_snippet(
        "by_source", extra_global_params=[("w", "scalar*")], var_init_code="value = w[id_pre];"
    )
    rule, wiring = pulses(g.init_var(by_source)), g.init_sparse_connectivity(look_up)
    group = model.add_synapse_population("S", "SPARSE", pre, post, rule, DELTA, wiring)
    group.connectivity_extra_global_params["to"].set_init_values([2, 0, 2])
    group.vars["g"].extra_global_params["w"].set_init_values([1, 2, 4])
    start(model, 2)
    assert_array_equal(post.vars["heard"].values, [2, 0, 5])


@pytest.mark.parametrize("matrix", ["SPARSE", "PROCEDURAL_KERNELG", "TOEPLITZ"])
def test_convolution(model, matrix):
    pre, post = pair(model, 9, 4)
    sizes = {"kh": 2, "kw": 2, "ih": 3, "iw": 3, "ic": 1, "oh": 2, "ow": 2, "oc": 1}
    make = g.init_toeplitz_connectivity
    if matrix != "TOEPLITZ":
        sizes |= {"sh": 1, "sw": 1, "padh": 0, "padw": 0}
        make = g.init_sparse_connectivity
    wiring = make("Conv2D", {f"conv_{name}": size for name, size in sizes.items()})
    kernel = [1.0, 2.0, 4.0, 8.0]
    rule = pulses(g.init_var("Kernel") if matrix == "SPARSE" else kernel)
    group = model.add_synapse_population("S", matrix, pre, post, rule, DELTA, wiring)
    if matrix == "SPARSE":
        group.vars["g"].extra_global_params["kernel"].set_init_values(kernel)
    start(model, 2)
    assert group.kernel_size == [2, 2, 1, 1]
    assert_array_equal(group.vars["g"].values.sum(), 60 if matrix == "SPARSE" else 15)
    assert_array_equal(post.vars["heard"].values, [15] * 4)


def test_a_toeplitz_snippet_takes_its_sizes_from_python(model):
    pre, post = pair(model, 4, 4)
    band = g.create_toeplitz_connect_init_snippet(
        "band",
        params=[("width", "int")],
        diagonal_build_code="""
            for_each_synapse {
                if (id_pre + id_diag < num_post) addSynapse(id_pre + id_diag, id_diag);
            }""",
        calc_max_row_len_func=lambda num_pre, num_post, pars: pars["width"],
        calc_kernel_size_func=lambda pars: [pars["width"]],
    )
    wiring = g.init_toeplitz_connectivity(band, {"width": 2})
    model.add_synapse_population("S", "TOEPLITZ", pre, post, pulses([1, 10]), DELTA, wiring)
    start(model, 2)
    assert_array_equal(post.vars["heard"].values, [1, 11, 11, 11])


def test_rewiring_changes_the_indices_and_the_values(model):
    pre, post = pair(model, 2, 3)
    group = model.add_synapse_population("S", "SPARSE", pre, post, pulses([1, 2]), DELTA)
    group.set_sparse_connections([0, 1], [2, 2])
    group.max_connections = 2
    grow = g.create_custom_connectivity_update_model(
        "grow", var_refs=[("g", "scalar")], row_update_code="add_synapse(id_pre, 9.0);"
    )
    refs = {"g": g.create_wu_var_ref(group, "g")}
    model.add_custom_connectivity_update("G", "go", group, grow, var_refs=refs)
    start(model)
    assert_array_equal(group.vars["g"].values, [1, 2])
    model.custom_update("go")
    assert_array_equal(group.get_sparse_post_inds(), [0, 2, 1, 2])
    assert_array_equal(group.vars["g"].values, [9, 1, 9, 2])


def test_a_transpose_follows_the_other_updates_of_its_group(model):
    pre, post = pair(model, 1, 2)
    forward = model.add_synapse_population("F", "DENSE", pre, post, pulses([1, 2]), DELTA)
    back = model.add_synapse_population("B", "DENSE", post, pre, pulses(0), DELTA)
    both = g.create_wu_var_ref(forward, "g", back, "g")
    model.add_custom_update("T", "go", "Transpose", var_refs={"variable": both})
    model.add_custom_update("U", "go", DOUBLE, var_refs={"x": g.create_wu_var_ref(forward, "g")})
    start(model)
    model.custom_update("go")
    assert_array_equal(back.vars["g"].view, [2, 4])


def test_a_delay_equal_to_the_bound_arrives_on_time(model):
    pre, post = pair(model, 1, 2)
    rule = g.init_weight_update("StaticPulseDendriticDelay", {}, {"g": 1.0, "d": [2, 3]})
    group = model.add_synapse_population("S", "DENSE", pre, post, rule, DELTA)
    group.max_dendritic_delay_timesteps = 3
    start(model, 4)
    assert_array_equal(post.vars["heard"].values, [1, 0])
    model.step_time()
    assert_array_equal(post.vars["heard"].values, [1, 1])


def test_a_delayed_variable_has_one_slot(model):
    model.batch_size = 2
    clock = g.create_neuron_model("clock", vars=[("now", "scalar")], sim_code="now = t;")
    relay = g.create_weight_update_model(
        "relay", pre_neuron_var_refs=[("now", "scalar")], synapse_dynamics_code="addToPost(now);"
    )
    pre = model.add_neuron_population("pre", 3, clock, {}, {"now": 0.0})
    post = model.add_neuron_population("post", 1, LISTENER, {}, {"heard": 0.0})
    rule = g.init_weight_update(relay, pre_var_refs={"now": "now"})
    model.add_synapse_population("S", "DENSE", pre, post, rule, DELTA).axonal_delay_steps = 2
    start(model, 6)
    assert pre.vars["now"].view.shape == (2, 1, 3)
    assert_array_equal(pre.vars["now"].current_values, np.full((2, 3), 5, "f"), strict=True)
    assert_array_equal(post.vars["heard"].values, [[3 * (1 + 2)]] * 2)


@pytest.mark.parametrize("fuse", [False, True])
def test_out_post_is_kept_unless_fused(model, fuse):
    model.fuse_postsynaptic_models = fuse
    pre, post = pair(model, 1, 2)
    decay = g.init_postsynaptic("ExpCurr", {"tau": 2.0})
    asked, other = (
        model.add_synapse_population(name, "DENSE", pre, post, pulses([1, 2]), decay)
        for name in "AB"
    )
    asked.output_location = g.VarLocation.HOST_DEVICE
    start(model, 2)
    assert_allclose(asked.out_post.view, np.exp(-0.5) * np.array([[1, 2]]), rtol=1e-6)
    if fuse:
        with pytest.raises(g.UsageError, match="set its `output_location`"):
            _ = other.out_post
    else:
        other.out_post.view[:] = 0.0
        model.step_time()
        assert_array_equal(other.out_post.values, [[0, 0]])


def test_spike_times_are_offered_where_code_uses_them(model):
    cell = g.create_neuron_model("cell", threshold_condition_code="t == id && st < 0.0")
    cells = model.add_neuron_population("P", 3, cell)
    other = model.add_neuron_population("Q", 1, AT_ONCE)
    start(model, 2)
    assert_array_equal(cells.spike_times.view, [0, 1, np.finfo("f").min])
    assert other.spike_times is None


def test_names_that_gdl_would_take_for_something_else(model):
    model.name = "2 nets"
    cell = g.create_neuron_model(
        "LIF",
        vars=[("spikes", "scalar")],
        sim_code="spikes += 1.0; // the last line's }",
        threshold_condition_code="spikes > 1.0 // nor is this ;\n;",
    )
    cells = model.add_neuron_population("int", 1, cell, {}, {"spikes": 0.0})
    cells.spike_recording_enabled = True
    model.add_current_source("int", "DC", cells, {"amp": 1.0})
    model.add_custom_update(
        "23", "after_step", DOUBLE, var_refs={"x": g.create_var_ref(cells, "spikes")}
    )
    start(model, 2, num_recording_timesteps=2)
    assert cells.vars["spikes"].view[0] == 2
    model.custom_update("after_step")
    assert cells.vars["spikes"].view[0] == 4
    assert_array_equal(cells.spike_recording_data[0], [[1], [0]])


def test_recordings_hold_the_latest_steps(model):
    model.batch_size = 2
    cell = g.create_neuron_model("cell", threshold_condition_code="id == (int)t % 3 + batch")
    cells = model.add_neuron_population("P", 3, cell)
    cells.spike_recording_enabled = True
    start(model, 2, num_recording_timesteps=3)
    with pytest.raises(g.UsageError, match="from timestep 3 on"):
        _ = cells.spike_recording_data
    for first in (3, 6, 0):
        model.timestep = min(model.timestep, first)
        while model.timestep < first + 3:
            model.step_time()
        model.pull_recording_buffers_from_device()
        (times, ids), (other_times, other_ids) = cells.spike_recording_data
        assert_array_equal([times - first, ids], [[0, 1, 2], [0, 1, 2]])
        assert_array_equal([other_times - first, other_ids], [[0, 1], [1, 2]])


def test_events_are_recorded_by_synapse_group(model):
    pre, post = pair(model, 2, 1)
    pre.spike_event_recording_enabled = True
    rule = g.create_weight_update_model(
        "rule", pre_event_threshold_condition_code="t == id", pre_event_syn_code="addToPost(1.0);"
    )
    group = model.add_synapse_population("S", "DENSE", pre, post, g.init_weight_update(rule), DELTA)
    start(model, 3, num_recording_timesteps=3)
    assert_array_equal(group.pre_spike_event_recording_data, [[[0, 1], [0, 1]]])
    with pytest.raises(g.UsageError, match="no postsynaptic events"):
        _ = group.post_spike_event_recording_data


def test_seed_zero_differs_between_loads_and_others_repeat(model):
    noise = {"heard": g.init_var("Normal", {"mean": 0.0, "sd": 1.0})}
    cells = model.add_neuron_population("P", 8, LISTENER, {}, noise)
    model.build()
    drawn = []
    for model.seed in (0, 0, 7, 7):
        model.load()
        drawn.append(tuple(cells.vars["heard"].values))
        model.unload()
        assert cells.vars["heard"].view is None
    assert len(set(drawn)) == 3
    assert drawn[2] == drawn[3]


def test_built_in_models_describe_themselves():
    graded = g.weight_update_models.StaticGraded()
    assert [each.name for each in graded.get_params()] == ["Epre", "Vslope"]
    assert [(each.name, each.access) for each in graded.get_vars()] == [
        ("g", g.VarAccess.READ_ONLY)
    ]
    assert graded.get_pre_event_threshold_condition_code() == "V > Epre"
    assert graded.get_pre_spike_syn_code() == ""
    start_spike, end_spike = g.neuron_models.SpikeSourceArray().get_vars()
    assert start_spike.type == end_spike.type == "unsigned int"
    assert end_spike.access & g.VarAccessModeAttribute.READ_ONLY
    assert not hasattr(g.neuron_models, "Lif")
