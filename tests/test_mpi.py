"""Ranks that split the batch, against one process."""

import fcntl
import os
import re
import signal
import subprocess

import numpy as np
import pytest

from harness import CUDA, LEAKY, MPI_OPTIONS, TESTS, assert_same_results
from test_cases import CASES, check_errors, check_values
from test_checkpoints import RESTLESS, files_in, record_of
from test_cuda import build_with_nvcc

pytestmark = pytest.mark.mpi

EXACT = TESTS / "api/ranks.gdl"
BY_BATCH = "--strategy=split=batch"
BATCHED = [
    case
    for folder in ("core", "language", "modelling", "reductions", "regressions")
    for case in sorted((CASES / folder).glob("*.gdl"))
    if "batch_size" in case.read_text() and case.stem != "written_arrays"
]


def assert_same_run(run, reference):
    assert run.stdout == reference.stdout
    assert_same_results(run, reference)


@pytest.mark.repeat
@pytest.mark.parametrize("case", BATCHED, ids=lambda path: path.stem)
def test_cases_with_a_batch(gennc, case):
    for ranks in (2, 3):
        check_values(gennc, case, BY_BATCH, ranks=ranks)


def test_uneven_shares_and_spare_ranks_change_nothing(gennc):
    alone = gennc.run(EXACT, "--mpi")
    for ranks in (2, 6):
        assert_same_run(gennc.run(EXACT, ranks=ranks), alone)
    assert record_of(gennc.folder / "out")["ranks"] == 6


@pytest.mark.executor
@pytest.mark.cuda
def test_devices_reduce_together(gennc):
    batch = "-Dbatch_size=2"
    assert_same_run(gennc.run(EXACT, batch, *CUDA, ranks=3), gennc.run(EXACT, batch))


@pytest.mark.nvcc
def test_nvcc_links_with_nccl(gennc, pytestconfig):
    lacks_nccl, _ = subprocess.getstatusoutput("echo '#include <nccl.h>' | nvcc -E -x c -")
    if lacks_nccl and not pytestconfig.getoption("require_nvcc"):
        pytest.skip("nvcc cannot find NCCL")
    model = gennc.write("least.gdl", "neuron_model Cell {} population P : 1 of Cell();")
    build_with_nvcc(gennc, model, "least", options=("--mpi",))
    assert "libnccl" in gennc.execute("readelf", "--dynamic", "built/least").stdout


def test_the_bytes_sent_follow_the_formula_in_the_manual(gennc):
    def sent(steps):
        summary = gennc("run", EXACT, f"-DSTEPS={steps}", ranks=2).stderr
        return int(re.search(r"sent by the first rank: (\d+) bytes", summary)[1])

    instances, reduced, sampled = 3, 70 * (4 + 1 + 8), 5 * 2 * 4
    each_step = reduced + instances * 8 * 2 + sampled
    assert (sent(140) - sent(40)) / 100 == pytest.approx(each_step, abs=1)


def test_the_c_api_takes_a_communicator(gennc):
    gennc(EXACT, "--mpi", "-o", "built")
    gennc.execute("make", "-C", "built", "libranks.so")
    sanitizers = "-fsanitize=address,undefined"  # which the library may have been built with
    link = ("-Lbuilt", "-lranks", "-Wl,-rpath,built", "-oclient")
    gennc.execute("mpicc", sanitizers, "-Ibuilt", TESTS / "api/ranks.c", *link)
    gennc.mpirun(3, "./client")


def stop_last_rank(gennc, ranks, trial, *options):
    """Signals one rank of restless.gdl as it prints after that trial. Returns what was printed."""
    # Only the first rank has output, and it waits for this pipe to be read.
    rank = 'echo $$ >pid-$OMPI_COMM_WORLD_RANK; exec "$@" >pipe'
    command = ("mpirun", "-n", ranks, "sh", "-c", rank, "sh", gennc.program, "run", RESTLESS)
    with subprocess.Popen(
        [str(word) for word in (*command, "--mpi", "--results=out", "--quiet", *options)],
        cwd=gennc.folder,
        env=os.environ | MPI_OPTIONS | LEAKY | gennc.environment,
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    ) as launcher:
        with (gennc.folder / "pipe").open("rb", buffering=0) as pipe:
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 4096)
            printed = b""
            while f"trial {trial}:".encode() not in printed:
                line = pipe.readline()
                assert line
                printed += line
            os.kill(int((gennc.folder / f"pid-{ranks - 1}").read_text()), signal.SIGTERM)
            printed += pipe.readall()
        assert launcher.stderr.read().count(b"--results out --resume") == 1
    return printed.decode()


def test_a_signal_to_one_rank_stops_all_and_any_number_resume(gennc):
    options = ("-Dbatch_size=4", "-DWHOLE=false")
    os.mkfifo(gennc.folder / "pipe")
    printed = stop_last_rank(gennc, 2, 0, *options)
    printed += stop_last_rank(gennc, 3, 2, *options, "--resume", "--checkpoint-every=3")
    printed += gennc("run", RESTLESS, *options, "--mpi", "--results=out", "--resume").stdout
    assert printed == gennc("run", RESTLESS, *options, "--mpi", "--results=whole").stdout
    assert files_in(gennc.folder / "out") == files_in(gennc.folder / "whole")


TROUBLED = """
model troubled { dt = 1.0; batch_size = 3; }
neuron_model Cell {
    var scalar V = 0.0;
    sim {
        if (t < 2 && id == 0) printf("step %g of instance %u\\n", t, batch);
        V = t;
        assert(batch != 0 || t < 9); // a later fault
        assert(batch != 2 || t < 6); // error: assert
    }
    threshold_condition = true;
    reset {}
}
custom_update_model Show { ref scalar V : READ_ONLY; update { printf("instance %u\\n", batch); } }
custom_update_model Once { ref scalar V : READ_ONLY; update { printf("once\\n"); } }
custom_update_model Sum { ref scalar V; var scalar s : REDUCE_BATCH_SUM; update { s = V; } }
population P : 1 of Cell();
custom_update Shown : Show(V = P.V) in show;
custom_update Summed : Sum(V = P.V) in show;
custom_update Told : Once(V = Summed.s) in show;
record P.spikes;
record P.V;
run { step(2); update(show); step(20); }
"""


def test_text_comes_in_order_and_a_fault_ends_all_ranks_with_one_message(gennc):
    model = gennc.write("troubled.gdl", TROUBLED)
    command = ("run", model, "--quiet", "--warnings=hide")
    alone = gennc(*command, "--mpi", "--results=alone", status=1)
    for ranks in (2, 4):
        result = gennc(*command, f"--results={ranks}", ranks=ranks, status=1)
        assert (result.stdout, result.stderr) == (alone.stdout, alone.stderr)
        check_errors(model, result.stderr)
        out = gennc.folder / str(ranks)
        assert np.load(out / "P.spikes.npy")["time"].tolist() == np.repeat(range(6), 3).tolist()
        assert np.load(out / "P.V.record.npy").shape == (6, 3, 1)


@pytest.mark.parametrize(
    ("option", "status", "message"),
    [("--results=/dev/null/out", 1, "cannot write results"), ("--threads=0", 2, "--threads takes")],
)
def test_mistakes_are_reported_once(gennc, option, status, message):
    assert gennc("run", EXACT, option, ranks=2, status=status).stderr.count(message) == 1


def test_a_file_that_the_first_rank_cannot_write_ends_all(gennc):
    gennc.write("out/P.V.npy", "somebody else's")
    stderr = gennc("run", EXACT, "--results=out", ranks=2, status=1).stderr
    assert stderr.count("error") == stderr.count("P.V.npy exists") == 1
    assert len(np.load(gennc.folder / "out/All.sum.record.npy")) == 40


def test_explain_gives_the_memory_of_a_rank(gennc):
    text = gennc("explain", EXACT, "--mpi").stdout
    assert "split=batch" in text
    assert re.search(r"memory of a rank: .*\n +on 2 ranks: .*\n +on 4 ranks", text)
    assert "all ranks reduce All.sum" in text


def test_what_the_split_cannot_do_is_refused_by_name(gennc):
    stderr = gennc("check", CASES / "language/written_arrays.gdl", "--mpi", status=1).stderr
    assert re.search(r"gdl:\d+:\d+: error: .* writes the array `Cells.bins`", stderr)
    stderr = gennc("check", gennc.write("troubled.gdl", TROUBLED), "--mpi", *CUDA, status=1).stderr
    assert "cannot use `printf`" in stderr
