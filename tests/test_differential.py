"""Random code gives what a C compiler makes of it, and random networks agree on all back ends."""

import shutil

import numpy as np
import pytest

from campaign import BackEndTrial, Campaign, judge
from harness import CUDA, needs_avx2, parse_values
from random_models import SINKS, STATE, c_program, gdl_model

BLOCKS = 12
NETWORKS = 6
ONE_LANE = ("--strategy", "lanes=one")
needs_clang = pytest.mark.skipif(not shutil.which("clang"), reason="there is no clang on PATH")


def run_in_gennc(gennc, seeds, precision, *options, env=None):
    lines = gennc.run(gdl_model(seeds, precision), *options, env=env).stdout.splitlines()
    printed = (line.split(" = ") for line in lines)
    return {name: list(np.array(parse_values(text), object).flat) for name, text in printed}


def run_in_c(gennc, seeds, precision):
    source = gennc.write("oracle.c", c_program(seeds, precision))
    gennc.execute("cc", "-w", "-fwrapv", "-ffp-contract=off", source, "-lm", "-o", "oracle")
    results = {}
    for line in gennc.execute("./oracle").stdout.strip().splitlines():
        group, *values = line.split()
        for name, value in zip(STATE | SINKS, values, strict=True):
            results.setdefault(f"{group}.{name}", []).append(parse_values(value))
    return results


def check_against_c(gennc, first_seed, precision, *options, env=None):
    seeds = range(first_seed, first_seed + BLOCKS)
    got = run_in_gennc(gennc, seeds, precision, *options, env=env)
    wanted = run_in_c(gennc, seeds, precision)
    assert got.keys() == wanted.keys()
    for name, values in wanted.items():
        variable = name.split(".")[1]
        if variable == "rough":
            np.testing.assert_allclose(got[name], values, rtol=1e-4, atol=1e-4, err_msg=name)
        elif variable in STATE:
            type_ = STATE[variable].replace("scalar", precision)
            dtype = {"float": np.float32, "double": np.float64}.get(type_, object)
            assert list(np.array(got[name], dtype)) == list(np.array(values, dtype)), name
    return got


@pytest.mark.parametrize(("first_seed", "precision"), [(0, "float"), (100, "double")])
def test_lanes_match_c_and_draw_as_one_lane_does(gennc, first_seed, precision):
    in_lanes = check_against_c(gennc, first_seed, precision)
    in_turn = check_against_c(gennc, first_seed, precision, *ONE_LANE)
    noises = [name for name in in_turn if name.endswith(".noise")]
    assert any(any(in_turn[name]) for name in noises)
    for name in noises:
        assert in_lanes[name] == in_turn[name], name


@needs_avx2
def test_avx2_matches_c(gennc):
    check_against_c(gennc, 200, "float", "--arch", "x86-64-v3")


def test_sse2_matches_c(gennc):
    check_against_c(gennc, 300, "double", "--arch", "x86-64")


@needs_clang
def test_clang_matches_c(gennc):
    check_against_c(gennc, 400, "float", env={"CC": "clang"})


@pytest.mark.cuda
def test_cuda_matches_c(gennc):
    check_against_c(gennc, 500, "float", *CUDA)


@needs_avx2
@needs_clang
@pytest.mark.cuda
@pytest.mark.executor
def test_random_networks_agree(gennc):
    campaign = Campaign(gennc.program, gennc.folder)
    for seed in range(NETWORKS):
        assert judge(BackEndTrial, campaign, seed) == dict.fromkeys(BackEndTrial.comparisons), seed
