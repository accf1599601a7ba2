"""Checkpoints through the Python package, and so through the C API."""

import numpy as np
import pytest

import gennc
from harness import TESTS

SUPPLIED = """
model supplied { dt = 1.0; }
neuron_model Reader { array int list; var int n = 0; sim { n += list[0]; } }
sparse_connectivity Listed { array unsigned int target; row_build { addSynapse(target[id_pre]); } }
population P : 2 of Reader(list = host());
synapses S : P -> P { connectivity = Listed(target = host()); weight_update = StaticPulse(g = 1); }
"""


@pytest.fixture(scope="module")
def restless():
    return gennc.build(TESTS / "checkpoints/restless.gdl", defines={"WHOLE": "false"})


def state_of(sim):
    return sim.time, {name: sim[name].tobytes() for name in sim}


def meddle(sim, step):
    """Changes, now and then, what the API can: among it, synapses that have spikes queued."""
    if step % 4 == 1:
        sim.update("rewire")
    if step in (5, 12):
        sim["AA.g"] *= 0.9
    if step == 6:
        sim["AB.d"] = (sim["AB.d"] * 3) % 19
        sim["A.bias"] = [3, 1, 4]
    if step == 9:
        sim["AB.d"] = 0
        sim["A.gain"] = 0.3
        sim.time = 2


def test_a_simulation_can_be_replaced_by_its_checkpoint_after_any_call(restless, tmp_path):
    whole = gennc.Simulation(restless, threads=1, seed=3)
    relay = gennc.Simulation(restless, seed=3, results=tmp_path)
    for step in range(30):
        for call in (lambda sim, step=step: meddle(sim, step), gennc.Simulation.step):
            call(whole)
            call(relay)
            relay.checkpoint()
            relay.close()
            relay = gennc.Simulation(restless, threads=1 + step % 3, results=tmp_path, resume=True)
    assert state_of(relay) == state_of(whole)
    assert relay.spikes("A").tobytes() == whole.spikes("A").tobytes()
    for name in ("A.V", "B.V"):
        np.testing.assert_array_equal(relay.recording(name), whole.recording(name))


def test_a_new_run_can_start_from_a_checkpoint(restless, tmp_path):
    first = gennc.Simulation(restless)
    first.step(7)
    first.checkpoint(tmp_path / "warm")
    spikes = first.spike_count("A")
    second = gennc.Simulation(restless, checkpoint=tmp_path / "warm")
    for sim in (first, second):
        sim.step(8)
    assert state_of(second) == state_of(first)
    assert second.spikes("A").tobytes() == first.spikes("A", spikes).tobytes()
    np.testing.assert_array_equal(second.recording("B.V"), first.recording("B.V")[3:])
    assert [path.name for path in tmp_path.iterdir()] == ["warm"]


def test_what_came_after_the_checkpoint_is_dropped(restless, tmp_path):
    with gennc.Simulation(restless, results=tmp_path) as sim:
        sim.step(5)
        sim.checkpoint()
        files = {path.name: path.read_bytes() for path in tmp_path.glob("*.npy")}
        sim.run()
    assert (tmp_path / "CA.g.npy").exists()
    gennc.Simulation(restless, results=tmp_path, resume=True).close()
    assert {path.name: path.read_bytes() for path in tmp_path.glob("*.npy")} == files


def test_fixed_synapses_are_saved_only_once_they_are_set(restless, tmp_path):
    sim = gennc.Simulation(restless)
    weights = sim["AA.g"].tobytes()
    sim.checkpoint(tmp_path / "state")
    assert weights not in (tmp_path / "state").read_bytes()
    sim["AA.g"] = sim["AA.g"]
    sim.checkpoint(tmp_path / "state")
    assert weights in (tmp_path / "state").read_bytes()


def test_arrays_from_the_host(tmp_path):
    (tmp_path / "model.gdl").write_text(SUPPLIED)
    model, state = gennc.build(tmp_path / "model.gdl"), tmp_path / "state"
    arrays = {"S.connectivity.target": [1, 0]}
    sim = gennc.Simulation(model, arrays=arrays)
    sim.checkpoint(state)
    with pytest.raises(gennc.ArgumentError, match=r"`P\.list` is bound to host"):
        gennc.Simulation(model, arrays=arrays, checkpoint=state).step()
    sim["P.list"] = [5]
    sim.checkpoint(state)
    resumed = gennc.Simulation(model, arrays=arrays, checkpoint=state)
    resumed.step()
    assert resumed["P.n"].tolist() == [5, 5]
    with pytest.raises(gennc.ArgumentError, match="the synapses of `S` are not what they were"):
        gennc.Simulation(model, arrays={"S.connectivity.target": [1, 1]}, checkpoint=state)


def test_refusals(restless, tmp_path):
    sim = gennc.Simulation(restless)
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(gennc.ArgumentError, match="needs a path"):
        sim.checkpoint()
    with pytest.raises(gennc.FileError, match="exists and is not a checkpoint"):
        sim.checkpoint(tmp_path / "notes")
    with pytest.raises(gennc.FileError, match=r"cannot write .*missing/state"):
        sim.checkpoint(tmp_path / "missing/state")
    with pytest.raises(gennc.ArgumentError, match="results="):
        gennc.Simulation(restless, resume=True)
    sim.step(3)
    sim.checkpoint(tmp_path / "state")
    with gennc.Simulation(restless, results=tmp_path / "out", seed=1) as other:
        other["A.V"] = 9
        other.step(3)
    with pytest.raises(gennc.ArgumentError, match="no longer holds what was recorded"):
        gennc.Simulation(
            restless, results=tmp_path / "out", resume=True, checkpoint=tmp_path / "state"
        )
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_run_block_goes_on_after_ctrl_c(python, tmp_path):
    (tmp_path / "model.gdl").write_text("""
        model counting { dt = 1.0; }
        neuron_model Counter { var unsigned int n = 0; sim { n++; } }
        population P : 1 of Counter();
        run { printf("begun\\n"); while (P.n[0] % 2 == 0) step(2); printf("ended\\n"); }
    """)
    program = """if True:
        import gennc, signal
        signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        sim = gennc.load("model.gdl")
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
            sim.run()
        except KeyboardInterrupt:
            sim["P.n"] += 1  # which lets the loop end
            sim.checkpoint("state")
        gennc.load("model.gdl", checkpoint="state").run()
    """
    assert python("-c", program).stdout == "begun\nended\n"
