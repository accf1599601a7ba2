"""Variables, arrays and edges from .npy and CSV files, and the files that a run writes."""

import numpy as np
import pytest

MODEL = """
model files { dt = 1.0; batch_size = 2; }
neuron_model Cell {
    array scalar table;
    var scalar V, own;
    sim { V += Isyn + table[id]; }
    threshold_condition = t == 0.0;
}
population P : 3 of Cell(table = file("data/table.EXT"), V = file("data/V.EXT"),
                         own = file("data/own.EXT"));
synapses Dense : P -> P { weight_update = StaticPulse(g = file("data/dense.EXT")); }
synapses Sparse : P -> P {
    connectivity = edges(pre = file("data/pre.EXT"), post = file("data/post.EXT"));
    weight_update = StaticPulseDendriticDelay(g = file("data/g.EXT"), d = file("data/d.EXT"));
}
record P.spikes;
run {
    step(3);
    save(P.V); save(P.own); save(P.table); save(Dense.g);
    save(Sparse.pre); save(Sparse.post); save(Sparse.g); save(Sparse.d);
}
"""
DATA = {
    "table": np.array([0.5, 0.25, 0.125, 9], ">f8"),
    "V": np.array([1, 2, 3], "i1"),
    "own": np.asfortranarray(np.arange(6, dtype="f4").reshape(2, 3)),
    "dense": np.arange(9.0).reshape(3, 3),
    "pre": np.array([2, 0, 2, 0]),
    "post": np.array([1, 2, 1, 0], "u2"),
    "g": np.array([16.0, 32, 64, 128]),
    "d": np.array([1, 0, 2, 1]),
}


@pytest.fixture(params=["npy", "csv"])
def prepare(request, gennc):
    """Writes the model and its data, with any changes, and returns the model's path."""

    def write(**changes):
        model = gennc.write("a model/files.gdl", MODEL.replace("EXT", request.param))
        (model.parent / "data").mkdir(exist_ok=True)
        for name, values in (DATA | changes).items():
            path = model.parent / f"data/{name}.{request.param}"
            if values is None:
                path.unlink(missing_ok=True)
            elif request.param == "npy":
                np.save(path, values)
            else:
                np.savetxt(path, values, "%g", delimiter=",", header="made by a test")
        return model

    return write


def test_files_supply_values(gennc, backend, prepare):
    run = gennc.run(prepare(), *backend)
    arrived = np.array([128, 16, 32]) + DATA["dense"].sum(0)
    assert run["P.V"].tolist() == 2 * [(DATA["V"] + 3 * DATA["table"][:3] + arrived).tolist()]
    for name in ("P.own", "P.table", "Sparse.pre", "Sparse.post", "Sparse.g", "Sparse.d"):
        assert run[name].tolist() == DATA[name.split(".")[1]].tolist()
    assert run["Dense.g"].tolist() == DATA["dense"].tolist()
    assert [run[name].dtype for name in ("P.V", "Sparse.d", "Sparse.pre")] == ["f4", "u1", "u4"]
    assert run["P.spikes"].dtype.names == ("time", "batch", "neuron")
    assert run["P.spikes"].tolist() == [(0, b, n) for b in range(2) for n in range(3)]


def test_files_are_read_at_each_start(gennc, prepare):
    before = gennc.run(prepare())["P.V"]
    assert (gennc.run(prepare(V=DATA["V"] + 1))["P.V"] == before + 1).all()


def test_bad_data_is_named(gennc, prepare):
    for change, words in [
        ({"V": None}, ["P.V", "data/V.", "No such file"]),
        ({"V": np.zeros(4)}, ["P.V", "data/V.", "4"]),
        ({"own": np.zeros((3, 2))}, ["P.own", "3, 2", "2, 3"]),
        ({"post": np.array([1, 2, 3, 0])}, ["Sparse", "3"]),
        ({"pre": np.array([0, -1, 0, 0])}, ["Sparse", "-1"]),
        ({"pre": np.array([0, 1, 2])}, ["Sparse", "3", "4"]),
        ({"g": np.zeros(5)}, ["Sparse.g", "5"]),
        ({"d": np.array([0, 0.5, 0, 0])}, ["Sparse.d", "0.5"]),
        ({"d": np.array([0, 300, 0, 0])}, ["Sparse.d", "300"]),
        ({"table": np.zeros(2)}, ["table", "2"]),
    ]:
        message = gennc("run", prepare(**change), status=1).stderr.split(": error: ")[1]
        assert all(word in message.splitlines()[0] for word in words), message


def test_long_recordings_lose_no_spike(gennc, backend):
    """At these sizes, each back end's buffer fills twice."""
    size = 65 if backend else 2500
    run = gennc.run(
        f"""
        model recording {{ dt = 1.0; }}
        neuron_model Sweep {{ threshold_condition = id == (int)t * 7 % num_neurons; }}
        population P : {size} of Sweep();
        record P.spikes;
        run {{ step(3); step(8300); }}
        """,
        *backend,
    )
    assert run["P.spikes"].tolist() == [(step, 0, step * 7 % size) for step in range(8303)]
