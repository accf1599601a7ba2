"""The Python package under threads and signals."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gennc

COUNTER = """
model counter { dt = 1.0; }
neuron_model Counter { var int64_t steps = 0; array int table; sim { steps++; } }
population P : 100 of Counter(table = [1]);
run { step(1000000000000000); }
"""
forever = pytest.mark.parametrize(
    "forever", [lambda sim: sim.step(2**62), lambda sim: sim.run()], ids=["step", "run"]
)


@pytest.fixture
def pool():
    with ThreadPoolExecutor(4) as pool:
        yield pool


@pytest.fixture
def sim(tmp_path, pool):
    """Closed before the pool is, which stops any thread that still steps."""
    (tmp_path / "counter.gdl").write_text(COUNTER)
    with gennc.load(tmp_path / "counter.gdl") as sim:
        yield sim


def wait_for_steps(sim):
    while sim.time == 0:
        pass


@forever
def test_ctrl_c_stops_between_steps(sim, pool, forever):
    def press_ctrl_c():
        wait_for_steps(sim)
        os.kill(os.getpid(), signal.SIGINT)

    def interrupt(*_):
        sim["P.table"] = [7]  # a handler may use the simulation
        raise KeyboardInterrupt

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        pool.submit(press_ctrl_c)
        with pytest.raises(KeyboardInterrupt):
            forever(sim)
    finally:
        signal.signal(signal.SIGINT, usual)
    stopped = sim.time
    sim.step(3)
    assert (sim["P.steps"] == stopped + 3).all()
    assert sim["P.table"].tolist() == [7]


@forever
def test_one_thread_watches_and_closes_while_another_steps(sim, pool, forever):
    stepping = pool.submit(forever, sim)
    wait_for_steps(sim)
    assert len(np.unique(sim["P.steps"])) == 1
    sim.close()
    assert isinstance(stepping.exception(), gennc.ClosedError)


def test_no_step_is_lost(sim, pool):
    list(pool.map(sim.step, range(400)))
    assert (sim["P.steps"] == sum(range(400))).all()


def test_reads_follow_a_changing_shape(sim, pool):
    def resize_and_read(length):
        for _ in range(2000):
            sim["P.table"] = np.full(length, length)
            table = sim["P.table"]
            assert (table == len(table)).all()

    list(pool.map(resize_and_read, [1, 10, 100, 1000]))
