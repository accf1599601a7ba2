"""gennc.pygenn: whole programs, the GDL that they leave, and what they are told when wrong."""

import re
import shutil
import sys

import pytest

from gennc import CompileError
from gennc import pygenn as g
from harness import parse_values

EMPTY = g.create_neuron_model("empty")
HOLDER = g.create_neuron_model("holder", params=["p"], vars=[("x", "scalar")])

SWEEP = """
import sys
import numpy as np
from pygenn import GeNNModel, create_neuron_model

value = int(sys.argv[1])
model = GeNNModel("float", "sweep")
model.seed = value
cell = create_neuron_model(
    "cell", params=["p"], vars=[("x", "scalar")], extra_global_params=[("e", "scalar*")],
    sim_code="x += p + e[id];")
cells = model.add_neuron_population("P", 2, cell, {"p": 10 * value}, {"x": [0, value]})
cells.set_param_dynamic("p")
cells.extra_global_params["e"].set_init_values(np.full(value, 100 * value))
model.build()
model.load()
model.step_time()
print(cells.vars["x"].view.tolist())
"""

GENN_4 = """
from pygenn import genn_model
from pygenn.genn_wrapper.Models import VarAccess_REDUCE_NEURON_SUM, VarAccessMode_READ_ONLY

reduction = genn_model.create_custom_custom_update_class(
    "reduction", var_name_types=[("reduction", "scalar", VarAccess_REDUCE_NEURON_SUM)],
    var_refs=[("source", "scalar", VarAccessMode_READ_ONLY)],
    update_code="$(reduction) = $(source);")
model = genn_model.GeNNModel("float", "four")
model.dT = 0.5
cells = model.add_neuron_population(
    "P", 3, "Izhikevich", {"a": 0.02, "b": 0.2, "c": -65.0, "d": 8.0},
    {"V": [-65.0, -60.0, -55.0], "U": -13.0})
total = model.add_custom_update(
    "Sum", "Reduce", reduction, {}, {"reduction": 0.0},
    {"source": genn_model.create_var_ref(cells, "V")})
model.build()
model.load()
model.step_time()
model.custom_update("Reduce")
total.pull_var_from_device("reduction")
cells.pull_var_from_device("V")
print(total.vars["reduction"].view[0], cells.vars["V"].view.sum())
"""

FAULTY = '''import pygenn

CODE = """
    V += 1.0;
    V -= MISTAKE;
"""
cell = pygenn.create_neuron_model("cell", vars=[("V", "scalar"), ("n", "int")], sim_code=CODE)
model = pygenn.GeNNModel()
cells = model.add_neuron_population("P", 1, cell, {}, {"V": 0.0, "n": 0})
model.build()
model.load()
model.step_time()
print(cells.vars["V"].view)
'''


@pytest.fixture
def launch(python):
    return lambda *words, **how: python("-m", "gennc.pygenn", *words, **how)


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return g.GeNNModel()


def test_only_a_parameter_that_nothing_can_read_is_warned_of(model):
    derived = [("half", lambda values, _: values["whole"] / 2)]
    halving = g.create_neuron_model(
        "Halving",
        params=["whole"],
        vars=[("V", "scalar")],
        derived_params=derived,
        sim_code="V = half;",
    )
    idle = g.create_neuron_model("Idle", params=["spare"])
    model.add_neuron_population("A", 1, halving, {"whole": 1.0}, {"V": 0.0})
    model.add_neuron_population("B", 1, idle, {"spare": 1.0})
    with pytest.warns(UserWarning, match="never uses `spare`") as issued:
        model.build()
    assert "whole" not in str(issued[0].message)


def test_genn_4_reduction(gennc, launch, backend):
    printed = launch(*backend, gennc.write("four.py", GENN_4), sanitized=bool(backend)).stdout
    total, expected = map(float, printed.split())
    assert total == pytest.approx(expected)
    assert -200 < total < -170


def test_the_launcher_passes_on_arguments_status_and_the_import(gennc, launch):
    child = "import pygenn.neuron_models, pygenn.cuda_backend; print(pygenn.GeNNModel.__module__)"
    parent = "import subprocess, sys; subprocess.run([sys.executable, *sys.argv[1:]]); sys.exit(3)"
    gennc.write("parent.py", parent)
    for program in (["parent.py"], ["-m", "parent"]):
        assert launch(*program, "-c", child, status=3).stdout == "gennc.pygenn.model\n"
    assert "there is no program to run" in launch("--backend=c", status=2).stderr


def test_seeds_arrays_and_dynamic_values_need_no_new_build(gennc, launch):
    script, cache = gennc.write("sweep.py", SWEEP), gennc.folder / "cache"
    gennc.environment["GENNC_CACHE"] = str(cache)
    builds = []
    for value in (2, 3):
        printed = launch(script, value).stdout
        assert parse_values(printed) == [110 * value, 111 * value]
        builds.append(list(cache.rglob("*.so")))
    assert builds[0] == builds[1]
    assert len(builds[0]) == 1


def test_the_gdl_runs_by_itself_wherever_it_is_moved(gennc, launch):
    printed = launch(gennc.write("sweep.py", SWEEP), 2).stdout
    shutil.move(gennc.folder / "sweep_CODE", gennc.folder / "kept")
    own = gennc.write("own.gdl", 'import "kept/sweep.gdl"; run { step(1); print(P.x); }')
    assert parse_values(gennc.run(own).stdout.removeprefix("P.x =")) == parse_values(printed)


@pytest.mark.parametrize(
    ("mistake", "complaint"), [("tua", "`tua` is not declared"), ("1 / n", "division by zero")]
)
def test_a_diagnostic_points_into_the_code_string(gennc, launch, mistake, complaint):
    script = gennc.write("faulty.py", FAULTY.replace("MISTAKE", mistake))
    message = launch(script, status=1).stderr
    assert f"{script}:5: in line 3 of `sim_code` of the neuron model `cell`:\n" in message
    assert re.search(rf"error: .*{complaint}.*\n.*V -= {mistake};\n.*\^", message)


def test_a_bad_value_points_to_the_call_that_gave_it(model):
    cells = model.add_neuron_population("P", 1, EMPTY)
    line = sys._getframe().f_lineno + 1
    model.add_current_source("Noise", "GaussianNoise", cells, {"mean": 0.0, "sd": -1.0})
    with pytest.raises(CompileError, match=f"programs.py:{line}: in the current source `Noise`"):
        model.build()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"sim_code": '} import "other.gdl"; neuron_model x {'}, "a `}` that closes nothing"),
        ({"sim_code": "if (true) {"}, "never closed"),
        ({"sim_code": "x = 1; /*/"}, "a comment that never ends"),
        ({"threshold_condition_code": "true; param int x"}, "must be one expression"),
        ({"params": ["a, b"]}, "not an identifier"),
        ({"vars": [("x", "scalar y; var int")]}, "not a numeric type"),
        ({"vars": ["x"]}, "wrong number of entries"),
        ({"vars": [("x", "int", g.VarAccessMode.READ_ONLY)]}, "needs a VarAccess"),
        ({"extra_global_params": [("x", "scalar")]}, "a type like `scalar*`"),
    ],
)
def test_a_malformed_definition_is_refused(arguments, complaint):
    with pytest.raises(g.UsageError, match=re.escape(complaint)):
        g.create_neuron_model("cell", **arguments)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ((HOLDER, {}, {"x": 0}), "the parameter `p` of the neuron model `holder` needs a value"),
        ((HOLDER, {"p": 0, "q": 0}, {"x": 0}), "has no parameter `q`, but: p"),
        ((HOLDER, {"p": "1; }"}, {"x": 0}), "must be a number"),
        ((HOLDER, {"p": 0}, {"x": [1, 2, 3]}), "2 elements, which values of shape (3,) do not fit"),
        ((HOLDER, {"p": 0}, {"x": g.init_postsynaptic("DeltaCurr")}), "the result of init_var"),
        (("Lif",), "no built-in neuron model `Lif`; there are: LIF, "),
        ((g.current_source_models.DC(),), "a neuron model is needed here"),
    ],
)
def test_bad_arguments_are_refused(model, arguments, complaint):
    def add_and_build():
        model.add_neuron_population("P", 2, *arguments)
        model.build()

    with pytest.raises(g.UsageError, match=re.escape(complaint)):
        add_and_build()


def test_calls_out_of_turn_are_refused(model):
    cells = model.add_neuron_population("P", 1, HOLDER, {"p": 0}, {"x": 0})
    cells.spike_recording_enabled = True
    rule = g.init_weight_update("StaticPulseConstantWeight", {"g": 1})
    delta = g.init_postsynaptic("DeltaCurr")
    group = model.add_synapse_population("S", "SPARSE", cells, cells, rule, delta)

    def refused(complaint, call, *arguments):
        with pytest.raises(g.UsageError, match=complaint):
            call(*arguments)

    refused("already has the neuron population `P`", model.add_neuron_population, "P", 1, EMPTY)
    refused("not a group", g.GeNNModel().add_current_source, "I", "DC", cells, {"amp": 1})
    refused("has not been built", model.load)
    model.build()
    refused("has already been built", model.add_neuron_population, "Q", 1, EMPTY)
    refused("is not loaded", model.step_time)
    refused("needs load.num_recording_timesteps", model.load)
    refused("needs a connectivity snippet or set_sparse_connections", model.load, 1)
    group.set_sparse_connections([], [])
    model.load(1)
    refused("no custom update group `go`", model.custom_update, "go")
    refused("no dynamic parameter `p`", cells.set_dynamic_param_value, "p", 1)
    refused("only a custom connectivity update can rewire", group.push_connectivity_to_device)


def test_hints_are_accepted_and_other_preferences_refused(model):
    g.GeNNModel(optimize_code=True, generateLineInfo=True).build()
    with pytest.raises(ValueError, match="`optimise_code` is not one"):
        g.GeNNModel(optimise_code=True).build()
    with pytest.raises(g.UsageError, match="does not support `enable_nccl_reductions`"):
        g.GeNNModel(enable_nccl_reductions=True).build()
    with pytest.raises(g.UsageError, match="no back end `hip`"):
        g.GeNNModel(backend="hip")
