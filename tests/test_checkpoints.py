"""Runs that are stopped, killed or short of disk and then resumed; checkpoints that are refused."""

import contextlib
import fcntl
import json
import os
import re
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

from harness import CUDA, SANITIZER_OPTIONS, TESTS

RESTLESS = TESTS / "checkpoints/restless.gdl"
INEXACT = ("-D", "WHOLE=false")
OTHER_LAYOUT = tuple(
    f"--strategy={choice}" for choice in ("delivery=on_arrival", "storage=apart", "bitmask=rows")
)
SMALL = """
model small { dt = 1.0; }
const LEAK = 0.5;
const STEPS = 30;
neuron_model Cell {
    var scalar drive : READ_ONLY, V = 0.0;
    sim { V = LEAK * V + drive + Isyn; }
    threshold_condition = V >= 1.0;
    reset { V = 0.0; }
}
population P : 3 of Cell(drive = file("drive.npy"));
synapses S : P -> P {
    connectivity = edges(pre = [0, 1], post = file("post.npy"));
    weight_update = StaticPulse(g = 0.25);
}
record P.spikes;
run { step(STEPS); }
"""


def files_in(folder, pattern="*.npy"):
    return {path.name: path.read_bytes() for path in folder.glob(pattern)}


def record_of(folder):
    return json.loads((folder / "gennc-run.json").read_text())


def start(gennc, *arguments):
    """A run whose output is read byte by byte, through a pipe that holds one page."""
    process = subprocess.Popen(
        [str(word) for word in ("env", "--default-signal", gennc.program, "run", *arguments)],
        cwd=gennc.folder,
        env=os.environ | SANITIZER_OPTIONS | gennc.environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
    )
    fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, 4096)
    return process


def stop_in_trial(gennc, trial, number, *options):
    """Sends a signal while restless.gdl prints after that trial. Returns all that it printed."""
    with start(gennc, RESTLESS, "--results=out", "--quiet", *options) as process:
        printed = b""
        while f"trial {trial}:".encode() not in printed:
            line = process.stdout.readline()
            assert line, process.stderr.read()
            printed += line
        process.send_signal(number)
        rest, errors = process.communicate()
    assert process.returncode == -number, errors
    assert (b"--results out --resume" in errors) == (number != signal.SIGKILL)
    return (printed + rest).decode()


def finish(gennc, *options):
    return gennc("run", RESTLESS, "--results=out", "--quiet", "--resume", *options).stdout


def uninterrupted(gennc, *options):
    stdout = gennc("run", RESTLESS, "--results=whole", "--quiet", "--threads=1", *options).stdout
    return stdout, files_in(gennc.folder / "whole")


@pytest.mark.quick
def test_signals_stop_a_run_that_resumes_bit_for_bit_with_any_threads(gennc):
    out = gennc.folder / "out"
    printed = stop_in_trial(gennc, 0, signal.SIGINT, *INEXACT, "--seed=5", "--threads=3")
    assert (record_of(out)["status"], record_of(out)["steps"]) == ("stopped", 7)
    assert len(np.load(out / "B.V.record.npy")) == 3
    assert np.load(out / "A.spikes.npy")["time"].max() == 6
    printed += stop_in_trial(gennc, 2, signal.SIGTERM, *INEXACT, "--resume", "--threads=1")
    printed += stop_in_trial(gennc, 3, signal.SIGHUP, *INEXACT, "--resume", "--threads=2")
    printed += finish(gennc, *INEXACT, "--threads=5")
    assert (printed, files_in(out)) == uninterrupted(gennc, *INEXACT, "--seed=5")

    before = files_in(out, "*")
    again = gennc("run", RESTLESS, "--results=out", "--resume", *INEXACT)
    assert (again.stdout, "already finished" in again.stderr) == ("", True)
    assert files_in(out, "*") == before


@pytest.mark.parametrize(("every", "trial"), [(1, 1), (5, 3), (11, 4), (16, 5)])
def test_a_killed_run_is_cut_back_to_its_checkpoint(gennc, every, trial):
    out = gennc.folder / "out"
    stop_in_trial(gennc, trial, signal.SIGKILL, *INEXACT, f"--checkpoint-every={every}")
    assert record_of(out)["status"] == "running"
    assert all(np.load(file).size > 0 for file in out.glob("*.npy"))
    with (out / "A.spikes.npy").open("ab") as file:
        file.write(b"half a spike")
    printed = finish(gennc, *INEXACT, "--threads=3")
    stdout, files = uninterrupted(gennc, *INEXACT)
    assert files_in(out) == files
    assert stdout.endswith(printed)
    assert record_of(out)["first_step"] == 7 * (trial + 1) // every * every


def test_checkpoints_change_nothing_and_do_not_depend_on_threads(gennc):
    expected = uninterrupted(gennc, *INEXACT)
    checkpoints = set()
    for threads in (1, 3):
        options = ("--results=out", "--overwrite", "--checkpoint-every=1", f"--threads={threads}")
        stdout = gennc("run", RESTLESS, *INEXACT, *options).stdout
        assert (stdout, files_in(gennc.folder / "out")) == expected
        checkpoints.add((gennc.folder / "out/checkpoint.gennc").read_bytes())
    assert len(checkpoints) == 1


@pytest.mark.parametrize(
    "other", [OTHER_LAYOUT, pytest.param(CUDA, marks=pytest.mark.cuda)], ids=["layout", "cuda"]
)
def test_checkpoints_pass_both_ways_between_layouts_and_back_ends(gennc, other):
    printed = stop_in_trial(gennc, 0, signal.SIGTERM)
    printed += stop_in_trial(gennc, 1, signal.SIGTERM, "--resume", *other)
    printed += stop_in_trial(gennc, 2, signal.SIGTERM, "--resume", *other)
    printed += stop_in_trial(gennc, 3, signal.SIGTERM, "--resume", "--threads=3")
    printed += finish(gennc)
    assert (printed, files_in(gennc.folder / "out")) == uninterrupted(gennc)


def test_a_checkpoint_of_format_1_still_resumes(gennc):
    """If this fails, so do the checkpoints that users have. Do not make the file again."""
    printed = stop_in_trial(gennc, 1, signal.SIGTERM, "-D", "N=8")
    shutil.copy(TESTS / "checkpoints/format-1.gennc", gennc.folder / "out/checkpoint.gennc")
    printed += finish(gennc, "-D", "N=8")
    assert (printed, files_in(gennc.folder / "out")) == uninterrupted(gennc, "-D", "N=8")


@pytest.mark.parametrize(
    ("every", "culprit"), [(1, "checkpoint.gennc"), (10, "A.spikes.npy")], ids=["state", "spikes"]
)
def test_a_full_disk_costs_nothing_that_was_written(gennc, every, culprit):
    out = gennc.folder / "out"
    stop_in_trial(gennc, 0 if every == 1 else 3, signal.SIGTERM)
    checkpoint = (out / "checkpoint.gennc").read_bytes()
    limit = (out / "A.spikes.npy").stat().st_size + 1500
    command = (gennc.program, "run", RESTLESS, "--results=out", "--resume")
    command += (f"--checkpoint-every={every}",)
    errors = gennc.execute("prlimit", f"--fsize={limit}", *command, status=1).stderr
    assert f"cannot write out/{culprit}: File too large" in errors
    assert record_of(out)["status"] == "failed"
    assert (out / "checkpoint.gennc").read_bytes() == checkpoint
    assert not (out / ".gennc-partial").exists()
    spikes = np.load(out / "A.spikes.npy")
    assert (out / "A.spikes.npy").read_bytes().endswith(spikes.tobytes())
    finish(gennc)
    assert files_in(out) == uninterrupted(gennc)[1]


@pytest.fixture
def small(gennc):
    """Runs SMALL, of which `out` holds a run with a checkpoint."""

    def run(*options, source=SMALL, status=0):
        return gennc("run", gennc.write("small.gdl", source).name, *options, status=status)

    np.save(gennc.folder / "drive.npy", [0.5, 0.75, 1.0])
    np.save(gennc.folder / "post.npy", [1, 2])
    run("--results=out", "--checkpoint-every=10")
    return run


def refusal(gennc, small, *options, **how):
    """What resuming says. It must leave the folder as it is."""
    before = files_in(gennc.folder / "out", "*")
    errors = small("--results=out", "--resume", *options, status=1, **how).stderr
    assert files_in(gennc.folder / "out", "*") == before
    return errors


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "LEAK = 0.5",
            "LEAK = 0.25",
            "the constant `LEAK` is 0.25 here, but 0.5 in the checkpoint",
        ),
        ("g = 0.25", "g = 0.5", "`S.weight_update.g` is 0.5 here, but 0.25 in the checkpoint"),
        ("V >= 1.0", "V > 1.0", "the code of `neuron_model Cell` is #"),
        ("record P", "population Q : 1 of Cell(drive = 0); record P", "`Q` is in this model, but"),
        ("record P.spikes;", "", "`record P.spikes` is in the checkpoint's model, but not in"),
        ("STEPS = 30", "STEPS = 40", "the constant `STEPS` is 40 here, but 30 in the checkpoint"),
    ],
    ids=["constant", "argument", "code", "group", "recording", "run-block"],
)
def test_another_model_is_refused_by_its_difference(gennc, small, old, new, message):
    assert message in refusal(gennc, small, source=SMALL.replace(old, new))


def test_comments_and_layout_make_no_other_model(small):
    source = SMALL.replace("sim { V =", "sim { // leaky\n V=").replace('"drive', '"./drive')
    assert "already finished" in small("--results=out", "--resume", source=source).stderr


def test_other_inputs_are_refused(gennc, small):
    assert "the seed is 2 here, but 1 in the checkpoint" in refusal(gennc, small, "--seed=2")
    np.save(gennc.folder / "drive.npy", [0.5, 1.0, 0.75])
    assert "drive.npy has changed" in refusal(gennc, small)
    np.save(gennc.folder / "post.npy", [2, 1])
    assert "the synapses of `S` are not what they were" in refusal(gennc, small)


def with_checksum(words):
    """As docs/checkpoints.md defines it."""
    x = words + np.arange(1, len(words) + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        x = (x ^ x >> np.uint64(shift)) * np.uint64(factor)
    return words.tobytes() + x.sum(keepdims=True).tobytes()


def test_damaged_files_are_refused(gennc, small):
    path = gennc.folder / "out/checkpoint.gennc"
    sound = path.read_bytes()
    words = np.frombuffer(sound[:-8], np.uint64)
    assert with_checksum(words) == sound
    damaged = {
        sound[:-16]: "damaged or incomplete",
        sound[:200] + bytes([sound[200] ^ 1]) + sound[201:]: "damaged or incomplete",
        b"": "not a checkpoint",
        with_checksum(np.concatenate([words[:1], words[1:2] + 1, words[2:]])): "has format 2",
        with_checksum(words[:-1]): "malformed",
    }
    for data, message in damaged.items():
        path.write_bytes(data)
        assert message in refusal(gennc, small)
    path.write_bytes(sound)
    spikes = gennc.folder / "out/P.spikes.npy"
    for data in (spikes.read_bytes()[:-1] + b"\1", spikes.read_bytes()[:-16]):
        spikes.write_bytes(data)
        assert "P.spikes.npy no longer holds what was recorded" in refusal(gennc, small)


def test_runs_are_never_mixed(gennc, small):
    assert "go on with --resume" in small("--results=out", status=1).stderr
    assert "needs the run's --results DIR" in small("--resume", status=2).stderr
    assert "cannot go with" in small("--results=out", "--resume", "--overwrite", status=2).stderr
    assert "holds no run to resume" in small("--results=typo", "--resume", status=1).stderr
    assert not (gennc.folder / "typo").exists()
    with (gennc.folder / "out/.gennc-files").open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "another run is using out" in refusal(gennc, small)
    small("--results=out", "--overwrite")
    assert "left no checkpoint" in refusal(gennc, small)


def test_a_fault_leaves_the_last_sound_checkpoint(gennc, small):
    source = SMALL.replace("sim {", "sim { assert(t < 19.0);")
    for options in (("--overwrite",), ("--resume",)):
        small("--results=out", "--checkpoint-every=10", *options, source=source, status=1)
    record = record_of(gennc.folder / "out")
    assert (record["status"], record["first_step"]) == ("failed", 10)
    assert "assert" in record["error"]


def test_the_record_of_a_run(gennc, small):
    small("--results=new", "--seed=7", "-D", 'STEPS=4 /* "é" */', "--strategy=lanes=one")
    record = record_of(gennc.folder / "new")
    expected = {
        "version": gennc("--version").stdout.split()[1],
        "model": "small",
        "backend": "c",
        "seed": 7,
        "defines": {"STEPS": '4 /* "é" */'},
        "strategies": {"lanes": "one"},
        "status": "finished",
        "steps": 4,
        "spikes": {"P.spikes": len(np.load(gennc.folder / "new/P.spikes.npy"))},
    }
    assert {key: record[key] for key in expected} == expected


def test_peak_memory_is_not_that_of_the_parent(gennc, small):
    launcher = "import os, sys; held = b'x' * (200 << 20); os.execv(sys.argv[1], sys.argv[1:])"
    gennc.execute(
        sys.executable, "-c", launcher, gennc.program, "run", "small.gdl", "--results=new"
    )
    assert 1 << 20 < record_of(gennc.folder / "new")["peak_memory"] < 200 << 20


ENDLESS = """
model endless { dt = 1.0; }
neuron_model Counter { var unsigned int n = 0; sim { n++; } }
custom_update_model Nothing { ref unsigned int n; update { n += 0; } }
population P : 1 of Counter();
custom_update U : Nothing(n = P.n) in idle;
run {
    for (int line = 0; line < 50; line++) printf("%%99d\\n", line);
    %s
}
"""


def test_a_block_that_only_updates_is_saved_though_its_reader_has_gone(gennc):
    with start(gennc, gennc.write("m.gdl", ENDLESS % "for (;;) update(idle);").name) as process:
        process.stdout.readline()
        process.stdout.close()
        process.terminate()
        errors = process.stderr.read()
    assert b"warning: cannot write to standard output" in errors
    assert process.returncode == -signal.SIGTERM
    assert b"--results results/0001 --resume" in errors


def test_a_second_signal_ends_a_block_that_cannot_stop(gennc):
    with start(gennc, gennc.write("m.gdl", ENDLESS % "for (;;) {}").name) as process:
        process.stdout.readline()
        while process.poll() is None:
            process.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
    assert process.returncode == -signal.SIGINT


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        (
            'while (t < 4e14) { step(100000000000000); printf("%u", P.n[0]); }',
            rb"\r\[-{24}\]   0%  \d+ days \d+ h left, \S+ times real time\033\[K",
        ),
        ("while (P.n[0] != 1) step(2);", rb"\rstep \d+ after \d+:\d\d, \S+ times real time\033\[K"),
    ],
    ids=["forecast", "open-ended"],
)
def test_progress_is_shown_on_a_terminal(gennc, code, shown):
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [gennc.program, "run", gennc.write("m.gdl", ENDLESS % code).name],
        cwd=gennc.folder,
        env=os.environ | gennc.environment | {"TERM": "xterm"},
        stdout=subprocess.DEVNULL,
        stderr=terminal,
    ) as process:
        os.close(terminal)
        seen = b""
        while b"real time" not in seen:
            seen += os.read(screen, 4096)
        process.terminate()
        with contextlib.suppress(OSError):  # once the terminal has no writer
            while True:
                seen += os.read(screen, 4096)
    os.close(screen)
    assert re.search(shown, seen), seen
    assert b"\r\033[Kendless: C back end" in seen


def test_the_past_of_a_variable_that_neurons_share_is_kept(gennc):
    source = """
        model shared { dt = 1.0; batch_size = 2; }
        neuron_model Cell {
            var int clock : READ_ONLY_SHARED_NEURON = [1, 50], heard = 0;
            sim { heard = 3 * heard + (int)Isyn; }
        }
        weight_update_model Relay { pre_ref int clock; synapse_dynamics { addToPost(clock); } }
        custom_update_model Tick { ref int clock; update { clock++; } }
        population P : 5 of Cell();
        synapses S : P -> P { weight_update = Relay(clock = P.clock); axonal_delay_steps = 3; }
        custom_update T : Tick(clock = P.clock) in after_step;
        run { step(12); print(P.heard); }
        """
    whole = gennc.run(source).stdout
    command = [gennc.program, "run", "model.gdl", "--results=cut", "--checkpoint-every=7"]
    gennc.execute("sh", "-c", '"$@" >/dev/full', "sh", *command, status=1)
    assert gennc(*command[1:], "--resume").stdout == whole
    assert record_of(gennc.folder / "cut")["first_step"] == 7
