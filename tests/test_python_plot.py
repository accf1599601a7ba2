"""`python -m gennc plot`."""

import numpy as np
import pytest

import gennc
from gennc.results import read_results

pytest.importorskip("matplotlib")

from matplotlib.figure import Figure

from gennc.plot import View, draw

# In batch instance 0, the first five of ten neurons fire every millisecond.
CLOCKS = """
model clocks { dt = 0.1; batch_size = 2; }
neuron_model Clock {
    var int n = 0;
    sim { n++; }
    threshold_condition = batch == 0 && id < 5 && n % 10 == 0;
}
population Half : 10 of Clock();
record Half.spikes;
record Half.n { every = 100; neurons = [3]; }
"""


@pytest.fixture
def manifest(tmp_path):
    """Leaves two runs in results/. The later has 1000 steps."""
    (tmp_path / "clocks.gdl").write_text(CLOCKS)
    for run, steps in ("9", 10), ("10", 1000):
        with gennc.load(tmp_path / "clocks.gdl", results=tmp_path / "results" / run) as sim:
            sim.step(steps)
    return sim.manifest


def panels(folder, manifest=None, **view):
    figure = Figure()
    draw(figure, read_results(folder / "results"), View(**view), manifest)
    return figure.axes


def test_what_is_drawn(tmp_path, manifest):
    raster, rates, traces = panels(tmp_path, manifest)
    assert len(raster.lines[0].get_xdata()) == 5 * 100
    assert rates.lines[0].get_ydata() == pytest.approx([500] * 100)
    assert rates.lines[0].get_label() == "Half: 500 Hz"
    assert traces.lines[0].get_ydata().tolist() == list(range(100, 1001, 100))
    assert traces.lines[0].get_xdata() == pytest.approx(range(10, 101, 10))
    assert traces.lines[0].get_label() == "[0, 3]"


def test_without_the_model_a_population_ends_at_its_last_spike(tmp_path, manifest):
    _, rates, _ = panels(tmp_path, start=1, stop=51)
    assert rates.lines[0].get_ydata() == pytest.approx([1000] * 50)


def test_part_of_a_run(tmp_path, manifest):
    raster, rates = panels(tmp_path, manifest, names=["Half"], start=20, stop=45, bin=10, neurons=5)
    assert len(np.unique(raster.lines[0].get_ydata())) == 3
    assert raster.get_xlim() == pytest.approx((19.95, 44.95))
    assert rates.lines[0].get_ydata() == pytest.approx([500, 500])
    raster, rates = panels(tmp_path, manifest, names=["Half"], batch=1)
    assert len(raster.lines[0].get_xdata()) == 0
    assert not rates.lines[0].get_ydata().any()


def test_command(python, tmp_path, manifest):
    result = python("-m", "gennc", "plot", "results", "--model=clocks.gdl")
    assert result.stdout == "results/10/plot.png\n"
    assert (tmp_path / "results/10/plot.png").read_bytes().startswith(b"\x89PNG")
    result = python("-m", "gennc", "plot", "results", "Halt", status=1)
    assert result.stderr.endswith("error: `Halt` is not recorded; there is Half, Half.n\n")
    assert "--stop" in python("-m", "gennc", "plot", "results", "--stop=0", status=2).stderr


def test_unusable_folders(tmp_path):
    with pytest.raises(gennc.FileError, match="no folder"):
        panels(tmp_path)
    (tmp_path / "results").mkdir()
    with pytest.raises(gennc.ArgumentError, match="no recordings"):
        panels(tmp_path)
    (tmp_path / "results/P.spikes.npy").write_text("time,neuron")
    with pytest.raises(gennc.FileError, match=r"P\.spikes\.npy"):
        panels(tmp_path)
