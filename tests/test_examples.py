"""The models under models/."""

import re

import numpy as np
import pytest

from harness import CUDA, ROOT, saves

# These take minutes or gigabytes at full size.
SHRUNK = {
    "benchmarks/brunel": ("-DDURATION=5.0", "-DPLASTIC=true"),
    "benchmarks/coba": ("-DDURATION=20.0",),
    "benchmarks/izhikevich": ("-DN=2000", "-DDURATION=50.0"),
    "benchmarks/multi_area": ("-DAREAS=2", "-DREACH=1", "-DDURATION=20.0"),
    "benchmarks/traub_miles": ("-DN=100",),
    "microcircuit": ("-DSIZE=[400, 110, 420, 100, 90, 30, 280, 60]", "-DDURATION=20.0"),
}
EXAMPLES = [path for path in sorted((ROOT / "models").glob("*.gdl")) if path.stem not in SHRUNK]
examples = pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)


def numbers(text):
    return [float(number) for number in re.findall(r"-?\d+\.?\d*(?:e[-+]?\d+)?|nan|inf", text)]


@examples
@pytest.mark.quick
def test_example_runs(gennc, example):
    printed = numbers(gennc.run(example).stdout)
    assert printed
    assert np.isfinite(printed).all()


@examples
@pytest.mark.cuda
def test_example_prints_the_same_on_cuda(gennc, example):
    printed = numbers(gennc.run(example, *CUDA).stdout)
    assert printed == pytest.approx(numbers(gennc.run(example).stdout), rel=1e-2, abs=2e-3)


@pytest.mark.repeat
@pytest.mark.parametrize("name", SHRUNK)
def test_large_model_runs_when_shrunk(gennc, name):
    one, two = (
        gennc.run(ROOT / f"models/{name}.gdl", *SHRUNK[name], f"--threads={n}") for n in (1, 2)
    )
    assert one.stdout or any(len(values) for values in one.saved.values())
    assert one.stdout == two.stdout
    assert all(np.array_equal(one[file], two[file]) for file in one.saved)


def test_more_groups_make_no_more_code(gennc):
    def kernels(areas):
        model = ROOT / "models/benchmarks/multi_area.gdl"
        gennc(model, "-o", "out", f"-DAREAS={areas}", "-DREACH=2")
        sources = {path.name: path.read_text() for path in gennc.folder.glob("out/model-src/*")}
        assert sources.pop("model.c").count("synapses Far[") == 1
        del sources["calls.c"]
        return {name: text.count("\n") for name, text in sources.items()}

    assert kernels(2) == kernels(6)


def test_softmax_benchmark_runs_when_shrunk(gennc):
    source = (ROOT / "models/benchmarks/softmax.gdl").read_text()
    run = gennc.run(re.sub(r"}\s*$", "save(P.Y); }", source), "-DN=2000", "-DREPEATS=2")
    assert run["P.Y"].sum() == pytest.approx(1, abs=1e-5)


def test_each_channel_of_the_edge_detector_answers_its_own_stripes(gennc):
    printed = numbers(gennc.run(ROOT / "models/edge_detector.gdl").stdout)
    counts = np.reshape(printed, (3, 3))[:, 1:]
    assert (counts > 300).tolist() == [[True, False], [False, True], [False, False]]
    assert counts[counts <= 300].max() < 30


def test_rewiring_draws_synapses_into_the_bump(gennc):
    run = gennc.run(ROOT / "models/topographic_map.gdl")
    away = abs(run["Map.pre"].astype(int) - run["Map.post"])
    assert np.bincount(run["Map.pre"]).tolist() == [8] * 100
    # At random, 15 targets in 100 would be this near.
    assert np.mean(np.minimum(away, 100 - away) <= 7) > 0.9


def test_brunel_weights_follow_from_its_spikes(gennc):
    steps, size, delay = 1000, 200, 8
    source = (ROOT / "models/benchmarks/brunel.gdl").read_text()
    source = re.sub(r"}\s*$", saves("S[0][0].pre", "S[0][0].post", "S[0][0].g") + "}", source)
    run = gennc.run(source, "-DPLASTIC=true", f"-DSIZE=[{size}, 50]", f"-DDURATION={steps / 10}")
    pre, post, spikes = run["S_0_0.pre"], run["S_0_0.post"], run["P_0.spikes"]

    # Steps before the first index the rows past the last, which stay 0.
    fired, trace = np.zeros((2, steps + delay + 1, size))
    fired[np.rint(10 * spikes["time"]).astype(int), spikes["neuron"]] = 1
    g = np.full(len(pre), 0.1)
    for k in range(steps):
        g -= fired[k - 1 - delay, pre] * 0.0202 * g * trace[k - 1, post]
        g += fired[k - 1, post] * 0.01 * (0.3 - g) * trace[k - 1 - delay, pre]
        trace[k] = trace[k - 1] * np.exp(-0.1 / 20) + fired[k]
    assert g.min() < 0.098
    assert g.max() > 0.102
    np.testing.assert_allclose(run["S_0_0.g"], g, rtol=1e-5)
