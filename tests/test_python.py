"""The Python package: loading, variables, recordings and errors."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gennc
from harness import TESTS

NET = """
model net { dt = 0.5; batch_size = 2; }
const GAIN = 1.0;
neuron_model Cell {
    var scalar V = 0.0, drive = 0.0;
    var uint8_t divisor = 1;
    var int64_t wide = 0;
    var bool flag = false;
    array int table;
    sim { V += GAIN * drive * (int)(1 / divisor); }
    threshold_condition = V >= 3.0;
    reset { V = 0.0; }
}
custom_update_model Total {
    ref scalar x : READ_ONLY;
    var scalar sum : REDUCE_NEURON_SUM;
    update { sum = x; }
}
population P : 3 of Cell(table = [1, 2], drive = [1.0, 1.5, 0.0]);
custom_update Sum : Total(x = P.V) in measure;
record P.spikes;
record P.V { every = 2; }
run { step(1); printf("%g\\n", P.V[1]); save(P.V); }
"""


@pytest.fixture(autouse=True)
def net(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.gdl").write_text(NET)
    return tmp_path / "net.gdl"


@pytest.fixture
def sim():
    with gennc.load("net.gdl") as sim:
        yield sim


@pytest.mark.quick
def test_steps_updates_and_clock(sim):
    sim.step()
    sim.step(0)
    sim.update("measure")
    assert_array_equal(sim["P.V"], np.float32([[1, 1.5, 0]] * 2), strict=True)
    assert_array_equal(sim["Sum.sum"], [2.5, 2.5])
    sim.step(np.int64(1000))
    assert sim.time == 500.5
    sim.time = 2
    assert sim.time == 2.0


def test_names_and_forms(sim):
    assert list(sim) == sorted(sim.names)
    assert "P.V" in sim
    assert "P.W" not in sim
    assert sim.describe("P.divisor") == ((2, 3), np.uint8)
    assert sim.describe("P.wide").size == 6
    assert [sim[name].dtype for name in ("P.wide", "P.flag")] == [np.int64, np.bool_]
    assert sim.manifest["dt"] == 0.5


WHOLE = np.arange(6).reshape(2, 3)
UNALIGNED = np.frombuffer(b"\0" + WHOLE.astype("d").tobytes(), offset=1)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        *[(WHOLE.astype(code), WHOLE) for code in [*"bBhHiIlLqQefdg", ">f4", ">i2"]],
        (np.asfortranarray(WHOLE), WHOLE),
        (WHOLE.tolist(), WHOLE),
        (range(6), WHOLE),
        (UNALIGNED, WHOLE),
        (WHOLE.ravel()[::2], [[0, 2, 4]] * 2),
        ([[7], [8]], [[7] * 3, [8] * 3]),
        (True, [[1] * 3] * 2),
        (2.5, [[2.5] * 3] * 2),
    ],
)
def test_assignment_takes_any_layout(sim, values, expected):
    sim["P.V"] = values
    assert_array_equal(sim["P.V"], expected)


def test_wide_integers_stay_exact(sim):
    sim["P.wide"] = 2**62 + 1
    assert sim["P.wide"].tolist() == [[2**62 + 1] * 3] * 2


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (WHOLE.T.copy(), r"shape \(2, 3\).*\(3, 2\)"),
        ([1, 2], "count is 6, not 2"),
        ([0, 0, 300], "300"),
        (1.5, "1.5"),
        (1j, "complex"),
        ("1", "real numbers"),
        (None, "real numbers"),
    ],
)
def test_refused_values_change_nothing(sim, values, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        sim["P.divisor"] = values
    assert isinstance(caught.value, gennc.Error)
    assert (sim["P.divisor"] == 1).all()


def test_reading_into_an_array(sim):
    for out in np.empty((2, 3), np.float64), np.empty(6, np.float32):
        assert sim.read("P.drive", out=out) is out
        assert_array_equal(out.ravel(), [1, 1.5, 0] * 2)
    for out in np.empty((3, 2)), np.empty(3), np.empty(12)[::2], UNALIGNED, [0.0] * 6:
        with pytest.raises(gennc.ArgumentError, match=r"shape \(2, 3\)"):
            sim.read("P.drive", out=out)
    with pytest.raises(gennc.ArgumentError, match=r"1\.5"):
        sim.read("P.drive", out=np.empty(6, int))


def test_an_array_changes_length(sim):
    for values in [5, 6, 7], [], [8]:
        sim["P.table"] = values
        assert sim["P.table"].tolist() == values
        assert sim.describe("P.table").shape == (len(values),)


def test_spikes_and_recordings(sim):
    assert sim.spikes("P").dtype.names == ("time", "batch", "neuron")
    assert sim.recording("P.V").shape == (0, 2, 3)
    sim.step(4)
    expected = [(t, batch, n) for t, n in [(0.5, 1), (1.0, 0), (1.5, 1)] for batch in (0, 1)]
    assert sim.spikes("P").tolist() == expected
    assert sim.spikes("P", first=4).tolist() == expected[4:]
    assert len(sim.spikes("P", first=sim.spike_count("P"))) == 0
    assert sim.recording("P.V").tolist() == [[[2, 0, 0]] * 2, [[1, 0, 0]] * 2]
    sim.step(2)
    assert sim.recording("P.V").shape == (3, 2, 3)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda sim: sim["P.v"], KeyError, r"^no variable .* did you mean `P.V`\?$"),
        (lambda sim: sim.__setitem__("P.v", 1), KeyError, "P.V"),
        (lambda sim: sim["P.spikes"], KeyError, r"sim\.spikes\(\)"),
        (lambda sim: sim.update("mesure"), KeyError, "measure"),
        (lambda sim: sim.spikes("Q"), KeyError, "`Q`"),
        (lambda sim: sim.recording("P.drive"), KeyError, "record P.drive;"),
        (lambda sim: sim.recording("../P.V"), KeyError, "no variable"),
        (lambda sim: sim.spikes("P", first=-1), ValueError, "-1"),
        (lambda sim: sim.step(-1), ValueError, "-1 steps"),
        (lambda sim: setattr(sim, "time", 0.3), ValueError, "0.3"),
    ],
)
def test_wrong_arguments(sim, call, error, cause):
    with pytest.raises(error, match=cause) as caught:
        call(sim)
    assert isinstance(caught.value, gennc.Error)
    sim.step()
    assert sim.time == 0.5


def test_a_fault_leaves_results_readable(sim):
    sim.step(2)
    sim["P.divisor"] = 0
    for _ in range(2):
        with pytest.raises(gennc.ModelError, match=r"(?s)net\.gdl:10:\d+: error: .*1 / divisor"):
            sim.step()
    assert len(sim.recording("P.V")) == 1
    assert sim.spike_count("P") >= 2


def test_compile_error_carries_every_diagnostic(net):
    net.write_text(NET.replace("V >= 3.0", "W >= 3.0").replace("V = 0.0; }", "U = 0.0; }"))
    with pytest.raises(gennc.CompileError, match=r"(?s)net\.gdl:11:.*W >= 3\.0.*net\.gdl:12:"):
        gennc.load(net)


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"path": "--help"}, gennc.CompileError, "No such file"),
        ({"defines": {"GAINS": 1}}, gennc.CompileError, "GAINS"),
        ({"defines": {"GAIN=2.0+": 1}}, ValueError, "not a name"),
        ({"backend": "opencl"}, ValueError, "opencl"),
        ({"strategies": {"lanes": "two"}}, ValueError, "two"),
        ({"threads": 0}, ValueError, "threads"),
        ({"seed": -1}, ValueError, "seed"),
        ({"results": ""}, ValueError, "results"),
        ({"results": "net.gdl/out"}, OSError, "net.gdl/out"),
        ({"arrays": {"P.table": [1]}}, ValueError, r"not an array bound to host\(\)"),
    ],
)
def test_wrong_options(options, error, cause):
    with pytest.raises(error, match=cause) as caught:
        gennc.load(**{"path": "net.gdl", **options})
    assert isinstance(caught.value, gennc.Error)


def test_models_of_one_name_are_independent(sim):
    other = gennc.load("net.gdl", defines={"GAIN": np.float32(0.25), "precision": "double"})
    with other, gennc.load("net.gdl") as twin:
        other.step()
        sim.step()
        assert [each["P.V"][0, 0] for each in (sim, other, twin)] == [1, 0.25, 0]
        assert other["P.V"].dtype == np.float64


def test_defines_take_python_values(net):
    net.write_text("""
        const SIZES = [1, 1]; const ON = false; const LIMIT = 0.0; const SMALL = 0.0;
        neuron_model Cell { var double x; }
        population P : SIZES[1] of Cell(x = [ON ? LIMIT : 0.0, SMALL]);""")
    defines = {"SIZES": np.array([5, 2]), "ON": True, "LIMIT": -np.inf, "SMALL": 1e-7 / 3}
    with gennc.load(net, defines=defines) as sim:
        assert sim["P.x"].tolist() == [-np.inf, 1e-7 / 3]


def test_host_arrays_and_seeds():
    model = gennc.build(TESTS / "api/wired.gdl")
    with pytest.raises(gennc.ArgumentError, match=r"load\(arrays=\.\.\.\)"):
        gennc.Simulation(model)

    def words(**options):
        with gennc.Simulation(
            model, arrays={"ToOther.connectivity.target": [2, 0]}, **options
        ) as sim:
            assert sim["ToOther.post"].tolist() == [2, 0]
            with pytest.raises(gennc.ArgumentError, match="firing_step"):
                sim.update("clear")
            sim["In.firing_step"] = [0, 1]
            sim.step()
            return sim["Left.word"].tolist()

    assert words() == words(seed=1, threads=2) != words(seed=2**64 - 1)


def test_results_folder(tmp_path, monkeypatch, capfd):
    with gennc.load("net.gdl", results="out") as sim:
        monkeypatch.chdir(tmp_path.parent)
        sim.run()
        assert capfd.readouterr().out == "1.5\n"
        sim.step()
    monkeypatch.chdir(tmp_path)
    assert np.load("out/P.V.npy")[0, 0] == 1
    assert len(np.load("out/P.spikes.npy")) == 2
    with pytest.raises(gennc.ArgumentError, match="overwrite=True"):
        gennc.load("net.gdl", results="out")
    gennc.load("net.gdl", results="out", overwrite=True).close()
    assert not list(tmp_path.glob("out/*.npy"))


def test_temporary_results_go_with_the_simulation():
    sim = gennc.load("net.gdl")
    with pytest.warns(UserWarning, match="results="):
        sim.run()
    folder = sim.results
    assert (folder / "P.V.npy").exists()
    del sim
    gc.collect()
    assert not folder.exists()


def test_closed_simulation(sim):
    values = sim["P.drive"]
    sim.close()
    for call in sim.step, sim.flush, sim.run, lambda: sim["P.V"], lambda: sim.spikes("P"):
        with pytest.raises(gennc.ClosedError):
            call()
    assert values[0, 1] == 1.5


def test_exit_completes_the_results(python):
    python("-c", "import gennc; sim = gennc.load('net.gdl', results='out'); sim.step(4)")
    assert len(np.load("out/P.spikes.npy")) == 6


@pytest.mark.cuda
def test_cuda_gives_the_same(python):
    program = """if True:
        import gennc, sys
        with gennc.load("net.gdl", backend=sys.argv[1]) as sim:
            sim["P.V"] = [0.5, 1, 2]
            sim.step(40)
            sim.update("measure")
            print(sim["Sum.sum"], sim.spikes("P"), sim.recording("P.V"))"""
    assert python("-c", program, "cuda", sanitized=True).stdout == python("-c", program, "c").stdout


def test_the_compilers_warnings_are_issued(net):
    net.write_text(NET + "const HALF = 1 / 2 * 1.0;")
    with pytest.warns(gennc.ModelWarning, match="`1 / 2` divides integers"):
        gennc.load(net).close()
