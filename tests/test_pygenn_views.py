"""gennc.pygenn: steps are put off, yet a program can never tell."""

import random

import pytest
from numpy.testing import assert_array_equal

from gennc import ModelError, Simulation
from gennc import pygenn as g

ADDER = g.create_neuron_model(
    "adder",
    params=["gain"],
    vars=[("total", "int"), ("drive", "int", g.VarAccess.READ_ONLY)],
    extra_global_params=[("bias", "int*")],
    sim_code="total += (int)gain * drive + bias[id];",
)
BUMP = g.create_custom_update_model("bump", var_refs=[("x", "int")], update_code="x += 1;")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def calls(monkeypatch):
    """The number of steps in each call that reaches the simulation."""
    counts, step = [], Simulation.step
    monkeypatch.setattr(Simulation, "step", lambda sim, n: (counts.append(n), step(sim, n)))
    return counts


def adder(backend=None):
    model = g.GeNNModel("float", "adder", backend=backend)
    cells = model.add_neuron_population("P", 2, ADDER, {"gain": 1}, {"total": [0, 0], "drive": 1})
    cells.set_param_dynamic("gain")
    cells.extra_global_params["bias"].set_init_values([0, 0])
    model.add_custom_update("U", "bump", BUMP, var_refs={"x": g.create_var_ref(cells, "drive")})
    model.timing_enabled = True
    model.build()
    model.load()
    return model, cells


def step(model, count):
    for _ in range(count):
        model.step_time()


def test_steps_wait_until_something_is_read(calls):
    model, cells = adder()
    step(model, 10)
    assert (model.timestep, model.t, calls) == (10, 1.0, [])
    assert_array_equal(cells.vars["total"].view, [10, 10])
    step(model, 5)
    assert_array_equal(cells.vars["total"].values, [15, 15])
    assert calls == [10, 5]


def test_a_long_loop_does_not_leave_all_its_work_to_the_end(calls):
    model, _ = adder()
    step(model, 20_000)
    assert sum(calls) > 15_000
    assert len(calls) <= 20_000 / 16


def test_a_slice_keeps_its_variable_current_until_it_is_dropped(calls):
    model, cells = adder()
    second = cells.vars["total"].view[1:].reshape(1, 1)
    step(model, 3)
    assert second.item() == 3
    del second
    step(model, 4)
    model.unload()
    assert calls == [1, 1, 1, 4]


def test_a_view_that_steps_cannot_change_lets_them_wait(calls):
    model, cells = adder()
    drive = cells.vars["drive"].view
    step(model, 3)
    drive[0] = 10
    step(model, 2)
    assert_array_equal(cells.vars["total"].values, [23, 5])
    assert calls == [3, 2]


@pytest.mark.parametrize(("backend", "expected"), [(None, 0), ("single_threaded_cpu", 5)])
def test_a_bare_push_restores_what_the_host_last_had(backend, expected):
    model, cells = adder(backend)
    step(model, 5)
    cells.vars["total"].push_to_device()
    assert_array_equal(cells.vars["total"].values, [expected] * 2)


@pytest.mark.parametrize("seed", range(5))
def test_any_order_of_calls_acts_as_on_shared_memory(seed):
    model, cells = adder("single_threaded_cpu")
    arrays = {**cells.vars, **cells.extra_global_params}
    truth = {name: array.values for name, array in arrays.items()}
    held, gain, rng = {}, 1, random.Random(seed)
    actions = ["step", "update", "gain", "hold", "drop", "write", "assign", "push", "pull", "read"]
    for _ in range(600):
        name, index, value = rng.choice(list(arrays)), rng.randrange(2), rng.randrange(9)
        match rng.choice([*actions, "step", "step"]):
            case "step":
                model.step_time()
                truth["total"] += gain * truth["drive"] + truth["bias"]
            case "update":
                model.custom_update("bump")
                truth["drive"] += 1
            case "gain":
                cells.set_dynamic_param_value("gain", gain := value)
            case "hold":
                held[name] = arrays[name].view[:]
            case "drop":
                held.pop(name, None)
            case "write":
                (held[name] if name in held else arrays[name].view)[index] = value
                truth[name][index] = value
            case "assign":
                arrays[name].values = truth[name][:] = value
            case "push":
                arrays[name].push_to_device()
            case "pull":
                arrays[name].pull_from_device()
            case "read":
                assert_array_equal(arrays[name].values, truth[name])
        assert all(held[each].tolist() == truth[each].tolist() for each in held)


def test_a_view_outlives_its_model():
    model, cells = adder()
    total = cells.vars["total"].view
    step(model, 2)
    del model
    assert_array_equal(total, [2, 2])
    with pytest.raises(g.UsageError, match="the model is not loaded"):
        cells.vars["total"].pull_from_device()


def test_timers_count_the_steps_that_were_put_off(calls):
    model, _ = adder()
    step(model, 3)
    assert model.neuron_update_time > 0
    assert calls == [3]
    assert model.get_custom_update_time("bump") == 0
    model.custom_update("bump")
    assert model.get_custom_update_time("bump") > 0


def test_a_fault_in_steps_that_nothing_read_is_raised_by_unload():
    model = g.GeNNModel()
    model.add_neuron_population("P", 2, ADDER, {"gain": 1}, {"total": 0, "drive": 1})
    model.build()
    model.load()
    model.step_time()
    with pytest.raises(ModelError, match="is outside `bias`"):
        model.unload()
    assert not model._loaded


def test_code_that_asserts_is_not_put_off(calls):
    model = g.GeNNModel()
    model.add_neuron_population("P", 1, g.create_neuron_model("n", sim_code="assert(t < 1.0);"))
    model.build()
    model.load()
    step(model, 3)
    assert calls == [1, 1, 1]
