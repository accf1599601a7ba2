"""Threaded simulations side by side in one process. Run this under ThreadSanitizer too."""

import pytest

from campaign import differences, load_results
from harness import TESTS

RULES = """
include Makefile
side_by_side: main.c libtwins.a ; $(COMPILE) -pthread $^ $(LIBS) -o $@
"""
# A vector's load reads lanes that it then ignores, and those may be another thread's. One lane at a
# time, no read is excused. With SSE2 no store is in assembly, which ThreadSanitizer cannot see.
EXCUSED = "".join(f"race:^load_{kind}{bits}$\n" for kind in "fiu" for bits in (8, 16, 32, 64))
SCHEDULES = {"one_lane": "--strategy=lanes=one", "vectors": "--arch=x86-64"}


# Two threads share out the batch of 2, and three its blocks.
@pytest.mark.repeat
@pytest.mark.parametrize("delay", [0, 2])
@pytest.mark.parametrize("schedule", SCHEDULES.values(), ids=SCHEDULES)
def test_simulations_in_one_process_agree(gennc, delay, schedule):
    gennc(TESTS / "api/twins.gdl", "-o", ".", "-Dbatch_size=2", f"-DDELAY={delay}", schedule)
    gennc.write("main.c", (TESTS / "api/twins.c").read_text())
    gennc.execute("make", "-f", gennc.write("twins.mk", RULES), "side_by_side")
    options = f"history_size=7 suppressions={gennc.write('excused', EXCUSED).name}"
    assert gennc.execute("./side_by_side", env={"TSAN_OPTIONS": options}).stderr == ""
    alone, *others = (load_results(gennc.folder / threads) for threads in "123")
    assert len(alone["P.spikes"]) > 1000
    assert [differences(results, alone) for results in others] == [[], []]
