"""A model that cannot fit in memory is refused at once, with what it needs."""

import re

import pytest

from harness import CUDA

CELLS = """
neuron_model Cell { var scalar V = 0.0; sim { V += Isyn; } threshold_condition = V > 1.0; }
sparse_connectivity Most {
    row_build { for (int i = id_pre % 7; i < num_post; i += 10) addSynapse(i); }
}
population P : 10000000 of Cell();
"""
WEIGHTS = "weight_update = StaticPulse(g = Uniform(min = 0, max = 1));"


def refusal(gennc, source, *options):
    gennc.write("big.gdl", source)
    return gennc("run", "big.gdl", *options, status=1).stderr


def needed(message):
    return int(re.search(r"does not fit in memory: it needs about (\d+) bytes", message)[1])


def test_the_largest_arrays_are_listed(gennc, backend):
    source = f"""{CELLS}
        synapses All : P -> P {{ {WEIGHTS} }}
        synapses Some : P -> P {{ connectivity = FixedProbability(prob = 0.1); {WEIGHTS} }}"""
    message = refusal(gennc, source, "--strategy=targets=wide", *backend)
    assert needed(message) == pytest.approx(4e14 + 8e13, rel=1e-3)
    assert ("on the GPU" in message) == (backend == CUDA)
    lines = ["`All.g`: 400 TB", "the connectivity of `Some`: 40 TB", "`Some.g`: 40 TB"]
    assert "\n  ".join(["are:", *lines]) in message


def test_a_snippet_without_an_estimate_is_sampled(gennc):
    source = f"{CELLS} synapses S : P -> P {{ connectivity = Most(); {WEIGHTS} }}"
    assert needed(refusal(gennc, source, "--strategy=targets=wide")) == pytest.approx(
        8e13, rel=0.01
    )


@pytest.mark.repeat  # ASan needs terabytes of addresses
def test_resource_limits_count(gennc):
    gennc.write(
        "big.gdl", f"{CELLS} population Q : 5 of Cell(); synapses S : P -> Q {{ {WEIGHTS} }}"
    )
    gennc("big.gdl", "-o", "build")
    gennc.execute("make", "-C", "build", "big")
    for option in ("-v", "-d"):
        result = gennc.execute("sh", "-c", f"ulimit {option} 200000; build/big", status=1)
        assert f"within `ulimit {option}`" in result.stderr
        assert "`S.g`: 200 MB" in result.stderr
