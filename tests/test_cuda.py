"""Each CUDA strategy against the C back end, failures of the device, and the real nvcc."""

import re
import shutil

import numpy as np
import pytest

from harness import CUDA, ROOT, assert_same_results, saves

SIZES = (1, 31, 32, 33, 1023, 1025, 100_000)

# All values are small multiples of 1/64, so every order of summation gives the same bits.
PRELUDE = """
var_init Whole {
    param int low, high;
    param scalar unit = 1.0;
    init { value = (low + (int)(gennrand() % (high - low + 1))) * unit; }
}
const SIXTY_FOURTHS = Whole(low = -64, high = 64, unit = 1.0 / 64);
neuron_model Cell {
    var scalar V = 0.0;
    sim { V += Isyn; }
    threshold_condition = (id + batch + (int)t) % (5 + num_neurons / 1000) == 0;
}
neuron_model Holder { var scalar x; }
"""


def delivery_model():
    """Each size is a source and a target, of dense and sparse synapses, with and without delays."""
    groups, names = "", []
    pulse = "StaticPulse(g = SIXTY_FOURTHS)"
    late = "StaticPulseDendriticDelay(g = SIXTY_FOURTHS, d = Whole(low = 0, high = 3))"
    for size in SIZES:
        few = 2 if size > 2000 else 40
        scattered = f"connectivity = FixedNumberPostWithReplacement(num = {min(2 * size, 3000)});"
        single = "connectivity = FixedNumberPostWithReplacement(num = 1);"
        groups += f"population P{size} : {size} of Cell(); record P{size}.spikes;\n"
        groups += f"population Few{size} : {few} of Cell();\n"
        for name, ends, wiring, model, delay in [
            ("DenseIn", f"Few{size} -> P{size}", "", pulse, 0),
            ("DenseOut", f"P{size} -> Few{size}", "", pulse, 2),
            ("SparseIn", f"Few{size} -> P{size}", scattered, pulse, 1),
            ("SparseOut", f"P{size} -> Few{size}", single, pulse, 0),
            ("Late", f"Few{size} -> P{size}", scattered, late, 0),
        ]:
            groups += (
                f"synapses {name}{size} : {ends} {{ {wiring} weight_update = {model}; "
                f"axonal_delay_steps = {delay}; }}\n"
            )
        names += [f"P{size}.V", f"Few{size}.V"]
    return f"""
        model delivery {{ dt = 1.0; }} {PRELUDE} {groups}
        // More sources than one warp looks at.
        for (int i = 0; i < 40; i++) {{
            population Extra[i] : 2 + i of Cell();
            synapses FromExtra[i] : Extra[i] -> P33 {{ weight_update = {pulse}; }}
        }}
        run {{ step(1); step(4); {saves(*names)} }}
        """


def reduction_model(axis, batches):
    results = ("total", "most", "least", "count")
    sizes = SIZES if batches < 10 else (1, 3)
    groups = "".join(
        f"population P{size} : {size} of Holder(x = SIXTY_FOURTHS);\n"
        f"custom_update U{size} : Fold(x = P{size}.x) in fold;\n"
        for size in sizes
    )
    names = [f"U{size}.{name}" for size in sizes for name in results]
    return f"""
        model reduction {{ batch_size = {batches}; }} {PRELUDE}
        custom_update_model Fold {{
            ref scalar x;
            var scalar total : REDUCE_{axis}_SUM, most : REDUCE_{axis}_MAX;
            var int least : REDUCE_{axis}_MIN, count : REDUCE_{axis}_SUM;
            update {{
                x += batch % 7;
                total = x;
                most = x - 9.0;
                if (x > 0.0) least = x * 64 + id + batch;
            }}
            update {{ count = x - 9.0 == most; }}
        }}
        {groups}
        run {{ update(fold); {saves(*names)} }}
        """


def launch_model(shortest):
    """Steps in uneven strides, with updates between them, or within them where windows allow."""
    groups = "".join(
        f"""
        population P{size} : {size} of Cell();
        record P{size}.spikes;
        synapses S{size} : P{source} -> P{size} {{
            connectivity = FixedNumberPostWithReplacement(num = 1);
            weight_update = StaticPulseDendriticDelay(g = SIXTY_FOURTHS,
                                                      d = Whole(low = 0, high = 2));
            axonal_delay_steps = {shortest + size % 2};
        }}
        custom_update U{size} : Lower(x = P{size}.V) in {"lower" if shortest else "after_step"};
        """
        for source, size in zip((SIZES[-2], *SIZES), SIZES, strict=False)
    )
    return f"""
        model launch {{ dt = 1.0; }} {PRELUDE}
        custom_update_model Lower {{
            ref scalar x;
            var scalar most : REDUCE_NEURON_MAX;
            update {{ most = x; }}
            update {{ x -= most; }}
        }}
        {groups}
        run {{
            step(1);
            {"step(2); update(lower); step(5);" if shortest else "step(2);"}
            {saves(*(f"P{size}.V" for size in SIZES))}
        }}
        """


FORCED = [
    *((f"delivery={name}", delivery_model()) for name in ("by_source", "by_target")),
    *(
        (f"neuron_reduction={name}", reduction_model("NEURON", batches=2))
        for name in ("thread", "sub_warp", "warp", "block", "multi_block")
    ),
    *(
        (f"batch_reduction={name}", reduction_model("BATCH", batches))
        for name in ("columns", "split")
        for batches in (2, 1025)
    ),
    *((f"fusion={name}", reduction_model("NEURON", batches=2)) for name in ("block", "apart")),
    ("launch=graph", launch_model(shortest=0)),
    ("launch=persistent", launch_model(shortest=0)),
    ("launch=window", launch_model(shortest=2)),
]
forced = pytest.mark.parametrize(("strategy", "source"), FORCED, ids=[name for name, _ in FORCED])


@pytest.mark.quick
def test_every_strategy_is_forced_somewhere(gennc):
    listing = gennc("check", "model.gdl", "--strategy", "none", status=2).stderr
    known = {
        f"{decision}={name}"
        for decision, names in re.findall(r"^ +(\w+)=([\w|]+)$", listing, re.MULTILINE)
        for name in names.split("|")
    }
    on_the_cpu = {"lanes=vector", "lanes=one", "targets=narrow", "targets=wide", "storage=joined"}
    on_the_cpu |= {"storage=apart", "delivery=when_due", "delivery=on_arrival"}
    with_matrices = {"bitmask=bits", "bitmask=rows"}
    on_the_cpu |= {"neuron_reduction=tiles", "lanes=batch", "fusion=thread"}
    on_the_cpu |= {"diagonals=runs", "diagonals=flat", "dynamics=deferred", "dynamics=each_step"}
    with_ranks = {"split=batch", "split=neuron"}
    assert known == {name for name, _ in FORCED} | on_the_cpu | with_matrices | with_ranks


@forced
@pytest.mark.cuda
def test_strategy_matches_the_c_back_end(gennc, strategy, source):
    options = (*CUDA, "--strategy", strategy)
    assert strategy in gennc.strategies(source, *options)
    run = gennc.run(source, *options, env={"GENNC_SIMT_RACES": "1"})
    assert_same_results(run, gennc.run(source))


@forced
@pytest.mark.cuda
@pytest.mark.gpu
def test_compute_sanitizer(gennc, strategy, source):
    assert shutil.which("compute-sanitizer"), "put the toolkit's compute-sanitizer on PATH"
    gennc(gennc.write("model.gdl", source), "-o", "built", *CUDA, "--strategy", strategy)
    gennc.execute("make", "-C", "built")
    program = gennc.folder / "built" / re.search(r"model (\w+)", source)[1]
    for tool in ("memcheck", "racecheck"):
        gennc.execute("compute-sanitizer", "--tool", tool, "--error-exitcode", 1, program)


@pytest.mark.cuda
@pytest.mark.parametrize("precision", ["float", "double"])
def test_a_seed_gives_the_same_network_on_both_back_ends(gennc, precision):
    snippets = [
        "FixedProbability(prob = 0.02)",
        "FixedProbabilityNoAutapse(prob = 0.02)",
        "FixedNumberPostWithReplacement(num = 19)",
        "FixedNumberPreWithReplacement(num = 17)",
        "FixedNumberTotalWithReplacement(num = 20000)",
    ]
    groups = "".join(
        f"""
        synapses S{i} : P -> P {{
            connectivity = {snippet};
            weight_update = StaticPulseDendriticDelay(
                g = NormalClipped(mean = 0.1, sd = 0.1, min = 0.0, max = 1.0),
                d = NormalClippedDelay(mean = 1.5, sd = 0.75, min = 0.0, max = 5.0));
        }}
        """
        for i, snippet in enumerate(snippets)
    )
    names = [f"S{i}.{name}" for i in range(len(snippets)) for name in ("pre", "post", "g", "d")]
    source = f"""
        model seeded {{ precision = {precision}; batch_size = 2; seed = 12345678901; }}
        neuron_model Drawer {{
            var scalar a, b, c, d, e, u = 0.0;
            var unsigned int word = 0, looped = 0, count = 0;
            sim {{
                word ^= gennrand();
                u = gennrand_uniform();
                count += gennrand_poisson(1.7);
                for (unsigned int i = 0; i < id % 4; i++) looped += gennrand();
            }}
            threshold_condition = false;
        }}
        custom_update_model Stir {{ ref unsigned int word; update {{ word += gennrand(); }} }}
        population P : 1025 of Drawer(a = Uniform(min = -1.0, max = 2.0),
            b = Normal(mean = 1.0, sd = 0.3), c = Exponential(lambda = 2.0),
            d = Gamma(a = 0.7, b = 2.0), e = Binomial(n = 300, p = 0.3));
        custom_update Stirred : Stir(word = P.word) in stir;
        {groups}
        run {{
            step(3); update(stir); update(stir);
            {saves(*names, *(f"P.{name}" for name in (*"abcdeu", "word", "looped", "count")))}
        }}
        """
    run = gennc.run(source, *CUDA)
    assert len(np.unique(run["P.word"])) > 2040
    assert_same_results(run, gennc.run(source))


@pytest.mark.cuda
def test_float_division_is_within_an_ulp_and_exact_where_it_can_be(gennc):
    random = np.random.default_rng(1)
    special = np.array([0.0, 1.0, 3.0, 1e-30, 1e30, 3e38, np.inf, np.nan])
    grid = np.reshape(np.meshgrid([*special, *-special], [*special, *-special]), (2, -1))
    whole = random.integers(1, 4096, (2, 2000))
    exact = [whole[0] * whole[1], whole[1]]
    a, b = np.hstack([exact, grid, 10 ** random.uniform(-18, 18, (2, 2000))]).astype(np.float32)
    np.save(gennc.folder / "a.npy", a)
    np.save(gennc.folder / "b.npy", b)
    source = f"""
        neuron_model Divider {{ var scalar a, b; sim {{ a /= b; }} }}
        population P : {len(a)} of Divider(a = file("a.npy"), b = file("b.npy"));
        run {{ step(1); save(P.a); }}
        """
    got = gennc.run(source, *CUDA)["P.a"]
    with np.errstate(all="ignore"):
        wanted = a / b
    wanted[np.abs(wanted) < np.finfo(np.float32).tiny] *= 0
    assert np.array_equal(got[:2000], whole[0])
    assert np.array_equal(np.isnan(got), np.isnan(wanted))
    bits = [values[~np.isnan(wanted)].view(np.int32).astype(np.int64) for values in (got, wanted)]
    assert np.abs(bits[0] - bits[1]).max() <= 1


MEGABYTES = "neuron_model Cell { var double V = 0.0; } population P : 500000 of Cell(); run {}"


@pytest.mark.cuda
@pytest.mark.executor
@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("GENNC_SIMT_NO_DRIVER", "1", "no NVIDIA driver.*--backend c"),
        ("GENNC_SIMT_NO_DEVICE", "1", "no CUDA device.*--backend c"),
        ("GENNC_SIMT_MEMORY", "1000000", r"(?s) 400\d{4} bytes.* 1000000 .*on the GPU.*P\.V"),
    ],
)
def test_unusable_device(gennc, variable, value, message):
    gennc.write("big.gdl", MEGABYTES)
    result = gennc("run", "big.gdl", *CUDA, status=1, env={variable: value})
    assert re.search(message, result.stderr)


def test_no_nvcc(gennc):
    gennc.write("big.gdl", MEGABYTES)
    absent = {"GENNC_CUDA_EMULATE": "0", "NVCC": "./absent", "GENNC_CACHE": "cache"}
    result = gennc("run", "big.gdl", *CUDA, status=1, env=absent)
    assert "nvcc was not found" in result.stderr


def build_with_nvcc(gennc, model, *targets, options=()):
    """Returns what ptxas says of the kernels."""
    gennc(model, "-o", "built", *CUDA, "--arch=sm_90", *options)
    strict = "NVCC=nvcc -Werror all-warnings -Xcompiler -Wall,-Werror -Xptxas -v"
    result = gennc.execute("make", "-s", "-C", "built", strict, *targets)
    assert "warning" not in result.stdout + result.stderr
    return result.stderr


# nvcc takes seconds for each, so those that have no new kind of kernel are left out.
PATTERNS = ("*.gdl", "eprop/*.gdl", "benchmarks/*.gdl", "benchmarks/varied/doubles.gdl")
MODELS = [
    model
    for pattern in PATTERNS
    for model in sorted((ROOT / "models").glob(pattern))
    if model.stem != "multi_area"
]


@pytest.mark.nvcc
@pytest.mark.parametrize("model", MODELS, ids=lambda path: str(path.relative_to(ROOT / "models")))
def test_nvcc_compiles_model(gennc, model):
    build_with_nvcc(gennc, model, "model-obj/init.o")
    report = build_with_nvcc(gennc, model, "model-obj/step.o")
    if model.parent.name == "benchmarks" or model.stem == "microcircuit":
        kernels = re.findall(r"properties for (\w+)\n.* (\d+) bytes spill stores", report)
        assert kernels
        assert [kernel for kernel in kernels if kernel[1] != "0"] == []


@pytest.mark.nvcc
def test_nvcc_builds_a_whole_folder(gennc):
    options = ("--strategy=launch=graph", "--strategy=delivery=by_target", "-Dprecision=double")
    build_with_nvcc(gennc, gennc.write("model.gdl", delivery_model()), options=options)
    assert "--results" in gennc.execute("built/delivery", "--help").stdout
