"""When a simulation that is driven from outside hears of NaN, and when NaN is the user's own."""

import numpy as np
import pytest

import gennc
from test_nan import DENSE, MODEL, NEURONS, NOWHERE, write_plan


@pytest.fixture
def load(tmp_path):
    def with_plan(*plan):
        write_plan(tmp_path, *plan)
        (tmp_path / "spoilt.gdl").write_text(MODEL)
        return gennc.load(tmp_path / "spoilt.gdl")

    return with_plan


@pytest.mark.parametrize(
    "act",
    [
        lambda sim: sim.flush(),
        lambda sim: sim.run(),
        lambda sim: sim["P.V"],
        lambda sim: sim.step(2000),
        lambda sim: sim.__setitem__("P.V", np.full(40, np.nan)),
    ],
    ids=["flush", "run", "read", "step", "write"],
)
def test_nan_is_raised_once_and_can_then_be_read(load, act):
    sim = load(NEURONS)
    sim.step(2)
    with pytest.raises(gennc.ModelError, match=r"`P\.V` has become NaN at neuron 2"):
        act(sim)
    assert np.isnan(sim["P.V"]).sum() == 38
    with pytest.raises(gennc.ModelError):
        sim.step()
    sim.close()


def test_closing_reports_what_nobody_looked_at(load):
    sim = load(DENSE)
    sim.step(2)
    with pytest.raises(gennc.ModelError, match=r"`Dense\.g` has become NaN"):
        sim.close()


def test_the_users_nan_is_no_fault_until_it_is_replaced(load):
    sim = load(NOWHERE)
    sim["Dense.g"] = np.full((40, 40), np.nan)
    sim.step(2)
    sim.flush()
    sim["Dense.g"] = np.ones((40, 40))
    sim["Dense.plan"] = [DENSE]
    sim.step(2)
    with pytest.raises(gennc.ModelError, match=r"from t = 1 \(after 2 steps\) to t = 2"):
        sim.close()


def test_a_checkpoint_keeps_the_watch_as_it_was(load, tmp_path):
    with load(NEURONS, 3) as sim:
        sim["Dense.g"] = np.full((40, 40), np.nan)
        sim.step(2)
        sim.checkpoint(tmp_path / "saved")
    resumed = gennc.load(tmp_path / "spoilt.gdl", checkpoint=tmp_path / "saved")
    resumed.step(1)
    resumed.flush()
    resumed.step(1)
    with pytest.raises(gennc.ModelError, match=r"`P\.V` has become NaN"):
        resumed.checkpoint(tmp_path / "saved")
    resumed.close()
