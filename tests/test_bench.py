"""The harness of `make bench`, on short runs and without a real peer."""

import re
import sys

import pytest

from harness import ROOT

FOLDER = ROOT / "models/benchmarks"
sys.path.insert(0, str(FOLDER))

from bench.workloads import SUITES  # noqa: E402

SHORT = ("--repeats=1", "--length=0.01", "--threads=1", "--keep=builds")
pytestmark = pytest.mark.repeat


@pytest.fixture
def bench(gennc, python, build_tree, preloaded):
    if preloaded or not (build_tree / "site-packages").exists():
        pytest.skip("the harness is for a build with the Python package and without sanitizers")

    def run(*options, status=0):
        """The rows of the table, as lists of cells, and the messages."""
        command = (FOLDER / "time-workloads", f"--gennc={gennc.program}", *SHORT, *options)
        result = python(*command, status=status)
        lines = result.stdout.splitlines()[2:]
        return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines], result.stderr

    return run


def fake_peer(gennc, rates):
    """A Python that has every package, and answers every job alike."""
    answer = f'{{"seconds": {{"simulate": 1000}}, "peak_mib": 1, "summary": {rates}}}'
    path = gennc.write("peer", f"#!/bin/sh\necho '{answer}'\n")
    path.chmod(0o755)
    return "--peers=genn", "--genn-python=./peer"


@pytest.mark.parametrize("workload", SUITES["standard"] + SUITES["varied"], ids=lambda w: w.name)
def test_a_workload_has_the_length_of_its_file(gennc, workload):
    assert gennc("check", workload.model).stderr == ""
    constants = dict(re.findall(r"^const (\w+) = (.*);", workload.model.read_text(), re.MULTILINE))
    for name in workload.defines.keys() & {"DURATION", "REPEATS"}:
        assert float(constants[name]) == workload.defines[name]


def test_the_routes_agree_on_rates_and_printed_values(bench):
    rows, _ = bench(
        "--workloads", "coba", "softmax", "--routes", "command", "c", "python", "--peers"
    )
    assert [row[1] for row in rows] == 2 * ["gennc", "gennc, C API", "gennc, Python"]
    (rates,), (total,) = ({row[-1] for row in three} for three in (rows[:3], rows[3:]))
    assert [float(rate) for rate in rates.split()] == pytest.approx([17, 17], rel=0.3)
    assert float(total) == pytest.approx(1e6 / 10, rel=0.01)


def test_a_peer_is_compared_and_checked(gennc, bench):
    (ours, theirs), _ = bench("--workloads=coba", *fake_peer(gennc, '{"P_0": 17, "P_1": 17}'))
    assert theirs[1] == "GeNN"
    assert float(ours[6]) * float(ours[7]) == pytest.approx(1000, rel=0.02)

    _, message = bench("--workloads=coba", *fake_peer(gennc, '{"P_0": 17, "P_1": 34}'), status=1)
    assert re.fullmatch(
        r"\s*These runs failed or disagree:\ncoba: P_1 is \S+ in gennc and 34 in GeNN\n", message
    )


def test_a_peer_that_fails_leaves_the_other_rows(gennc, bench):
    gennc.write("peer", '#!/bin/sh\n[ "$1" = -c ] || { echo no room >&2; exit 3; }\n').chmod(0o755)
    rows, message = bench("--workloads=coba", "--peers=genn", "--genn-python=./peer", status=1)
    assert [row[1] for row in rows] == ["gennc"]
    assert "ended with status 3:\nno room" in message


def test_a_peer_that_is_named_must_be_there(bench):
    _, message = bench("--peers=nest", "--nest-python=false", status=1)
    assert message == "false does not have NEST; see --nest-python\n"


def test_growth_keeps_the_events_of_a_neuron(bench):
    rows, _ = bench("--workloads=coba", "--grow=2")
    assert [row[1] for row in rows] == ["4,000 (1x)", "8,000 (2x)"]
    events = [float(row[2]) / float(row[3]) * 1e9 for row in rows]
    assert events == pytest.approx([n * 80 * 17 * 0.1 for n in (4000, 8000)], rel=0.3)
