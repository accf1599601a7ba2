"""models/eprop, shrunk, on small IDX files: its arithmetic, its learning and its complaints."""

import gzip
import itertools
import re
import shutil

import numpy as np
import pytest

from harness import ROOT

SIDE, HIDDEN, CLASSES, BATCH = 6, 20, 3, 4
SIZES = f"-DPIXELS={SIDE * SIDE} -DHIDDEN={HIDDEN} -DCLASSES={CLASSES} -Dbatch_size={BATCH}"
WEIGHTS = ("InHidden.w", "HiddenOut.w", "Out.bias")
IMAGES, LABELS = "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"
ALPHA, BETA, THETA = np.exp(-1 / 20), np.exp(-1 / 500), 0.61


@pytest.fixture(scope="module")
def programs():
    return {}


@pytest.fixture
def build(gennc, build_tree, pytestconfig, programs):
    """Makes the program, once for each set of gennc's options."""

    def make(*options):
        if options not in programs:
            folder = gennc.folder / "eprop"
            products = shutil.ignore_patterns("build", "classify", "weights")
            shutil.copytree(ROOT / "models/eprop", folder, ignore=products)
            settings = [f"GENNC={gennc.program}", f"GENNCFLAGS={SIZES} {' '.join(options)}"]
            if not pytestconfig.getoption("gpu"):
                # The library may have been built with the sanitizers; its client then needs them.
                settings += ["CFLAGS=-fsanitize=address,undefined -fno-sanitize-recover=all"]
                settings += [f"NVCC={build_tree}/tests/simt/nvcc"]
            gennc.execute("make", *settings, cwd=folder)
            programs[options] = folder / "classify"
        return programs[options]

    return make


def idx(array):
    return (
        np.array([0x800 + array.ndim, *array.shape], ">u4").tobytes() + array.astype("u1").tobytes()
    )


def draw_images(count, seed=0):
    """Each class is a bright band on a dim, noisy ground."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(CLASSES, size=count)
    in_band = np.arange(SIDE)[:, None] * CLASSES // SIDE == labels[:, None, None]
    return rng.integers(70, size=(count, SIDE, SIDE)) + 180 * in_band, labels


def write_part(folder, part, images, labels, separator="-", suffix=""):
    for kind, array in (("images", images), ("labels", labels)):
        path = folder / f"{part}-{kind}{separator}idx{array.ndim}-ubyte{suffix}"
        path.write_bytes(gzip.compress(idx(array)) if suffix else idx(array))


def train(gennc, program, *options, ranks=None):
    """The percentages that the program prints, and the weights that it saves."""
    command = (program, "--overwrite", *options, ".")
    printed = (gennc.mpirun(ranks, *command) if ranks else gennc.execute(*command)).stdout
    lines = re.findall(r"^(.*): (\S+)% of (\d+) right, \d+ images a second$", printed, re.MULTILINE)
    assert len(set(lines)) == len(lines)
    report = {title: (float(percent), int(count)) for title, percent, count in lines}
    return report, [np.load(gennc.folder / f"weights/{name}.npy") for name in WEIGHTS]


def image_gradients(weights, image, label, rate, has_loss):
    """E-prop on one image. It updates `rate`, the one state that outlasts an image."""
    w_in, w_out, bias = weights
    pixels = image.ravel()
    with np.errstate(all="ignore"):
        spike_step = np.where(pixels > 51, np.ceil(20 * np.log(pixels / (pixels - 51))), np.inf)
    d_in, d_out, d_bias, eligibility = (np.zeros(w.shape) for w in (*weights, w_in))
    x = x_trace = np.zeros(len(pixels))
    v = refractory = z = z_trace = psi = signal = np.zeros(HIDDEN)
    y = error = np.zeros(CLASSES)
    for step in range(80):
        e = np.outer(x_trace, psi)
        eligibility = ALPHA * eligibility + e
        d_in += eligibility * signal + 0.001 * (rate - 0.01) * e
        d_out += np.outer(z_trace, error)
        signal = w_out @ error

        y = ALPHA * y + z @ w_out + bias
        v, refractory = ALPHA * v + x @ w_in, refractory - 1
        psi = (refractory <= 0) * 0.3 / THETA * np.maximum(0, 1 - abs(v - THETA) / THETA)
        x, z = spike_step == step, (v >= THETA) & (refractory <= 0)
        v, refractory = v - THETA * z, np.where(z, 5, refractory)
        x_trace, z_trace = ALPHA * x_trace + x, ALPHA * z_trace + z
        rate[:] = BETA * rate + (1 - BETA) * z

        p = np.exp(y - y.max())
        error = has_loss * (p / p.sum() - (np.arange(CLASSES) == label))
        d_bias += error
    return d_in, d_out, d_bias


def reference_training(weights, images, labels, has_loss=True):
    """The weights after one epoch in the order given."""
    weights = [w.astype(float) for w in weights]
    moments = [np.zeros((2, *w.shape)) for w in weights]
    rates = np.zeros((BATCH, HIDDEN))
    for step, first in enumerate(range(0, len(images), BATCH), 1):
        batch = zip(images[first:], labels[first:], rates, strict=False)
        gradients = [image_gradients(weights, *instance, has_loss) for instance in batch]
        for w, (m, v), *each in zip(weights, moments, *gradients, strict=True):
            gradient = np.mean(each, axis=0)
            m += 0.1 * (gradient - m)
            v += 0.001 * (gradient**2 - v)
            w -= 0.001 * m / (1 - 0.9**step) / (np.sqrt(v / (1 - 0.999**step)) + 1e-8)
    return weights


def worst_difference(weights, others):
    return max(abs(a - b).max() for a, b in zip(weights, others, strict=True))


def weights_around_an_epoch(gennc, program, images, labels):
    write_part(gennc.folder, "train", images, labels)
    write_part(gennc.folder, "t10k", images[:1], labels[:1])
    return (train(gennc, program, f"--epochs={epochs}")[1] for epochs in (0, 1))


@pytest.mark.quick
def test_one_batch_changes_the_weights_as_numpy_does(gennc, build):
    images, labels = draw_images(BATCH)
    before, after = weights_around_an_epoch(gennc, build(), images, labels)
    assert worst_difference(after, reference_training(before, images, labels)) < 1e-6


def test_a_short_last_batch_averages_only_its_own_images(gennc, build, backend):
    images, labels = draw_images(BATCH + 1)
    before, after = weights_around_an_epoch(gennc, build(*backend), images, labels)
    # Of the shuffled order, only the first image and the last matter: they share an instance.
    everything = set(range(len(images)))
    orders = ([a, *everything - {a, b}, b] for a, b in itertools.permutations(everything, 2))
    candidates = (reference_training(before, images[order], labels[order]) for order in orders)
    assert min(worst_difference(after, expected) for expected in candidates) < 1e-6


def test_it_learns_alike_with_any_number_of_threads(gennc, build):
    write_part(gennc.folder, "t10k", *draw_images(131))
    untrained, _ = train(gennc, build(), "--split=101", "--epochs=0")
    (report, weights), (_, threaded) = (
        train(gennc, build(), "--split=101", "--epochs=4", f"--threads={n}") for n in (1, 2)
    )
    assert untrained["test"][0] < 70
    assert report["epoch 4"] == (100, 101)
    assert report["test"] == (100, 30)
    assert worst_difference(weights, threaded) == 0


@pytest.mark.mpi
def test_ranks_learn_as_one_process_does(gennc, build):
    write_part(gennc.folder, "t10k", *draw_images(40))
    (report, weights), (shared_report, shared) = (
        train(gennc, build("--mpi"), "--split=30", "--epochs=1", ranks=n) for n in (1, 3)
    )
    assert shared_report == report
    assert worst_difference(shared, weights) < 1e-6


def test_without_the_softmax_only_the_firing_rates_change_the_weights(gennc, build):
    images, labels = draw_images(BATCH)
    before, after = weights_around_an_epoch(gennc, build("-DSOFTMAX=false"), images, labels)
    expected = reference_training(before, images, labels, has_loss=False)
    assert worst_difference(after, expected) < 1e-6 < worst_difference(after, before)


@pytest.mark.parametrize(("separator", "suffix"), [("-", ".gz"), (".", ""), (".", ".gz")])
def test_usual_file_names(gennc, build, separator, suffix):
    write_part(gennc.folder, "train", *draw_images(5), separator, suffix)
    write_part(gennc.folder, "t10k", *draw_images(2), separator, suffix)
    (gennc.folder / IMAGES).mkdir()  # as some archives unpack
    report, _ = train(gennc, build(), "--epochs=1")
    assert {title: count for title, (_, count) in report.items()} == {"epoch 1": 5, "test": 2}


GOOD = idx(draw_images(5)[0])
BAD_FILES = {
    "empty": (IMAGES, b"", "unexpected end of file"),
    "short header": (IMAGES, GOOD[:10], "unexpected end of file"),
    "truncated": (IMAGES, GOOD[:-1], "unexpected end of file"),
    "truncated gzip": (IMAGES, gzip.compress(GOOD)[:-3], "unexpected end of file"),
    "corrupt gzip": (IMAGES, gzip.compress(GOOD)[:-8] + bytes(8), "incorrect data check"),
    "too long": (IMAGES, GOOD + b"\0", "longer than its header says"),
    "text": (IMAGES, b"<html>Not found</html>", "not an IDX file of images"),
    "swapped": (LABELS, GOOD, "not an IDX file of labels"),
    "no images": (IMAGES, idx(np.zeros((0, SIDE, SIDE))), "holds no images"),
    "other size": (IMAGES, idx(np.zeros((5, 2, 2))), "images have 4 pixels, but"),
    "few labels": (LABELS, idx(np.zeros(4)), "4 labels for 5 images"),
    "unknown class": (LABELS, idx(np.arange(5)), "image 3 has the label 3, but"),
}


@pytest.mark.parametrize(("name", "content", "complaint"), BAD_FILES.values(), ids=BAD_FILES)
def test_bad_file(gennc, build, name, content, complaint):
    write_part(gennc.folder, "t10k", *draw_images(5))
    (gennc.folder / name).write_bytes(content)
    assert f"{name}: {complaint}" in gennc.execute(build(), "--split=2", ".", status=1).stderr
    assert not (gennc.folder / "weights").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["."], 1, "has no file train-images-idx3-ubyte"),
        (["--split=5", "."], 2, "leaves none of the 5 images to test"),
        (["--epochs=-1", "."], 2, "`-1` is not a whole number"),
        ([], 2, "name one folder"),
    ],
)
def test_bad_command(gennc, build, arguments, status, complaint):
    write_part(gennc.folder, "t10k", *draw_images(5))
    assert complaint in gennc.execute(build(), *arguments, status=status).stderr


def test_earlier_weights_are_refused_before_training(gennc, build):
    write_part(gennc.folder, "t10k", *draw_images(5))
    train(gennc, build(), "--split=2", "--epochs=0")
    refusal = gennc.execute(build(), "--split=2", ".", status=1)
    assert "--overwrite" in refusal.stderr
    assert refusal.stdout == ""
