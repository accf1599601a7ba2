"""Every kind of matrix delivers what the synapses that it stands for would."""

import numpy as np
import pytest

from harness import CUDA, assert_same_results, gdl_list, needs_avx2, saves

PRELUDE = """
neuron_model Source {
    var scalar back = 0.0;
    sim { back += Isyn; }
    threshold_condition = (id * id + 3 * batch + (int)t) % 5 == 0;
}
neuron_model Sink { var scalar V = 0.0; sim { V += (t + 1.0) * Isyn; } }
"""
STEPS = 7


def arrivals(batches, size, step):
    """Which sources' spikes arrive in a step."""
    fired = (np.arange(size) ** 2 + 3 * np.arange(batches)[:, None] + step - 1) % 5 == 0
    return fired * (step > 0)


def expected_input(weights, batches):
    total = sum((k + 1.0) * arrivals(batches, len(weights), k) for k in range(STEPS))
    return total @ weights


def run_everywhere(gennc, backend, source, *options):
    """On the CPU, one to three threads must give the same bits."""
    if backend:
        return gennc.run(source, *backend, *options)
    run = gennc.run(source, "--threads", 1, *options)
    for threads in (2, 3):
        assert_same_results(gennc.run(source, "--threads", threads, *options), run)
    return run


SNIPPETS = {
    "Gaps": "FixedProbability(prob = 0.2)",
    "Total": "FixedNumberTotalWithReplacement(num = 3000)",
    "Unsorted": "Scattered()",
    "Dense": None,
}
PROCEDURAL = f"""
model procedural {{ dt = 1.0; }}
{PRELUDE}
sparse_connectivity Scattered {{
    row_build {{ for (int i = 0; i < id_pre % 40; i++) addSynapse(gennrand() % num_post); }}
}}
var_init Weight {{
    init {{ value = rint(8.0 * gennrand_normal()) + row_len + id_syn % 3 + id_post % 2; }}
}}
weight_update_model Rule {{
    var scalar g : READ_ONLY, scale;
    var uint8_t d : READ_ONLY;
    pre_spike_syn {{ if (gennrand_uniform() < 0.9) addToPostDelay(g * scale, d); addToPre(g); }}
}}
population A : 70 of Source();
"""


def procedural_model(is_stored):
    text = PROCEDURAL
    for name, snippet in SNIPPETS.items():
        wiring = f"connectivity = {snippet};" if snippet else ""
        matrix = "PROCEDURAL" if snippet else "DENSE_PROCEDURALG"
        text += f"""
            population To{name} : 200 of Sink();
            synapses {name} : A -> To{name} {{
                {wiring} {"" if is_stored else f"matrix = {matrix};"}
                weight_update = Rule(g = Weight(), scale = 2.0,
                                     d = NormalClippedDelay(mean = 2, sd = 2, min = 0, max = 5));
            }}"""
    shown = [f"To{name}.V" for name in SNIPPETS] + ["A.back", "Unsorted.pre", "Unsorted.post"]
    return f"{text} run {{ step(12); {saves(*shown)} }}"


@pytest.mark.parametrize("batches", [1, 2])
def test_procedural_is_the_stored_network(gennc, backend, batches):
    size = ("-D", f"batch_size={batches}")
    stored = gennc.run(procedural_model(is_stored=True), *size)
    assert all(np.any(values) for values in stored.saved.values())
    made = run_everywhere(gennc, backend, procedural_model(is_stored=False), *size)
    assert_same_results(made, stored)


def test_procedural_weights_keep_every_bit(gennc):
    source = f"""
        model exact {{ dt = 1.0; }} {PRELUDE}
        population A : 3000 of Source();
        population B : 500 of Sink();
        synapses S : A -> B {{
            connectivity = FixedProbability(prob = 0.5); matrix = KIND;
            weight_update = StaticPulse(g = Normal(mean = 0.3, sd = 0.7));
        }}
        run {{ step(3); save(B.V); }}"""
    made = run_everywhere(gennc, (), source.replace("KIND", "PROCEDURAL"))
    assert_same_results(made, gennc.run(source.replace("KIND", "SPARSE")))


BITMASKS = {
    "Rows": "FixedNumberPostWithReplacement(num = 60)",
    "Columns": "FixedNumberPreWithReplacement(num = 20)",
    "Edges": "edges(pre = [5, 0, 5, 5], post = [9, 3, 9, 2])",
}


@pytest.mark.parametrize("storage", ["bits", "rows"])
def test_a_bitmask_joins_each_pair_once(gennc, backend, storage):
    def model(matrix):
        groups = "".join(
            f"""population To{name} : 167 of Sink();
                synapses {name} : A -> To{name} {{
                    connectivity = {wiring}; matrix = {matrix}; weight_update = Rule();
                }}"""
            for name, wiring in BITMASKS.items()
        )
        shown = [n for name in BITMASKS for n in (f"To{name}.V", f"{name}.pre", f"{name}.post")]
        return f"""
            model bits {{ dt = 1.0; batch_size = 2; }} {PRELUDE}
            weight_update_model Rule {{ pre_spike_syn {{ addToPost(1 + id_post % 3 + id_pre); }} }}
            population A : 300 of Source(); {groups}
            run {{ step({STEPS}); {saves(*shown)} }}"""

    sparse = gennc.run(model("SPARSE"))
    option = ("--strategy", f"bitmask={storage}")
    assert f"bitmask={storage}" in gennc.strategies(model("BITMASK"), *option)
    run = run_everywhere(gennc, backend, model("BITMASK"), *option)
    for name in BITMASKS:
        joined = np.zeros((300, 167), bool)
        joined[sparse[f"{name}.pre"], sparse[f"{name}.post"]] = True
        assert joined.sum() < len(sparse[f"{name}.pre"])
        np.testing.assert_array_equal([run[f"{name}.pre"], run[f"{name}.post"]], joined.nonzero())
        weights = joined * (1 + np.arange(167) % 3 + np.arange(300)[:, None])
        np.testing.assert_array_equal(run[f"To{name}.V"], expected_input(weights, 2))


def kernel_entries(image, kernel, output, stride, padding, pooled=lambda r, c: (r, c)):
    """For each pair of neurons, its flat index in the kernel, or -1."""
    entries = np.full((*image, *output), -1)
    numbers = np.arange(np.prod(kernel)).reshape(kernel)
    for r, c, row, column in np.ndindex(*image[:2], *output[:2]):
        if (place := pooled(r, c)) is None:
            continue
        u, v = np.array(place) + padding - np.array([row, column]) * stride
        if 0 <= u < kernel[0] and 0 <= v < kernel[1]:
            entries[r, c, :, row, column] = numbers[u, v]
    return entries.reshape(np.prod(image), -1)


def arguments(prefix, **values):
    return ", ".join(f"{prefix}_{name} = {value}" for name, value in values.items())


def convolution(matrix, channels):
    """The connectivity, the kernel's shape, and where each pair lies in it."""
    image, kernel = (9, 7, 2), (3, 2, 2, channels)
    if matrix == "pooled":
        output = (4, 3, channels)
        pool = arguments("pool", kh=1, kw=2, sh=2, sw=2, ih=9, iw=7, ic=2)
        call = f"AvgPoolConv2D({arguments('conv', kh=3, kw=2, oh=4, ow=3, oc=channels)}, {pool})"
        entries = kernel_entries(
            image, kernel, output, 1, (1, 1), lambda r, c: None if r % 2 else (r // 2, c // 2)
        )
        return call, kernel, entries
    is_toeplitz = matrix == "TOEPLITZ"
    output = (9, 6, channels) if is_toeplitz else (5, 7, channels)
    sizes = arguments("conv", kh=3, kw=2, ih=9, iw=7, ic=2, oh=output[0], ow=output[1], oc=channels)
    if is_toeplitz:
        return f"Conv2D({sizes})", kernel, kernel_entries(image, kernel, output, 1, (1, 0))
    call = f"Conv2D({sizes}, {arguments('conv', sh=2, sw=1, padh=1, padw=0)})"
    return call, kernel, kernel_entries(image, kernel, output, (2, 1), (1, 0))


def check_convolutions(gennc, backend, *options):
    groups, shown, wanted = "", [], {}
    for matrix in ("SPARSE", "PROCEDURAL", "PROCEDURAL_KERNELG", "TOEPLITZ", "pooled"):
        for channels in (3, 32) if matrix == "TOEPLITZ" else (5,):
            call, shape, entries = convolution(matrix, channels)
            name, is_joined = f"{matrix}{channels}", entries >= 0
            kernel = np.random.default_rng(channels).integers(-9, 10, shape)
            has_kernel = matrix not in ("SPARSE", "PROCEDURAL")
            values = gdl_list(kernel) if has_kernel else f"Kernel(kernel = {gdl_list(kernel)})"
            groups += f"""
                population To{name} : {entries.shape[1]} of Sink();
                synapses {name} : A -> To{name} {{
                    connectivity = {call}; matrix = {matrix.replace("pooled", "TOEPLITZ")};
                    weight_update = {"Counting" if has_kernel else "StaticPulse"}(g = {values});
                }}"""
            wanted[f"To{name}.V"] = expected_input(kernel.ravel()[entries] * is_joined, 2)
            wanted[f"{name}.pre"], wanted[f"{name}.post"] = is_joined.nonzero()
            if has_kernel:
                spikes = sum(arrivals(2, len(entries), k) for k in range(STEPS))
                uses = np.array([entries == k for k in range(kernel.size)]).sum(2) @ spikes.T
                wanted[f"{name}.uses"] = (uses.T * np.arange(kernel.size)).reshape(2, *shape)
    shown = saves(*wanted)
    source = f"""
        model convolutions {{ dt = 1.0; batch_size = 2; }} {PRELUDE}
        weight_update_model Counting {{
            var scalar g : READ_ONLY, uses = 0.0;
            pre_spike_syn {{ addToPost(g); atomic_add_uses(id_kernel); }}
        }}
        population A : {9 * 7 * 2} of Source(); {groups}
        run {{ step({STEPS}); {shown} }}"""
    run = run_everywhere(gennc, backend, source, *options)
    for name, values in wanted.items():
        np.testing.assert_array_equal(run[name], values, err_msg=name)


def test_convolutions(gennc, backend):
    check_convolutions(gennc, backend)


@needs_avx2
@pytest.mark.repeat
def test_convolutions_in_doubles_with_avx2(gennc):
    check_convolutions(gennc, (), "--arch", "x86-64-v3", "-D", "precision=double")


ACROSS_TARGETS = f"""
model across {{ dt = 1.0; }} {PRELUDE}
neuron_model Relay {{
    var scalar V = 0.0;
    sim {{ V = 0.5 * V + Isyn; }}
    threshold_condition = (id + (int)t) % 7 == 0;
}}
weight_update_model Both {{
    var scalar g = Normal(mean = 0.0, sd = 1.0);
    pre_spike_syn {{ addToPost(g); addToPre(g); g *= 0.9; }}
    post_spike_syn {{ addToPre(0.3 * g); g += 0.1; }}
}}
weight_update_model Gradient {{
    var scalar total = 0.0;
    post_ref scalar V : READ_ONLY;
    pre_spike_syn {{ atomic_add_total(V); addToPre(V); }}
}}
population A : 400 of Source();
population B : 1600 of Relay();
synapses Sparse : A -> B {{ connectivity = FixedProbability(prob = 0.1); weight_update = Both(); }}
synapses Dense : A -> B {{ weight_update = Both(); }}
synapses Conv : A -> B {{
    matrix = TOEPLITZ;
    connectivity = Conv2D({arguments("conv", kh=3, kw=3, ih=10, iw=10, ic=4, oh=10, ow=10, oc=16)});
    weight_update = Gradient(V = B.V);
}}
run {{ step(4); {saves("A.back", "B.V", "Conv.total")} }}
"""


def test_sums_across_targets_do_not_depend_on_threads(gennc):
    assert "4 fixed parts" in gennc("explain", gennc.write("m.gdl", ACROSS_TARGETS)).stdout
    assert np.all(run_everywhere(gennc, (), ACROSS_TARGETS)["Conv.total"] != 0)


@pytest.mark.cuda
def test_sums_across_targets_agree_with_cuda(gennc):
    on_cpu, on_gpu = gennc.run(ACROSS_TARGETS), gennc.run(ACROSS_TARGETS, *CUDA)
    for name, values in on_cpu.saved.items():
        np.testing.assert_allclose(on_gpu[name], values, rtol=1e-3, atol=1e-2, err_msg=name)
