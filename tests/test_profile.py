"""`--profile`: exact counts of calls, and time under the names of the groups that took it."""

import re
from dataclasses import dataclass

import pytest

from harness import CUDA

NETWORK = """
const STEPS = 50;
const WORK = 101;
neuron_model Clock {
    param int work;
    var scalar x = 0.5;
    sim { x += 0.0 * Isyn; for (int i = 0; i < work; i++) x = 3.7 * x * (1.0 - x); }
    threshold_condition = x < 2.0;
}
custom_update_model Halve { ref scalar x; update { x *= 0.5; } }
for (int i = 0; i < 20; i++) { population P[i] : 8 of Clock(work = i == 7 ? WORK : 100); }
for (int i = 1; i <= 10; i++) {
    synapses S[i] : P[0] -> P[i] {
        connectivity = FixedNumberTotalWithReplacement(num = 20);
        weight_update = StaticPulse(g = Uniform(min = 0.0, max = 1.0));
    }
}
custom_update Half : Halve(x = P[1].x) in halve;
run { step(STEPS); update(halve); update(halve); print(P[7].x); }
"""


@dataclass
class Row:
    seconds: float
    calls: int
    rows: dict


def profile(gennc, *options):
    """What the model printed, and the table as rows within rows."""
    result = gennc("run", gennc.write("net.gdl", NETWORK).name, "--quiet", "--profile", *options)
    levels = [{}]
    for line in result.stderr.splitlines()[2:]:
        seconds, calls, indent, name = re.fullmatch(
            r"(.{10}) .{6}% (.{12})  ( *)(.+)", line
        ).groups()
        del levels[len(indent) // 2 + 1 :]
        levels[-1][name] = Row(float(seconds), int(calls.strip() or 0), {})
        levels.append(levels[-1][name].rows)
    return result.stdout, levels[0]


def test_calls_are_counted_under_the_names_of_their_groups(gennc):
    printed, phases = profile(gennc, "--threads=1")
    assert printed == gennc("run", "net.gdl").stdout
    assert list(phases) == ["construction", "simulation"]
    prepared = phases["construction"].rows["prepare_FixedNumberTotalWithReplacement"].rows
    assert {name: row.calls for name, row in prepared.items()} == {
        f"S_{i}.connectivity": 1 for i in range(1, 11)
    }

    rows = phases["simulation"].rows
    (joined,) = (name for name in rows if name.startswith("deliver_StaticPulse"))
    assert joined.endswith(": S_1 + S_2 + S_3 + S_4 + S_5 + S_6 + S_7 + S_8 + 2 more")
    assert rows[joined].calls == 49
    assert rows["update_Halve: Half"].calls == 2
    assert sum(row.calls for name, row in rows.items() if name.startswith("step_")) == 20 * 50
    assert list(rows)[-2:] == ["the runtime", "waiting for other threads"]
    assert rows["waiting for other threads"].seconds == 0


def test_the_slowest_group_comes_first_and_times_add_up(gennc):
    _, phases = profile(gennc, "--threads=2", "-DWORK=1000000")
    slowest = next(iter(phases["simulation"].rows.values()))
    assert next(iter(slowest.rows)) == "P_7"
    for row in (*phases.values(), slowest):
        assert row.seconds == pytest.approx(sum(part.seconds for part in row.rows.values()))


@pytest.mark.cuda
def test_cuda_names_the_tool_to_use(gennc):
    model = gennc.write(
        "net.gdl", "population P : 1 of Poisson(rate = 1.0, timeStepToSpike = 0.0);"
    )
    assert "nsys profile" in gennc("run", model, "--profile", *CUDA, status=2).stderr
